#ifndef TREEFOLD_KERNELS_PLAN_ADDRESS_H_
#define TREEFOLD_KERNELS_PLAN_ADDRESS_H_

#include <cstdint>

namespace treefold {

// Unlike pointer arithmetic, this is defined for any address. A call that only
// asks how much scratch it needs is planned too, and may have no data.
template <class T>
T* MovedBy(T* address, int64_t bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) + bytes);
}

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_PLAN_ADDRESS_H_

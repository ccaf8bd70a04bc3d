// From a DType that is known only at run time to its element type.

#ifndef TREEFOLD_KERNELS_MATH_TYPE_CHOICE_H_
#define TREEFOLD_KERNELS_MATH_TYPE_CHOICE_H_

#include <cstdint>
#include <type_traits>

#include "kernels/inline.h"
#include "kernels/math/elements.h"

namespace treefold {

// A choice among types. The likeliest come first.
template <class T, class... Others>
struct OneOf {
  // Returns visit(U()) for the U that `dtype` names, which must be among them.
  TREEFOLD_INLINE static auto Visit([[maybe_unused]] DType dtype,
                                    const auto& visit) {
    if constexpr (sizeof...(Others) > 0) {
      if (dtype != kDTypeOf<T>) return OneOf<Others...>::Visit(dtype, visit);
    }
    return visit(T());
  }
};

template <class... First>
using IntegersAfter = OneOf<First..., int64_t, Bool, int32_t, uint8_t, int8_t,
                            int16_t, uint16_t, uint32_t, uint64_t>;
using Integers = IntegersAfter<>;
using Floats = OneOf<float, BFloat16, Float16, double>;
using AnyType = IntegersAfter<float, BFloat16, Float16, double>;

// The dtypes whose accumulator is V's: those of the plans that a kernel over V
// serves, and of its outputs.
template <class V>
using PlanTypes = std::conditional_t<
    !kIsFloat<V>, Integers,
    std::conditional_t<kIsFloat32<V>, OneOf<float, BFloat16, Float16>,
                       OneOf<double>>>;

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_MATH_TYPE_CHOICE_H_

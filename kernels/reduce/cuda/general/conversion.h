// Converts elements whose type is known only at run time to accumulators.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_CONVERSION_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_CONVERSION_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/memory/fragment.h"
#include "kernels/cuda/memory/pack.h"
#include "kernels/inline.h"
#include "kernels/math/elements.h"
#include "kernels/math/type_choice.h"
#include "kernels/reduce/cuda/launch.h"

namespace treefold::cuda {

// The types that a kernel over V reads by the direct route. Integer kernels
// also read floats, to test them for zero.
template <class V>
using DirectTypes = std::conditional_t<kIsFloat<V>, PlanTypes<V>, AnyType>;

// wide_at(i) is element i after Widen.
template <class V, int N = kFragmentLength>
TREEFOLD_INLINE Fragment<V, N> ToAccumulators([[maybe_unused]] bool as_bool,
                                              const auto& wide_at) {
  if constexpr (!kIsFloat<V>) {
    if (as_bool) {
      return FragmentOf<V, N>(
          [&](int i) { return Widen(Convert<Bool>(wide_at(i))); });
    }
  }
  if constexpr (std::is_same_v<decltype(wide_at(0)), V>) {
    return FragmentOf<V, N>(wide_at);
  } else {
    return FragmentOf<V, N>([&](int i) { return Convert<V>(wide_at(i)); });
  }
}

// Elements of any input. fetch(typed_data) loads them, and returns a `wide_at`.
// Going to the plan's dtype by way of V gives what Convert does, and the code
// grows with the sum of the types, not with their product.
template <class V, int N>
TREEFOLD_INLINE Fragment<V, N> ReadConverted(const DevicePlan& plan,
                                             const Input& input,
                                             const auto& fetch) {
  const bool is_data = input.role == Role::kData;
  const Fragment<V, N> fragment = AnyType::Visit(input.dtype, [&]<class T>(T) {
    return ToAccumulators<V, N>(is_data && plan.dtype == DType::kBool,
                                fetch(static_cast<const T*>(input.data)));
  });
  if (!is_data || input.dtype == plan.dtype) return fragment;
  return PlanTypes<V>::Visit(plan.dtype, [&]<class T>(T) {
    return FragmentOf<V, N>(
        [&](int i) { return Widen(Convert<T>(fragment.at[i])); });
  });
}

// One element of an input that has one of `Types`, or is absent.
template <class V, class Types>
TREEFOLD_INLINE V ReadNumber(const Input& input, int64_t offset) {
  if (input.is_absent) return static_cast<V>(input.filler);
  return Types::Visit(input.dtype, [&]<class T>(T) {
    return Convert<V>(LoadElement(static_cast<const T*>(input.data) + offset));
  });
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_CONVERSION_H_

// Elements whose type is known only at run time, on their way into lanes.

#ifndef TREEFOLD_KERNELS_CUDA_CONVERSION_H_
#define TREEFOLD_KERNELS_CUDA_CONVERSION_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/pack.h"
#include "kernels/inline.h"
#include "kernels/reducers/elements.h"

namespace treefold::cuda {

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

// The dtypes of the plans that lanes of V serve, and the types that they write.
template <class V>
using PlanTypes = std::conditional_t<
    !kIsFloat<V>, Integers,
    std::conditional_t<kIsFloat32<V>, OneOf<float, BFloat16, Float16>,
                       OneOf<double>>>;

// The types that those lanes read directly. Integer lanes also test floats for
// zero.
template <class V>
using DirectTypes = std::conditional_t<kIsFloat<V>, PlanTypes<V>, AnyType>;

// Neighbouring elements of a row, in one thread's registers.
template <class V, int N = kRunLength>
struct Run {
  V at[N];
};

template <class V, int N = kRunLength>
TREEFOLD_INLINE Run<V, N> RunOf(const auto& value_at) {
  Run<V, N> run;
  TREEFOLD_UNROLLED
  for (int i = 0; i < N; ++i) run.at[i] = value_at(i);
  return run;
}

// wide_at(i) is element i after Widen.
template <class V, int N = kRunLength>
TREEFOLD_INLINE Run<V, N> ToLanes([[maybe_unused]] bool as_bool,
                                  const auto& wide_at) {
  if constexpr (!kIsFloat<V>) {
    if (as_bool) {
      return RunOf<V, N>(
          [&](int i) { return Widen(Convert<Bool>(wide_at(i))); });
    }
  }
  if constexpr (std::is_same_v<decltype(wide_at(0)), V>) {
    return RunOf<V, N>(wide_at);
  } else {
    return RunOf<V, N>([&](int i) { return Convert<V>(wide_at(i)); });
  }
}

// Elements of any input. fetch(typed_data) loads them, and returns a `wide_at`.
// Going to the plan's dtype by way of V gives what Convert does, and the code
// grows with the sum of the types, not with their product.
template <class V, int N>
TREEFOLD_INLINE Run<V, N> ReadConverted(const DevicePlan& plan,
                                        const Input& input, const auto& fetch) {
  const bool is_data = input.role == Role::kData;
  const Run<V, N> run = AnyType::Visit(input.dtype, [&]<class T>(T) {
    return ToLanes<V, N>(is_data && plan.dtype == DType::kBool,
                         fetch(static_cast<const T*>(input.data)));
  });
  if (!is_data || input.dtype == plan.dtype) return run;
  return PlanTypes<V>::Visit(plan.dtype, [&]<class T>(T) {
    return RunOf<V, N>([&](int i) { return Widen(Convert<T>(run.at[i])); });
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

#endif  // TREEFOLD_KERNELS_CUDA_CONVERSION_H_

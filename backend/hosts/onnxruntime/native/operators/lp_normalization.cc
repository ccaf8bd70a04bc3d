#include "backend/hosts/onnxruntime/native/operators/lp_normalization.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>

#include "backend/hosts/onnxruntime/native/attributes.h"
#include "backend/hosts/onnxruntime/native/operators/conversion.h"

namespace treefold::ort {
namespace {

// Divides each row along `axis` by its own divisor.
template <class T>
void DivideRows(const Context& context, const Tensor& x, int axis,
                const Tensor& divisors, const Tensor& quotients) {
  const int64_t length = x.shape[axis];
  const int64_t inner = NumElements(x.shape.subspan(axis + 1));
  // The innermost loop runs along memory, so that the compiler vectorises it.
  const int64_t width = inner == 1 ? length : inner;
  context.ForRanges(x.size() / width, width, [=](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const T* const from = static_cast<const T*>(x.data) + line * width;
      T* const to = static_cast<T*>(quotients.data) + line * width;
      const T* const all = static_cast<const T*>(divisors.data);
      if (inner == 1) {
        const T divisor = all[line];
        for (int64_t i = 0; i < width; ++i) to[i] = from[i] / divisor;
      } else {
        const T* const divisor = all + line / length * inner;
        for (int64_t i = 0; i < width; ++i) to[i] = from[i] / divisor[i];
      }
    }
  });
}

// What to divide a row by first, if its norm has overflowed or lost digits. A
// power of two changes no element that shows in the result.
template <class T>
T Rescaling(T norm) {
  if (std::isinf(norm)) return 0x1p64;
  return std::fpclassify(norm) == FP_SUBNORMAL ? 0x1p-64 : 1;
}

template <class T>
void DivideByNorms(Context& context, const Call& call, Tensor x, int axis,
                   const Tensor& y) {
  const PerAxis shape = call.axes.ReducedShape(/*keepdims=*/true);
  const Tensor divisors = context.Temporary(x.type, shape);
  const std::span norms = divisors.elements<T>();
  context.Run(call, x, divisors);
  if (std::ranges::any_of(norms, [](T norm) { return Rescaling(norm) != 1; })) {
    std::ranges::transform(norms, norms.begin(), Rescaling<T>);
    DivideRows<T>(context, x, axis, divisors, y);
    x = y;
    context.Run(call, x, divisors);
  }
  std::ranges::replace(norms, T{0}, T{1});
  DivideRows<T>(context, x, axis, divisors, y);
}

Kernel UnitRows(int32_t op, double order, int64_t axis) {
  return [=](Context& context) {
    const Tensor given = context.Input(0);
    const int resolved = Resolve(axis, given.shape);
    const Tensor result = context.Output(0, given.shape);
    if (result.size() == 0) return;
    const Tensor x = Widen(context, given);
    const Tensor y = StandIn(context, result, x.type);
    const Call call = {.op = op,
                       .axes = Axes::Listed({&axis, 1}, x.shape),
                       .parameter = &order};
    VisitAccumulator(x.type, [&]<class T>(T) {
      DivideByNorms<T>(context, call, x, resolved, y);
    });
    Store(context, y, result);
  };
}

}  // namespace

Kernel LpNormalization(NodeInfo node, int32_t op) {
  return UnitRows(op, AttributeOr<int64_t>(node, "p", 2),
                  AttributeOr<int64_t>(node, "axis", -1));
}

Kernel Normalizer(NodeInfo node, int32_t op) {
  const bool is_l1 = AttributeOr<std::string>(node, "norm", "") == "L1";
  return UnitRows(op, is_l1 ? 1 : 2, -1);
}

}  // namespace treefold::ort

#include "backend/hosts/onnxruntime/native/operators/lp_normalization.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>

#include "backend/hosts/onnxruntime/native/attributes.h"
#include "backend/hosts/onnxruntime/native/maps.h"

namespace treefold::ort {
namespace {

// What to divide a row by first, if its norm has overflowed or is subnormal.
// Dividing by a power of two is exact for every element that matters.
template <class T>
T Rescaling(T norm) {
  if (std::isinf(norm)) return 0x1p64;
  return std::fpclassify(norm) == FP_SUBNORMAL ? 0x1p-64 : 1;
}

// Returns whether any row needs rescaling. If so, each norm becomes its row's
// Rescaling.
bool ChooseRescalings(const Tensor& norms) {
  return VisitAccumulator(norms.type, [&]<class T>(T) {
    const std::span elements = norms.elements<T>();
    if (std::ranges::all_of(elements,
                            [](T norm) { return Rescaling(norm) == 1; })) {
      return false;
    }
    std::ranges::transform(elements, elements.begin(), Rescaling<T>);
    return true;
  });
}

Kernel UnitRows(int32_t op, double order, int64_t axis) {
  return [=](Context& context) {
    Tensor x = context.Input(0);
    Resolve(axis, x.shape);
    const Tensor result = context.Output(0, x.shape);
    if (result.size() == 0) return;
    const Type type = AccumulatorOf(x.type);
    const Call call = {.op = op,
                       .axes = Axes::Listed({&axis, 1}, x.shape),
                       .read_as = IsFloat(x.type) ? kNoType : type,
                       .parameter = &order};
    const PerAxis shape = call.axes.ReducedShape(/*keepdims=*/true);
    const Tensor norms = context.Temporary(type, shape);
    context.Run(call, x, norms);
    if (ChooseRescalings(norms)) {
      const Tensor rescaled = context.StandIn(result, type);
      Divide(context, rescaled, x, norms);
      x = rescaled;
      context.Run(call, x, norms);
    }
    Replace(context, norms, 0, 1);  // A row of zeros stays as it is.
    // Normalizer rounds to float32 only after it has divided doubles.
    const Tensor y =
        type == kTypeOf<double> ? context.StandIn(result, type) : result;
    Divide(context, y, x, norms);
    Convert(context, result, y);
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

#include "backend/hosts/onnxruntime/native/operators/conversion.h"

#include "backend/api/treefold.h"

namespace treefold::ort {

Tensor Widen(Context& context, const Tensor& x) {
  const Tensor wide = StandIn(context, x, AccumulatorOf(x.type));
  Store(context, x, wide);
  return wide;
}

Tensor StandIn(Context& context, const Tensor& result, Type type) {
  return result.type == type ? result : context.Temporary(type, result.shape);
}

void Store(const Context& context, const Tensor& stand_in,
           const Tensor& result) {
  if (stand_in.type == result.type) return;
  // Over no axes, each element is a sum of its own.
  context.Run({.op = treefold_find_op("sum"),
               .axes = Axes::Listed({}, result.shape),
               .read_as = result.type},
              stand_in, result);
}

}  // namespace treefold::ort

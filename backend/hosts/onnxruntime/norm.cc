#include "backend/hosts/onnxruntime/norm.h"

#include <array>
#include <span>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/onnxruntime/addition.h"

namespace treefold::ort {
namespace {

// A graph chooses the type of a statistic more freely than treefold lets it.
void CopyStatistic(const Tensor& from, const Tensor& to) {
  if (!to.present()) return;
  for (int64_t i = 0, size = to.size(); i < size; ++i) to.Set(i, from.Get(i));
}

void Normalize(Context& context, int32_t op, const Norm& norm,
               const NormPorts& ports, const Tensor& x) {
  const Axes axes = norm.axes.empty() ? Axes::From(norm.first_axis, x.shape)
                                      : Axes::Listed(norm.axes, x.shape);
  const Tensor y = context.Output(0, x.shape);
  const Call call = {.op = op,
                     .axes = axes,
                     .read_as = y.type == x.type ? kNoType : y.type,
                     .parameter = &norm.epsilon};
  const std::array operands = {x, context.Input(ports.weight),
                               context.Input(ports.bias)};
  const std::span inputs = std::span(operands).first(norm.centered ? 3 : 2);
  if (ports.mean < 0 && ports.inverse_deviation < 0) {
    return context.Run(call, inputs, {&y, 1});
  }

  const PerAxis shape = axes.ReducedShape(/*keepdims=*/true);
  const Tensor mean = context.Temporary(AccumulatorOf(y.type), shape);
  const Tensor inverse = context.Temporary(mean.type, shape);
  if (norm.centered) {
    context.Run(call, inputs, std::array{y, mean, inverse});
  } else {
    context.Run(call, inputs, std::array{y, inverse});
    for (int64_t i = 0, size = mean.size(); i < size; ++i) mean.Set(i, 0);
  }
  CopyStatistic(mean, context.Output(ports.mean, shape));
  CopyStatistic(inverse, context.Output(ports.inverse_deviation, shape));
}

}  // namespace

Kernel NormKernel(Norm norm, NormPorts ports) {
  const int32_t op = treefold_find_op(norm.op());
  return [op, norm = std::move(norm),
          ports = std::move(ports)](Context& context) {
    std::array<Tensor, 3> storage;
    size_t count = 0;
    for (const int port : ports.terms) {
      const Tensor term = context.Input(port);
      if (term.present()) storage[count++] = term;
    }
    if (count == 1) return Normalize(context, op, norm, ports, storage[0]);

    const std::span terms = std::span(storage).first(count);
    const PerAxis shape = BroadcastShape(terms);
    const Tensor sum = ports.sum < 0 ? context.Temporary(terms[0].type, shape)
                                     : context.Output(ports.sum, shape);
    Add(context, terms, sum);
    Normalize(context, op, norm, ports, sum);
  };
}

}  // namespace treefold::ort

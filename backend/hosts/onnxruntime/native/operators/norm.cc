#include "backend/hosts/onnxruntime/native/operators/norm.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/onnxruntime/native/operators/addition.h"
#include "backend/hosts/onnxruntime/native/operators/conversion.h"

namespace treefold::ort {
namespace {

constexpr size_t kMaxTerms = 3;

// A graph chooses the type of a statistic more freely than treefold lets it.
void CopyStatistic(const Tensor& from, const Tensor& to) {
  if (!to.present()) return;
  for (int64_t i = 0, size = to.size(); i < size; ++i) to.Set(i, from.Get(i));
}

void Normalize(Context& context, int32_t op, const Norm& norm,
               const NormPorts& ports, const Tensor& x, const Tensor& y) {
  const Axes axes = norm.axes.empty() ? Axes::From(norm.first_axis, x.shape)
                                      : Axes::Listed(norm.axes, x.shape);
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

// The shape of the sum of `terms`, and of the result.
PerAxis ResultShape(const Context& context, const Norm& norm,
                    const NormPorts& ports, std::span<const Tensor> terms) {
  std::array<Tensor, kMaxTerms + 2> operands;
  std::ranges::copy(terms, operands.begin());
  if (norm.decomposed) {
    operands[kMaxTerms] = context.Input(ports.weight);
    operands[kMaxTerms + 1] = context.Input(ports.bias);
  }
  if (norm.skip >= 0) {
    const auto batched = std::ranges::count_if(
        terms, [](const Tensor& term) { return term.shape.size() == 3; });
    Shape& skip = operands[norm.skip].shape;
    if (batched > 1 && skip.size() == 3 && skip[0] > 0) skip = skip.subspan(1);
  }
  return BroadcastShape(operands);
}

}  // namespace

Kernel NormKernel(Norm norm, NormPorts ports) {
  const int32_t op = treefold_find_op(norm.op());
  return [op, norm = std::move(norm),
          ports = std::move(ports)](Context& context) {
    std::array<Tensor, kMaxTerms> storage;
    size_t count = 0;
    for (const int port : ports.terms) {
      const Tensor term = context.Input(port);
      if (term.present()) storage[count++] = term;
    }
    const std::span terms = std::span(storage).first(count);
    const PerAxis shape = ResultShape(context, norm, ports, terms);
    const Tensor result = context.Output(0, shape);
    if (count == 1 && std::ranges::equal(terms[0].shape, shape)) {
      return Normalize(context, op, norm, ports, terms[0], result);
    }

    // As in stock, the sum of 16-bit terms is not rounded on its way.
    for (Tensor& term : terms) term = Widen(context, term);
    const Type type = terms[0].type;
    const Tensor wanted_sum = context.Output(ports.sum, shape);
    const Tensor sum = wanted_sum.present() ? StandIn(context, wanted_sum, type)
                                            : context.Temporary(type, shape);
    const Tensor y = StandIn(context, result, type);
    Add(context, terms, sum);
    Normalize(context, op, norm, ports, sum, y);
    Store(context, y, result);
    if (wanted_sum.present()) Store(context, sum, wanted_sum);
  };
}

}  // namespace treefold::ort

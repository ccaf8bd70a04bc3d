#include "backend/hosts/onnxruntime/native/operators/norm.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/onnxruntime/native/maps.h"

namespace treefold::ort {
namespace {

constexpr size_t kMaxTerms = 3;

void Normalize(Context& context, int32_t op, const Norm& norm,
               const NormPorts& ports, const Tensor& x, const Tensor& y) {
  const Axes axes = norm.axes.empty() ? Axes::From(norm.first_axis, y.shape)
                                      : Axes::Listed(norm.axes, y.shape);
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
    std::memset(mean.data, 0, mean.size() * (ToDLPack(mean.type).bits / 8));
  }
  // A graph may give the statistics a type that the op cannot write.
  Convert(context, context.Output(ports.mean, shape), mean);
  Convert(context, context.Output(ports.inverse_deviation, shape), inverse);
}

// Whether stock would repeat or cut the batch of the skip input to fit that of
// the other terms, where broadcasting does not apply.
bool RepeatsSkip(const Norm& norm, std::span<const Tensor> terms) {
  if (norm.skip < 0) return false;
  const Shape skip = terms[norm.skip].shape;
  return skip.size() == 3 && skip[0] > 1 &&
         std::ranges::any_of(terms, [&](const Tensor& term) {
           return term.shape.size() == 3 && term.shape[0] != skip[0];
         });
}

PerAxis SumShape(const Norm& norm, std::span<const Tensor> terms) {
  const bool repeats_skip = RepeatsSkip(norm, terms);
  PerAxis shape;
  for (int i = 0; i < std::ssize(terms); ++i) {
    const Shape term =
        terms[i].shape.subspan(repeats_skip && i == norm.skip ? 1 : 0);
    shape = i == 0 ? PerAxis(term) : BroadcastShape(shape, term);
  }
  return shape;
}

PerAxis ResultShape(const Context& context, const Norm& norm,
                    const NormPorts& ports, Shape normalized) {
  PerAxis shape(normalized);
  for (const int port : {ports.weight, ports.bias}) {
    shape = BroadcastShape(shape, context.Input(port).shape);
  }
  if (!norm.decomposed && !std::ranges::equal(shape, normalized)) {
    Refuse(
        "the weight or the bias of a normalization is larger than its input");
  }
  return shape;
}

// Sample number `index` of a batch that repeats. A tensor with fewer than three
// axes is the same for all samples.
Tensor SampleOf(const Tensor& batch, int64_t index) {
  if (batch.shape.size() < 3) return batch;
  const Shape shape = batch.shape.subspan(1);
  const int64_t bytes = NumElements(shape) * (ToDLPack(batch.type).bits / 8);
  return {static_cast<char*>(batch.data) + index % batch.shape[0] * bytes,
          batch.type, shape};
}

void AddTerms(const Context& context, const Norm& norm,
              std::span<const Tensor> terms, const Tensor& sum) {
  if (!RepeatsSkip(norm, terms)) return AddAll(context, sum, terms);
  for (int64_t index = 0; index < sum.shape[0]; ++index) {
    std::array<Tensor, kMaxTerms> samples;
    std::ranges::transform(terms, samples.begin(), [&](const Tensor& term) {
      return SampleOf(term, index);
    });
    AddAll(context, SampleOf(sum, index),
           std::span(samples).first(terms.size()));
  }
}

}  // namespace

Kernel NormKernel(Norm norm, NormPorts ports) {
  const int32_t op = treefold_find_op(norm.op());
  return
      [op, norm = std::move(norm), ports = std::move(ports)](Context& context) {
        std::array<Tensor, kMaxTerms> storage;
        size_t count = 0;
        for (const int port : ports.terms) {
          const Tensor term = context.Input(port);
          if (term.present()) storage[count++] = term;
        }
        const std::span terms = std::span(storage).first(count);
        const PerAxis sum_shape = SumShape(norm, terms);
        const PerAxis shape = ResultShape(context, norm, ports, sum_shape);
        const Tensor result = context.Output(0, shape);
        if (count == 1)
          return Normalize(context, op, norm, ports, terms[0], result);

        // As in stock, a sum of 16-bit terms is normalized before it is
        // rounded.
        const Type type = AccumulatorOf(terms[0].type);
        const Tensor wanted_sum = context.Output(ports.sum, sum_shape);
        const Tensor sum = wanted_sum.present()
                               ? context.StandIn(wanted_sum, type)
                               : context.Temporary(type, sum_shape);
        const Tensor y = context.StandIn(result, type);
        AddTerms(context, norm, terms, sum);
        Normalize(context, op, norm, ports, sum, y);
        Convert(context, result, y);
        Convert(context, wanted_sum, sum);
      };
}

}  // namespace treefold::ort

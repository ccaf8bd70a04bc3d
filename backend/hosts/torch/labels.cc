#include "backend/hosts/torch/labels.h"

#include <atomic>

#include "backend/hosts/torch/aten.h"
#include "backend/hosts/torch/loops.h"

namespace treefold::torch_plugin {
namespace {

// ForEach, with the label before the other elements.
void ForEachLabel(const Labels& labels, const auto& visit, auto... cursors) {
  const Tensor& classes = labels.classes;
  if (classes.dtype == kByte) {
    ForEach(classes.shape, visit, As<uint8_t>(classes), cursors...);
  } else {
    ForEach(classes.shape, visit, As<int64_t>(classes), cursors...);
  }
}

template <class T>
void PickLossesInLoop(const Tensor& out, const Tensor& x, const Labels& labels,
                      const Tensor& weight) {
  Tensor first_class = x;
  first_class.strides = Reduced(x.strides, Axes::Only(1), /*keepdim=*/false);
  const Cursor<T> weights = weight ? As<T>(weight) : Cursor<T>{};
  std::atomic<bool> in_range = true;
  ForEachLabel(
      labels,
      [&in_range, weights, ignored = labels.ignore_index, count = x.shape[1],
       stride = x.strides[1]](int64_t label, T& loss, const T& first) {
        if (label == ignored) {
          loss = T(0);
        } else if (label < 0 || label >= count) {
          in_range = false;
        } else {
          const T picked = -(&first)[label * stride];
          loss = weights.data ? picked * *weights.At(0, label).data : picked;
        }
      },
      As<T>(out), As<T>(first_class));
  Require(in_range, "a label is out of range");
}

Tensor PickWeightsInLoop(Call& call, const Labels& labels,
                         const Tensor& weight) {
  const int64_t ignored = labels.ignore_index;
  Tensor out = call.Temporary(labels.classes, labels.classes.shape,
                              weight ? weight.dtype : kBool);
  if (!weight) {
    ForEachLabel(
        labels, [=](int64_t label, bool& counts) { counts = label != ignored; },
        As<bool>(out));
    return out;
  }
  VisitFloat(weight.dtype, [&]<class T>(T zero) {
    const Cursor<T> weights = As<T>(weight);
    ForEachLabel(
        labels,
        [=](int64_t label, T& picked) {
          picked = label == ignored ? zero : *weights.At(0, label).data;
        },
        As<T>(out));
  });
  return out;
}

}  // namespace

void PickLosses(Call& call, const Tensor& out, const Tensor& x,
                const Labels& labels, const Tensor& weight) {
  if (UsesLoops(x)) {
    return VisitFloat(x.dtype, [&]<class T>(T) {
      PickLossesInLoop<T>(out, x, labels, weight);
    });
  }
  Aten<2>(x.rank() == 2 ? "aten::nll_loss_forward" : "aten::nll_loss2d_forward",
          "output", x, labels.classes, OptionalTensor{weight},
          /*reduction=*/int64_t{0}, labels.ignore_index, out,
          /*total_weight=*/call.Temporary(x, {}, x.dtype));
}

Tensor PickWeights(Call& call, const Labels& labels, const Tensor& weight) {
  if (UsesLoops(labels.classes)) return PickWeightsInLoop(call, labels, weight);
  Tensor classes = labels.classes;
  if (classes.dtype != kInt64) {
    classes = call.Temporary(classes, classes.shape, kInt64);
    Copy(classes, labels.classes);
  }
  AtenTensorHandle ignored = nullptr;
  RequireSuccess(
      aoti_torch_scalar_to_tensor_int64(labels.ignore_index, &ignored));
  Tensor counts = call.Keep(
      Aten("aten::ne", "Tensor", classes, call.Keep(OwnedHandle(ignored))));
  if (!weight) return counts;
  const Tensor safe = call.Keep(Aten("aten::mul", "Tensor", classes, counts));
  const Tensor picked = call.Keep(Aten("aten::take", "", weight, safe));
  return call.Keep(Aten("aten::where", "self", counts, picked,
                        Constant(call, picked, picked.dtype, 0)));
}

}  // namespace treefold::torch_plugin

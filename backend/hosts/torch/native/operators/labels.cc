#include "backend/hosts/torch/native/operators/labels.h"

#include <atomic>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/calls/run.h"
#include "backend/hosts/torch/native/operators/loops.h"

namespace treefold::torch_plugin {
namespace {

const int32_t kCountNonzero = treefold_find_op("count_nonzero");

// Calls `visit` with a cursor of the labels' type.
void VisitLabels(const Labels& labels, const auto& visit) {
  if (labels.classes.dtype == kByte) return visit(As<uint8_t>(labels.classes));
  visit(As<int64_t>(labels.classes));
}

// ForEach, with the label before the other elements.
void ForEachLabel(const Labels& labels, const auto& visit, auto... cursors) {
  VisitLabels(labels, [&](auto classes) {
    ForEach(labels.classes.shape, visit, classes, cursors...);
  });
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

template <class T>
void PickWeightsInLoop(const Tensor& out, const Labels& labels,
                       const Tensor& weight) {
  ForEachLabel(
      labels,
      [weights = As<T>(weight), ignored = labels.ignore_index,
       count = weight.shape[0]](int64_t label, T& picked) {
        const bool is_counted = label != ignored && 0 <= label && label < count;
        picked = is_counted ? *weights.At(0, label).data : T(0);
      },
      As<T>(out));
}

int64_t CountInLoop(const Labels& labels) {
  int64_t count = 0;
  const auto add = [&count, ignored = labels.ignore_index](int64_t label) {
    count += label != ignored ? 1 : 0;
  };
  VisitLabels(labels, [&](auto classes) {
    ForEachInOrder(labels.classes.shape, add, classes);
  });
  return count;
}

// Bytes would be compared with an ignore_index that had wrapped.
Tensor AsInt64(Call& call, const Tensor& classes) {
  if (classes.dtype == kInt64) return classes;
  Tensor wide = call.Temporary(classes, classes.shape, kInt64);
  Copy(wide, classes);
  return wide;
}

Tensor IsCounted(Call& call, const Labels& labels) {
  AtenTensorHandle ignored = nullptr;
  RequireSuccess(
      aoti_torch_scalar_to_tensor_int64(labels.ignore_index, &ignored));
  return call.Keep(Aten("aten::ne", "Tensor", AsInt64(call, labels.classes),
                        call.Keep(OwnedHandle(ignored))));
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
  if (UsesLoops(weight)) {
    Tensor out = call.Temporary(weight, labels.classes.shape, weight.dtype);
    VisitFloat(weight.dtype,
               [&]<class T>(T) { PickWeightsInLoop<T>(out, labels, weight); });
    return out;
  }
  const Tensor is_counted = IsCounted(call, labels);
  const Tensor safe = call.Keep(
      Aten("aten::mul", "Tensor", AsInt64(call, labels.classes), is_counted));
  const Tensor picked = call.Keep(Aten("aten::take", "", weight, safe));
  return call.Keep(Aten("aten::where", "self", is_counted, picked,
                        Constant(call, picked.dtype, 0, picked.device)));
}

Tensor CountLabels(Call& call, const Labels& labels, DType dtype) {
  Tensor out = call.Temporary(labels.classes, {}, dtype);
  if (UsesLoops(out)) {
    VisitFloat(dtype, [&]<class T>(T) {
      *As<T>(out).data = static_cast<T>(CountInLoop(labels));
    });
    return out;
  }
  const Tensor is_counted = IsCounted(call, labels);
  const Tensor count = call.Temporary(out, {}, kInt64);
  Run(call, {kCountNonzero, {&is_counted}, is_counted.all_axes()}, {&count});
  Copy(out, count);
  return out;
}

}  // namespace treefold::torch_plugin

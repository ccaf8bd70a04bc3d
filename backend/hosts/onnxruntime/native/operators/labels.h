#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LABELS_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LABELS_H_

#include <cstdint>
#include <optional>

#include "backend/hosts/onnxruntime/native/axes.h"
#include "backend/hosts/onnxruntime/native/context.h"
#include "backend/hosts/onnxruntime/native/tensor.h"

namespace treefold::ort {

// The labels of a loss, checked against scores shaped [batch, classes, ...].
// Stock runs a loss as a GatherElements, so a negative label counts from the
// end, and an axis of the labels may stop short of that of the scores.
class Labels {
 public:
  static constexpr int64_t kIgnored = -1;

  Labels(Context& context, const Tensor& given, Shape scores,
         std::optional<int64_t> ignore_index);

  // int64, each a class or kIgnored.
  const Tensor& classes() const { return classes_; }

  // Of those that are not ignored.
  int64_t count() const { return count_; }

  // The scores that have a label. The view must not outlive this object.
  Tensor RowsOf(const Tensor& scores) const;

  // These fill `picked`, of the accumulator's type, with 0 where ignored.
  void PickNegated(const Tensor& scores, const Tensor& picked) const;
  void PickWeights(const Tensor& weights, const Tensor& picked) const;

 private:
  // Where the scores of the label with this number start.
  int64_t RowOffset(int64_t label) const;

  Tensor classes_;
  int64_t count_ = 0;
  PerAxis rows_shape_;
  PerAxis strides_;
};

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_OPERATORS_LABELS_H_

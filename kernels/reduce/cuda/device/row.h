#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_H_

#include <cstdint>

#include "kernels/cuda/memory/pack.h"
#include "kernels/inline.h"
#include "kernels/math/elements.h"
#include "kernels/reduce/cuda/general/conversion.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/functions/reducer.h"
#include "ops/result.h"

namespace treefold::cuda {

// Most plans have one kept axis, and the indexer's loop would slow short rows.
TREEFOLD_INLINE int64_t RowOffset(const Arguments& arguments, int64_t row,
                                  int operand) {
  return arguments.plan.kept_rank == 1
             ? row * arguments.rows.strides[operand]
             : arguments.plan.kept().Offset(row, operand);
}

// The `row` of reducer.h.
template <class V>
class Row {
 public:
  // Of the threads that share a row, only one `writes`.
  TREEFOLD_INLINE Row(const Arguments& arguments, int64_t row, bool writes)
      : arguments_(arguments), row_(row), writes_(writes) {}

  TREEFOLD_INLINE void Put(Result result, V value) const {
    Write<PlanTypes<V>>(result, value);
  }
  TREEFOLD_INLINE void PutIndex(int64_t index) const {
    Write<Integers>(Result::kIndex, index);
  }

  TREEFOLD_INLINE V parameter() const {
    return static_cast<V>(plan().parameter);
  }

  TREEFOLD_INLINE V input(int i) const {
    const int number = arguments_.first_row_input + i;
    return ReadNumber<V, Floats>(plan().inputs[number], Offset(number));
  }

  TREEFOLD_INLINE Label<V> label() const {
    const int number = arguments_.first_row_input - 1;
    if (plan().inputs[number].role != Role::kLabels ||
        plan().inputs[number].is_absent) {
      return {Label<V>::kAbsent, V(0)};
    }
    // Read as a double, to compare with the parameter. Every label in range is
    // exact as one.
    const auto label =
        ReadNumber<double, Integers>(plan().inputs[number], Offset(number));
    if (label == plan().parameter) return {Label<V>::kIgnored, V(0)};
    if (label < 0 || label >= static_cast<double>(arguments_.whole_length)) {
      return {0, V(kNaN)};
    }
    const int64_t position = static_cast<int64_t>(label) - arguments_.offset;
    const bool is_here = position >= 0 && position < plan().row_length;
    if (const std::byte* elements = arguments_.label_elements) {
      return {is_here ? position : plan().row_length,
              reinterpret_cast<const V*>(elements)[row_]};
    }
    if (!is_here) return {plan().row_length, V(0)};
    return {position, ElementAt(kInput, position)};
  }

  // Of an input that has a number for each element.
  TREEFOLD_INLINE V ElementAt(int number, int64_t position) const {
    const Input& input = plan().inputs[number];
    if (input.is_absent) return static_cast<V>(input.filler);
    const int64_t offset =
        Offset(number) + plan().reduced().Offset(position, number);
    const auto fetch = [&](const auto* data) {
      return [wide = Widen(LoadElement(data + offset))](int) { return wide; };
    };
    return ReadConverted<V, 1>(plan(), input, fetch).at[0];
  }

 private:
  TREEFOLD_INLINE const DevicePlan& plan() const { return arguments_.plan; }

  TREEFOLD_INLINE int64_t Offset(int operand) const {
    return RowOffset(arguments_, row_, operand);
  }

  template <class Types>
  TREEFOLD_INLINE void Write(Result result, auto value) const {
    const int number = arguments_.output_of[static_cast<int>(result)];
    if (!writes_ || number < 0) return;
    const Output& output = plan().outputs[number];
    const int64_t offset = Offset(kFirstOutput + number);
    Types::Visit(output.dtype, [&]<class T>(T) {
      StoreElement(static_cast<T*>(output.data) + offset, Convert<T>(value));
    });
  }

  const Arguments& arguments_;
  int64_t row_;
  bool writes_;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_H_

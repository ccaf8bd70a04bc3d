#include "backend/hosts/onnxruntime/native/operators/addition.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

namespace treefold::ort {
namespace {

int64_t LastSize(Shape shape) { return shape.empty() ? 1 : shape.back(); }

// Where row number `row` of `whole` starts in a tensor that repeats to fill it.
int64_t RowOffset(Shape shape, Shape whole, int64_t row) {
  int64_t offset = 0;
  int64_t stride = LastSize(shape);
  for (size_t back = 2; back <= shape.size(); ++back) {
    const int64_t size = shape[shape.size() - back];
    const int64_t whole_size = whole[whole.size() - back];
    if (size > 1) offset += row % whole_size % size * stride;
    row /= whole_size;
    stride *= size;
  }
  return offset;
}

template <class T, size_t kTerms>
void AddRows(std::span<const Tensor, kTerms> terms, const Tensor& sum,
             int64_t begin, int64_t end) {
  const int64_t length = LastSize(sum.shape);
  const bool dense = std::ranges::all_of(terms, [&](const Tensor& term) {
    return LastSize(term.shape) == length;
  });
  for (int64_t row = begin; row < end; ++row) {
    std::array<const T*, kTerms> from;
    for (size_t term = 0; term < kTerms; ++term) {
      from[term] = static_cast<const T*>(terms[term].data) +
                   RowOffset(terms[term].shape, sum.shape, row);
    }
    T* const to = static_cast<T*>(sum.data) + row * length;
    const auto add = [&](auto step_of) {
      for (int64_t i = 0; i < length; ++i) {
        T total = from[0][i * step_of(0)];
        for (size_t term = 1; term < kTerms; ++term) {
          total += from[term][i * step_of(term)];
        }
        to[i] = total;
      }
    };
    if (dense) {
      add([](size_t) { return 1; });  // The compiler vectorises this one.
    } else {
      add([&](size_t term) { return LastSize(terms[term].shape) > 1 ? 1 : 0; });
    }
  }
}

}  // namespace

PerAxis BroadcastShape(std::span<const Tensor> tensors) {
  const Shape longest = std::ranges::max(tensors, {}, [](const Tensor& tensor) {
                          return tensor.shape.size();
                        }).shape;
  PerAxis shape(longest);
  for (const Tensor& tensor : tensors) {
    size_t axis = longest.size() - tensor.shape.size();
    for (const int64_t size : tensor.shape) {
      if (shape[axis] == 1) shape[axis] = size;
      if (size != 1 && size != shape[axis]) {
        Refuse("sizes " + std::to_string(shape[axis]) + " and " +
               std::to_string(size) + " do not broadcast, on axis " +
               std::to_string(axis) + " of a normalization");
      }
      ++axis;
    }
  }
  return shape;
}

void Add(const Context& context, std::span<const Tensor> terms,
         const Tensor& sum) {
  if (sum.size() == 0) return;
  const int64_t length = LastSize(sum.shape);
  VisitAccumulator(sum.type, [&]<class T>(T) {
    const auto add = [&](int64_t begin, int64_t end) {
      switch (terms.size()) {
        case 1:
          return AddRows<T>(terms.first<1>(), sum, begin, end);
        case 2:
          return AddRows<T>(terms.first<2>(), sum, begin, end);
        default:
          return AddRows<T>(terms.first<3>(), sum, begin, end);
      }
    };
    context.ForRanges(sum.size() / length, length, add);
  });
}

}  // namespace treefold::ort

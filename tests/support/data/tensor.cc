#include "tests/support/data/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace treefold::test {

int64_t NumElements(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Axes AllAxes(const Shape& shape) {
  Axes axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

bool Reduces(const Axes& axes, const Shape& shape, int64_t axis) {
  return std::ranges::any_of(axes, [&](int64_t listed) {
    return listed == axis || listed == axis - std::ssize(shape);
  });
}

int64_t RowLength(const Shape& shape, const Axes& axes) {
  int64_t length = 1;
  for (const int64_t axis : AllAxes(shape)) {
    if (Reduces(axes, shape, axis)) length *= shape[axis];
  }
  return length;
}

Shape RowShape(const Shape& shape, const Axes& axes, bool keepdims) {
  Shape kept;
  for (const int64_t axis : AllAxes(shape)) {
    if (!Reduces(axes, shape, axis)) {
      kept.push_back(shape[axis]);
    } else if (keepdims) {
      kept.push_back(1);
    }
  }
  return kept;
}

std::vector<int64_t> StridesOf(const Shape& shape, const Layout& layout) {
  Axes order = AllAxes(shape);
  for (const int64_t axis : layout.inner) {
    if (std::erase(order, axis) > 0) order.push_back(axis);
  }
  std::vector<int64_t> strides(shape.size());
  int64_t pitch = 1;
  int64_t padding = layout.padding;
  for (size_t i = order.size(); i-- > 0;) {
    const int64_t axis = order[i];
    const int64_t step =
        axis < std::ssize(layout.steps) ? layout.steps[axis] : 1;
    strides[axis] = pitch * step;
    if (step == 0) continue;
    pitch = pitch * shape[axis] * std::abs(step) + std::exchange(padding, 0);
  }
  return strides;
}

DLTensor ViewOf(const Format& format, const Shape& shape,
                const std::vector<int64_t>& strides, const void* data,
                DLDevice device) {
  return {.data = const_cast<void*>(data),
          .device = device,
          .ndim = static_cast<int32_t>(shape.size()),
          .dtype = format.dlpack(),
          .shape = const_cast<int64_t*>(shape.data()),
          .strides = const_cast<int64_t*>(strides.data())};
}

Tensor::Tensor(const Format& format, Shape shape, const Layout& layout)
    : format_(format),
      shape_(std::move(shape)),
      strides_(StridesOf(shape_, layout)),
      is_dense_(strides_ == StridesOf(shape_, {})),
      origin_(layout.offset) {
  if (NumElements(shape_) == 0) {
    memory_.resize(origin_, kPoison);
    return;
  }
  int64_t ahead = format.bytes;
  for (const int64_t axis : AllAxes(shape_)) {
    const int64_t reach = (shape_[axis] - 1) * strides_[axis] * format.bytes;
    (reach < 0 ? origin_ : ahead) += std::abs(reach);
  }
  memory_.resize(origin_ + ahead, kPoison);
}

Tensor Tensor::Of(const Format& format, Shape shape,
                  const std::vector<double>& values) {
  std::vector<uint64_t> bits(values.size());
  std::ranges::transform(values, bits.begin(),
                         [&](double value) { return format.Encode(value); });
  Tensor tensor(format, std::move(shape));
  tensor.Write(bits);
  return tensor;
}

Tensor Tensor::Full(const Format& format, const Shape& shape, double value) {
  Tensor tensor(format, shape, {.steps = std::vector<int64_t>(shape.size())});
  tensor.memory_ =
      Of(format, {}, std::vector(format.num_parts(), value)).memory_;
  return tensor;
}

Tensor Tensor::With(const Layout& layout) const {
  Tensor copy(format_, shape_, layout);
  copy.Write(Read());
  return copy;
}

Tensor Tensor::BroadcastTo(const Shape& shape) const {
  Tensor copy = *this;
  for (const int64_t axis : AllAxes(shape_)) {
    if (shape_[axis] == 1) copy.strides_[axis] = 0;
  }
  copy.strides_.insert(copy.strides_.begin(), shape.size() - shape_.size(), 0);
  copy.shape_ = shape;
  copy.is_dense_ = copy.strides_ == StridesOf(shape, {});
  return copy;
}

void Tensor::ForEach(const Axes& axes, auto visit) const {
  Axes order = AllAxes(shape_);
  std::ranges::stable_partition(
      order, [&](int64_t axis) { return !Reduces(axes, shape_, axis); });
  std::erase_if(order, [&](int64_t axis) { return shape_[axis] == 1; });
  const int64_t run = order.empty() ? 1 : shape_[order.back()];
  const int64_t step = order.empty() ? 0 : strides_[order.back()];
  if (!order.empty()) order.pop_back();
  const int64_t count = NumElements(shape_);

  const auto walk = [&]<class Bits>(Bits) {
    const int64_t bytes = format_.bytes;
    Shape index(shape_.size());
    int64_t first = 0;
    for (int64_t done = 0; done < count * format_.num_parts(); done += run) {
      const int64_t origin = origin_ + (done < count ? 0 : bytes / 2);
      for (int64_t i = 0; i < run; ++i) {
        visit(done + i, origin + (first + i * step) * bytes, Bits{});
      }
      for (size_t i = order.size(); i-- > 0;) {
        const int64_t axis = order[i];
        first += strides_[axis];
        if (++index[axis] < shape_[axis]) break;
        first -= std::exchange(index[axis], 0) * strides_[axis];
      }
    }
  };
  const int part_bytes = format_.part().bytes;
  if (part_bytes == 1) walk(uint8_t{});
  if (part_bytes == 2) walk(uint16_t{});
  if (part_bytes == 4) walk(uint32_t{});
  if (part_bytes == 8) walk(uint64_t{});
}

std::vector<uint64_t> Tensor::Read(const Axes& axes) const {
  std::vector<uint64_t> bits(size());
  ForEach(axes, [&](int64_t i, int64_t offset, auto element) {
    std::memcpy(&element, &memory_[offset], sizeof(element));
    bits[i] = element;
  });
  return bits;
}

void Tensor::Write(std::span<const uint64_t> bits, const Axes& axes) {
  CHECK_EQ(std::ssize(bits), size());
  ForEach(axes, [&](int64_t i, int64_t offset, auto element) {
    element = bits[i];
    std::memcpy(&memory_[offset], &element, sizeof(element));
  });
}

std::vector<double> Tensor::Values(const Axes& axes) const {
  std::vector<double> values(size());
  std::ranges::transform(Read(axes), values.begin(),
                         [&](uint64_t bits) { return format_.Decode(bits); });
  return values;
}

bool Tensor::GapsAreUntouched() const {
  if (std::ssize(memory_) == NumElements(shape_) * format_.bytes) return true;
  std::vector<std::byte> rest = memory_;
  ForEach({}, [&](int64_t /*i*/, int64_t offset, auto element) {
    std::fill_n(&rest[offset], sizeof(element), kPoison);
  });
  return std::ranges::count(rest, kPoison) == std::ssize(rest);
}

std::string Tensor::Describe() const {
  return absl::StrFormat("%s[%s] with strides [%s] at byte %d", format_.name,
                         absl::StrJoin(shape_, ", "),
                         absl::StrJoin(strides_, ", "), origin_);
}

}  // namespace treefold::test

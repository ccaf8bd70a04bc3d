#include "tests/fuzz/tensors.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "backend/api/treefold.h"
#include "tests/support/data/formats.h"

namespace treefold::fuzz {
namespace {

using test::Shape;

// Enough for a sum to be shared among threads.
constexpr double kMaxElements = 300'000;

// Sizes are doubles here, which are exact while small and never overflow.
double CountOf(std::span<const int64_t> shape) {
  double count = 1;
  for (const int64_t size : shape) {
    count *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  return count;
}

bool IsSmall(std::span<const int64_t> shape) {
  return CountOf(shape) <= kMaxElements &&
         std::ranges::all_of(shape, [](int64_t size) { return size >= 0; });
}

std::span<const int64_t> ShapeOf(const DLTensor& tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.ndim)};
}

// The bytes of a tensor that lie before its first element, and from there on.
std::pair<double, double> ReachOf(const DLTensor& tensor) {
  const double bytes = tensor.dtype.bits / 8.0;
  if (tensor.strides == nullptr) return {0, bytes * CountOf(ShapeOf(tensor))};
  std::pair reach(0.0, bytes);
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    const double span = bytes * static_cast<double>(tensor.strides[axis]) *
                        (static_cast<double>(tensor.shape[axis]) - 1);
    (span < 0 ? reach.first : reach.second) += std::abs(span);
  }
  return reach;
}

}  // namespace

Shape DrawShape(Choices& choices) {
  const int rank = choices.OneIn(16) ? choices.Between(0, TREEFOLD_MAX_RANK)
                                     : choices.Pick({1, 2, 2, 3, 4, 0});
  Shape shape(rank, 1);
  const bool is_wild = choices.Spoils();
  const double most_elements = choices.OneIn(64) ? kMaxElements : 2000;
  for (int turn = 0; turn < std::min(rank, 8); ++turn) {
    int64_t& size = shape[rank <= 8 ? turn : choices.Between(0, rank - 1)];
    const int most = choices.Pick({3, 3, 9, 9, 40, 40, 300, 1 << 18});
    size = choices.Between(1, most);
    if (!is_wild && CountOf(shape) > most_elements) size = 1;
    if (is_wild && choices.OneIn(2)) size = choices.Edge();
    if (choices.Spoils()) size = 0;
  }
  return shape;
}

DLTensor Tensors::Input(DLDataType dtype, Shape shape, Buffer::Fill fill) {
  DLTensor tensor = Describe(dtype, std::move(shape));
  Place(tensor, read_, fill);
  Spoil(tensor);
  return tensor;
}

DLTensor Tensors::Output(DLDataType dtype, Shape shape, bool may_be_an_input) {
  if (choices_.Spoils()) {
    Shape other = DrawShape(choices_);
    if (other != shape) choices_.NoteFault("an output has the wrong shape");
    shape = std::move(other);
  }
  DLTensor tensor = Describe(dtype, shape);
  const bool has_elements = std::ranges::count(shape, 0) == 0;
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim; ++axis) {
    if (has_elements && shape[axis] > 1 && tensor.strides[axis] == 0) {
      choices_.NoteFault("an output overlaps itself");
    }
  }
  if (has_elements && !elements_.empty() &&
      choices_.Breaks("an output overlaps another tensor")) {
    // A byte early, a float still overlaps, and is not the same view.
    tensor.data = choices_.Among(elements_) - (may_be_an_input ? 1 : 0);
  } else {
    Place(tensor, written_, Buffer::Fill::kNoise);
  }
  Spoil(tensor);
  return tensor;
}

std::byte* Tensors::WrittenBytes(size_t bytes, Buffer::Fill fill) {
  if (bytes > Buffer::kMaxBytes) {
    choices_.NoteTooLarge();
    bytes = 0;
  }
  std::byte* data = written_.emplace_back(bytes, fill, choices_).bytes().data();
  if (bytes == 0) return data;
  if (choices_.Breaks("a buffer is null")) return nullptr;
  if (choices_.Breaks("a buffer is not aligned")) return data + 1;
  if (!elements_.empty() && choices_.Breaks("a buffer overlaps a tensor")) {
    return choices_.Among(elements_);
  }
  elements_.push_back(data);
  return data;
}

DLTensor Tensors::Describe(DLDataType dtype, Shape shape) {
  if (choices_.Spoils()) dtype = choices_.Among(test::kFormats).dlpack();
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    choices_.NoteFault("a size is negative");
  }
  if (CountOf(shape) > 0x1.01p63) choices_.NoteFault("the sizes overflow");
  return {.device = {choices_.Pick({kDLCPU, kDLCUDAHost}), 0},
          .ndim = static_cast<int32_t>(shape.size()),
          .dtype = dtype,
          .shape = Keep(shape),
          .strides = choices_.OneIn(2) ? Keep(DrawStrides(shape)) : nullptr};
}

std::vector<int64_t> Tensors::DrawStrides(const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  std::vector<int64_t> strides(rank);
  if (rank == 0) return strides;
  if (IsSmall(shape)) {
    test::Layout layout = {.inner = {choices_.Between(0, rank - 1)},
                           .padding = choices_.Between(0, 3)};
    for (int axis = 0; axis < std::min(rank, 4); ++axis) {
      layout.steps.push_back(choices_.Pick({1, 1, 1, 1, -1, 2, -3}));
    }
    strides = test::StridesOf(shape, layout);
  }
  while (choices_.Spoils()) {
    int64_t& stride = strides[choices_.Between(0, rank - 1)];
    stride = choices_.OneIn(2) ? choices_.Edge() : 0;
  }
  return strides;
}

void Tensors::Place(DLTensor& tensor, std::list<Buffer>& buffers,
                    Buffer::Fill fill) {
  const bool has_elements = std::ranges::count(ShapeOf(tensor), 0) == 0;
  const auto [before, after] = ReachOf(tensor);
  if (has_elements && before + after > 0x1.01p63) {
    choices_.NoteFault("the strides overflow");
  }
  const bool fits =
      IsSmall(ShapeOf(tensor)) && before + after <= Buffer::kMaxBytes;
  if (has_elements && !fits) choices_.NoteTooLarge();
  const bool has_memory = has_elements && fits;

  const size_t first = has_memory ? static_cast<size_t>(before) : 0;
  const size_t misalignment = has_memory && choices_.OneIn(8) ? 1 : 0;
  const size_t bytes =
      has_memory ? misalignment + first + static_cast<size_t>(after) : 0;
  if (bytes > Buffer::kMaxBytes) return choices_.NoteTooLarge();
  std::byte* data = buffers.emplace_back(bytes, fill, choices_).bytes().data();
  tensor.byte_offset = choices_.OneIn(2) ? first : 0;
  tensor.data = data + misalignment + first - tensor.byte_offset;
  if (has_memory) elements_.push_back(data + misalignment + first);

  if (has_elements ? choices_.Breaks("data is null") : choices_.OneIn(2)) {
    tensor.data = nullptr;
  } else if (has_elements && choices_.Breaks("byte_offset overflows")) {
    tensor.byte_offset = UINT64_MAX - choices_.Between(0, 255);
  }
}

void Tensors::Spoil(DLTensor& tensor) {
  if (tensor.ndim > 0 && choices_.Breaks("a shape is null")) {
    tensor.shape = nullptr;
  }
  if (choices_.Breaks("a rank is out of range")) {
    tensor.ndim =
        choices_.Pick({TREEFOLD_MAX_RANK + 1, INT32_MAX, -2, INT32_MIN});
  }
  if (choices_.Breaks("a dtype is unknown")) {
    tensor.dtype = {static_cast<uint8_t>(choices_.Between(0, 255)),
                    choices_.Pick<uint8_t>({0, 1, 4, 24, 255}),
                    choices_.Pick<uint16_t>({1, 0, 4})};
  }
  if (choices_.Breaks("a device is unknown, or has no kernels here")) {
    tensor.device = {choices_.Pick({kDLCUDA, kDLCUDAManaged, kDLMetal,
                                    DLDeviceType{0}, DLDeviceType{-1}}),
                     choices_.Edge<int32_t>()};
  }
}

int64_t* Tensors::Keep(const std::vector<int64_t>& array) {
  return arrays_.emplace_back(array).data();
}

}  // namespace treefold::fuzz

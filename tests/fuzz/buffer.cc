#include "tests/fuzz/buffer.h"

#include <cstring>
#include <vector>

#include "tests/support/data/random.h"
#include "tests/support/device/backend.h"

namespace treefold::fuzz {
namespace {

constexpr size_t kMarginBytes = 256;
constexpr int kMaxShift = 255;

const std::byte* Source(Buffer::Fill fill) {
  constexpr size_t kWords = (Buffer::kMaxBytes + kMaxShift) / 8 + 1;
  static const std::vector<uint64_t> kZeros(kWords);
  static const std::vector<uint64_t> kNoise = [] {
    std::vector<uint64_t> words(kWords);
    test::Random random(0);
    for (uint64_t& word : words) word = random.Bits();
    return words;
  }();
  return reinterpret_cast<const std::byte*>(
      (fill == Buffer::Fill::kNoise ? kNoise : kZeros).data());
}

bool Matches(std::span<const std::byte> bytes, const std::byte* original) {
  return std::memcmp(bytes.data(), original, bytes.size()) == 0;
}

}  // namespace

Buffer::Buffer(size_t bytes, Fill fill, Choices& choices)
    : original_(Source(fill) + choices.Between(0, kMaxShift)) {
  const bool guards_start = choices.OneIn(2);
  const size_t size = bytes + kMarginBytes;
  whole_ = {test::backend::Allocate(size, guards_start), size};
  bytes_ = guards_start ? whole_.first(bytes) : whole_.last(bytes);
  margin_ =
      guards_start ? whole_.last(kMarginBytes) : whole_.first(kMarginBytes);
  std::memcpy(margin_.data(), Source(Fill::kNoise), kMarginBytes);
  Reset();
}

Buffer::~Buffer() { test::backend::Free(whole_.data()); }

void Buffer::Reset() const {
  std::memcpy(bytes_.data(), original_, bytes_.size());
}

bool Buffer::IsUntouched() const {
  return Matches(bytes_, original_) && MarginIsUntouched();
}

bool Buffer::MarginIsUntouched() const {
  return Matches(margin_, Source(Fill::kNoise));
}

}  // namespace treefold::fuzz

#include "kernels/reduce/cpu/driver/plain_states.h"

#include <algorithm>
#include <cstring>

namespace treefold::cpu {
namespace {

// In vectors, an Indexed total is a value, a position in a page, and the page.
constexpr int kIndexedFields = 3;
constexpr size_t kPlainIndexAt = offsetof(Indexed<float>, index);
static_assert(kPlainIndexAt == offsetof(Indexed<double>, index));

template <class T>
T Read(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

void Write(std::byte* to, auto value) {
  std::memcpy(to, &value, sizeof(value));
}

}  // namespace

bool PlainStates::IsDense() const {
  return job_.row_step() == 1 &&
         traits_.state_bytes == job_.routines.footprint.accumulator_bytes();
}

void PlainStates::ForEachRow(const auto& visit) const {
  const int64_t lanes = job_.routines.lanes;
  const int64_t lane_bytes = job_.routines.footprint.accumulator_bytes();
  const int64_t fields =
      traits_.is_indexed ? kIndexedFields : traits_.state_bytes / lane_bytes;
  const int64_t step = job_.row_step();
  const auto with = [&](auto lane) {
    for (int64_t first = 0; first < batch_.rows; first += lanes) {
      for (int64_t i = 0; i < std::min(lanes, batch_.rows - first); ++i) {
        visit(lane,
              (batch_.first_row + (first + i) * step) * traits_.state_bytes,
              (first * fields + i) * lane_bytes, lanes * lane_bytes);
      }
    }
  };
  lane_bytes == 4 ? with(int32_t{}) : with(int64_t{});
}

void PlainStates::Store(const std::byte* vectors, std::byte* plain) const {
  if (IsDense()) {
    std::copy_n(vectors, batch_.rows * traits_.state_bytes,
                plain + batch_.first_row * traits_.state_bytes);
    return;
  }
  ForEachRow([&]<class Lane>(Lane, int64_t to, int64_t from, int64_t stride) {
    const auto field = [&](int64_t i) {
      return Read<Lane>(vectors + from + i * stride);
    };
    if (traits_.is_indexed) {
      Write(plain + to, int64_t{0});  // Clears the struct's padding.
      Write(plain + to, field(0));
      Write(plain + to + kPlainIndexAt, field(2) * kPageLength + field(1));
      return;
    }
    for (int i = 0; i < traits_.state_bytes / int{sizeof(Lane)}; ++i) {
      Write(plain + to + i * sizeof(Lane), field(i));
    }
  });
}

void PlainStates::Load(const std::byte* plain, std::byte* vectors,
                       int64_t shift) const {
  if (IsDense()) {
    std::copy_n(plain + batch_.first_row * traits_.state_bytes,
                batch_.rows * traits_.state_bytes, vectors);
    return;
  }
  ForEachRow([&]<class Lane>(Lane, int64_t from, int64_t to, int64_t stride) {
    const auto set = [&](int64_t i, int64_t field) {
      Write(vectors + to + i * stride, static_cast<Lane>(field));
    };
    if (traits_.is_indexed) {
      const int64_t index = Read<int64_t>(plain + from + kPlainIndexAt) + shift;
      set(0, Read<Lane>(plain + from));
      set(1, WithinPage(index));
      set(2, index >> kPageBits);
      return;
    }
    for (int i = 0; i < traits_.state_bytes / int{sizeof(Lane)}; ++i) {
      set(i, Read<Lane>(plain + from + i * sizeof(Lane)));
    }
  });
}

}  // namespace treefold::cpu

// Finds the first element of a line that equals a value, or is NaN if that is.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FIND_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FIND_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/cpu/simd/fields.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// match(offset, count) marks a vector's lanes. One of them must be marked.
template <class D>
int64_t FirstMatch(D d, int64_t length, auto match) {
  constexpr int kStep = hn::MaxLanes(D());
  constexpr int kAtOnce = 4;
  int64_t offset = 0;
  for (; offset + kAtOnce * kStep <= length; offset += kAtOnce * kStep) {
    auto any = match(offset, Whole());
    Unrolled<kAtOnce - 1>([&](int i) {
      any = hn::Or(any, match(offset + (i + 1) * kStep, Whole()));
    });
    if (!hn::AllFalse(d, any)) break;
  }
  for (; offset + kStep < length; offset += kStep) {
    auto marked = match(offset, Whole());
    if (!hn::AllFalse(d, marked)) {
      return offset + hn::FindKnownFirstTrue(d, marked);
    }
  }
  return offset + hn::FindKnownFirstTrue(
                      d, match(offset, static_cast<int>(length - offset)));
}

// `key` has the bits of `value` as a T.
template <class T>
int64_t Find(const T* line, int64_t length, AccumulatorOf<T> value,
             UnsignedOf<T> key) {
  // Only zero and NaN have more than one bit pattern. Any other value is found
  // by its bits, with no widening.
  if constexpr (!kIsInteger<T>) {
    if (!(treefold::Abs(value) > 0)) {
      using V = VectorOf<T>;
      return FirstMatch(
          typename V::D(), length, [&](int64_t offset, auto count) {
            return IsSame(Load(line + offset, count), V(value)).raw;
          });
    }
  }
  const Tag<UnsignedOf<T>> d;
  return FirstMatch(d, length, [&](int64_t offset, auto count) {
    return hn::Eq(LoadLanes(d, line + offset, count), hn::Set(d, key));
  });
}

// For each of the first `rows` lanes of `values`, the first position of that
// value in its row's line.
template <class T>
TREEFOLD_ROUTINE IndexOf<VectorOf<T>> FindInRows(Lines lines, int rows,
                                                 int64_t length,
                                                 VectorOf<T> values) {
  using Index = IndexOf<VectorOf<T>>;
  auto wide = std::bit_cast<std::array<AccumulatorOf<T>, kWidth<T>>>(values);
  std::array<UnsignedOf<T>, kWidth<T>> keys;
  if constexpr (kIsInteger<T>) {
    Unrolled<kWidth<T>>(
        [&](int i) { keys[i] = static_cast<UnsignedOf<T>>(wide[i]); });
  } else {
    Store(values, reinterpret_cast<T*>(keys.data()), Whole());
  }
  std::array<typename Index::Scalar, kWidth<T>> found = {};
  for (int row = 0; row < rows; ++row) {
    found[row] = Find(Line<T>(lines, row), length, wide[row], keys[row]);
  }
  return std::bit_cast<Index>(found);
}

template <class V>
struct Earliest {
  using State = IndexOf<V>;
  static State Reduce(State a, State b) { return State(hn::Min(a.raw, b.raw)); }
};

// The same with no branch on the data, whose misprediction would cost more than
// a short row does. Rows have at least kWidth elements, and no value is NaN.
template <class T>
IndexOf<VectorOf<T>> FindInShortRows(Lines lines, int rows, int64_t length,
                                     const VectorOf<T>& values) {
  using V = VectorOf<T>;
  using Index = IndexOf<V>;
  constexpr int kQuad = kLanesPerQuad<V>;
  const LaneJoiner<Earliest<V>, V> joiner;
  auto row_of = [&](int quad, int i) {
    return std::min(quad * kQuad + i, rows - 1);
  };
  return FoldParts<kWidth<T> / kQuad, kQuad>(joiner, [&](int quad) {
    auto found = ArrayOf<kQuad>([&](int) { return Index(length); });
    auto look_at = [&](int64_t offset) {
      Unrolled<kQuad>([&](int i) {
        const V x = Load(Line<T>(lines, row_of(quad, i)) + offset, Whole());
        found[i] = Select(x == BroadcastRow<V>(&values, row_of(quad, i)),
                          Index::From(offset), found[i]);
      });
    };
    // Backwards, so that the first match is the last to be written.
    for (int64_t offset = length - kWidth<T>; offset > 0; offset -= kWidth<T>) {
      look_at(offset);
    }
    look_at(0);
    return FoldArray(joiner, found);
  });
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FIND_H_

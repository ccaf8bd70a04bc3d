// Folds a kRows block for a reducer with a Screen: finds each row's value at
// the screen's speed, and then looks for it only where it must be.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_SEARCH_ROWS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_SEARCH_ROWS_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/fold_rows.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/cpu/simd/totals.h"
#include "kernels/reducers/arg_extreme.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// The first offset at which match(offset, count) has a lane. There must be one.
template <class D>
int64_t FirstMatch(D d, int64_t length, auto match) {
  // A branch that depends on the data is mispredicted, so take few.
  constexpr int kStride = 64;
  constexpr int kStep = hn::MaxLanes(D());
  const auto matches = [&](int64_t first, int64_t count) {
    uint64_t bits = 0;
    ForEachVector<kStep>(count, [&](int64_t offset, auto lanes) {
      bits |= hn::BitsFromMask(d, match(first + offset, lanes)) << offset;
    });
    return bits;
  };
  int64_t first = 0;
  for (; length - first > 2 * kStride; first += kStride) {
    if (const uint64_t bits = matches(first, kStride); bits != 0) {
      return first + std::countr_zero(bits);
    }
  }
  const int64_t rest = length - first;
  if (rest <= kStride) return first + std::countr_zero(matches(first, rest));
  const int early = std::countr_zero(matches(first, kStride));
  const int late = std::countr_zero(matches(first + kStride, rest - kStride));
  return first + early + early / kStride * late;
}

template <class T>
TREEFOLD_ROUTINE int64_t FindAsFloat(const T* run, int64_t length,
                                     AccumulatorOf<T> value) {
  using V = VectorOf<T>;
  return FirstMatch(typename V::D(), length, [&](int64_t offset, auto count) {
    const V x = Load(run + offset, count);
    return (x == V(value) || IsNaN(x)).raw;
  });
}

// The first element that is NaN or equals `value`, whose bits as a T are `key`.
template <class T>
int64_t Find(const T* run, int64_t length, AccumulatorOf<T> value,
             UnsignedOf<T> key) {
  // Only zero and NaN have more than one spelling.
  if (!(treefold::Abs(value) > 0)) [[unlikely]]
    return FindAsFloat(run, length, value);
  const Tag<UnsignedOf<T>> d;
  return FirstMatch(d, length, [&](int64_t offset, auto count) {
    return hn::Eq(LoadLanes(d, run + offset, count), hn::Set(d, key));
  });
}

// Finds the first `rows` lanes of `values`, each in its line.
template <class T>
TREEFOLD_ROUTINE IndexOf<VectorOf<T>> FindInRows(const T* lines, int64_t stride,
                                                 int64_t rows, int64_t length,
                                                 VectorOf<T> values) {
  using Index = IndexOf<VectorOf<T>>;
  const auto wide =
      std::bit_cast<std::array<AccumulatorOf<T>, kWidth<T>>>(values);
  std::array<UnsignedOf<T>, kWidth<T>> keys;
  Store(values, reinterpret_cast<T*>(keys.data()), Whole());
  std::array<typename Index::Scalar, kWidth<T>> found = {};
  for (int64_t row = 0; row < rows; ++row) {
    found[row] = Find(lines + row * stride, length, wide[row], keys[row]);
  }
  return std::bit_cast<Index>(found);
}

template <class V, class Goal>
Extreme<V, Goal> ScreenOf(ArgExtreme<V, Goal>);

// Long rows are screened in pieces, and only the winning piece is read again.
inline constexpr int64_t kMinPieceLength = 1024;
inline constexpr int kMaxPieces = 32;

// Lane 0 holds the result.
template <class Screen, class T>
TREEFOLD_ROUTINE Indexed<VectorOf<T>> SearchLongRow(const T* row,
                                                    int64_t length) {
  using V = VectorOf<T>;
  const int count =
      static_cast<int>(std::min<int64_t>(length / kMinPieceLength, kMaxPieces));
  const int64_t step = length / count;
  const int64_t piece_length =
      length - (count - 1) * step;  // They may overlap.

  std::array<V, kMaxPieces> pieces;
  V best = Screen::Identity();
  for (int i = 0; i < count; ++i) {
    pieces[i] = PickFromRun<Screen>(row + i * step, piece_length);
    best = Screen::Reduce(best, pieces[i]);
  }
  best =
      FoldParts<kWidth<T>>(LaneJoiner<Screen, V>(), [&](int) { return best; });

  int winner = 0;
  while (!AnyLane(pieces[winner] == best || IsNaN(pieces[winner]))) ++winner;
  return Shifted(Indexed<V>{best, FindInRows(row + winner * step, 0, 1,
                                             piece_length, best)},
                 IndexOf<V>(winner * step));
}

template <class R, class T>
TREEFOLD_ROUTINE void SearchRows(const Block block, TotalOf<R>* totals) {
  using V = VectorOf<T>;
  using Screen = decltype(ScreenOf(R()));
  for (int64_t first = 0; first < block.rows; first += kWidth<T>) {
    const int rows =
        static_cast<int>(std::min<int64_t>(kWidth<T>, block.rows - first));
    T* lines = Line<T>(block.input, first);
    Indexed<V> found = R::Identity();
    if (block.length >= 2 * kMinPieceLength) {
      for (int row = rows - 1; row >= 0; --row) {
        const Indexed<V> one = SearchLongRow<Screen>(
            lines + row * block.input.stride, block.length);
        found = Splice<V>(row + 1, BroadcastRow<V>(&one, 0), found);
      }
    } else {
      const Screen screen;
      TotalOf<Screen> values;
      const Lines input = {reinterpret_cast<std::byte*>(lines),
                           block.input.stride};
      PickFromRows<Screen, T>({rows, 0, block.length, input}, &screen, &values);
      found = {values.state, FindInRows(lines, input.stride, rows, block.length,
                                        values.state)};
    }
    *totals++ = TotalOf<R>::Of(
        Shifted(found, IndexOf<V>(WithinPage(block.first))), block);
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_SEARCH_ROWS_H_

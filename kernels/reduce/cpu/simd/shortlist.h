// Finds the few elements that can be a maximum or a minimum, without widening
// any or comparing floats.
//
// As integers, non-negative floats rise with their value, and negative ones
// with their magnitude. NaNs are at the top of each kind. So both extremes, and
// a NaN if there is one, are among the greatest as signed, the greatest as
// unsigned and the least as unsigned.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SHORTLIST_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SHORTLIST_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cpu/simd/memory.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Those three candidates, for each lane. U is the unsigned type of an element's
// size.
template <class U>
struct FloatShortlist {
  using Element = U;
  static constexpr int kSize = 3;
  using D = Tag<U>;
  using Signed = hn::RebindToSigned<D>;

  static FloatShortlist Of(const U* elements, auto count) {
    auto bits = InRegister(LoadLanes(D(), elements, count));
    return {hn::BitCast(Signed(), bits), bits, bits};
  }

  static FloatShortlist Reduce(FloatShortlist a, FloatShortlist b) {
    return {hn::Max(a.greatest_signed, b.greatest_signed),
            hn::Max(a.greatest, b.greatest), hn::Min(a.least, b.least)};
  }

  // As kSize lines of elements, `stride` apart.
  static FloatShortlist Read(const U* lines, int64_t stride) {
    const Whole count;
    return {LoadLanes(Signed(), lines, count),
            LoadLanes(D(), lines + stride, count),
            LoadLanes(D(), lines + 2 * stride, count)};
  }

  void Write(U* lines, int64_t stride) const {
    const Whole count;
    StoreLanes(greatest_signed, Signed(), lines, count);
    StoreLanes(greatest, D(), lines + stride, count);
    StoreLanes(least, D(), lines + 2 * stride, count);
  }

  hn::Vec<Signed> greatest_signed;
  hn::Vec<D> greatest;
  hn::Vec<D> least;
};

// Integers are their own keys.
template <class T>
struct IntegerShortlist {
  using Element = T;
  static constexpr int kSize = 2;
  using D = Tag<T>;

  static IntegerShortlist Of(const T* elements, auto count) {
    auto lanes = InRegister(LoadLanes(D(), elements, count));
    return {lanes, lanes};
  }

  static IntegerShortlist Reduce(IntegerShortlist a, IntegerShortlist b) {
    return {hn::Max(a.greatest, b.greatest), hn::Min(a.least, b.least)};
  }

  static IntegerShortlist Read(const T* lines, int64_t stride) {
    return {LoadLanes(D(), lines, Whole()),
            LoadLanes(D(), lines + stride, Whole())};
  }

  void Write(T* lines, int64_t stride) const {
    StoreLanes(greatest, D(), lines, Whole());
    StoreLanes(least, D(), lines + stride, Whole());
  }

  hn::Vec<D> greatest;
  hn::Vec<D> least;
};

template <class T>
using ShortlistOf =
    std::conditional_t<kIsInteger<T>, IntegerShortlist<IntegerOf<T>>,
                       FloatShortlist<UnsignedOf<T>>>;

// The shortlist of a line that fills at least one vector. Reading an element
// twice does no harm, so the first and last loads overlap the others, which can
// then be aligned.
template <class List, class U = typename List::Element>
List ShortlistLine(const U* line, int64_t length, int64_t ahead) {
  constexpr int kStep = kLanes<U>;
  constexpr int kAtOnce = 4;
  const int64_t last = length - kStep;
  List list = List::Of(line, Whole());
  int64_t next = kStep - reinterpret_cast<uintptr_t>(line) / sizeof(U) % kStep;
  for (; next + (kAtOnce - 1) * kStep < last; next += kAtOnce * kStep) {
    list = List::Reduce(list,
                        FoldParts<kAtOnce>(VerticalJoiner<List>(), [&](int i) {
                          const U* elements = line + next + i * kStep;
                          if (i * kStep * sizeof(U) % kVectorBytes == 0) {
                            __builtin_prefetch(elements + ahead);
                          }
                          return List::Of(elements, Whole());
                        }));
  }
  for (; next < last; next += kStep) {
    list = List::Reduce(list, List::Of(line + next, Whole()));
  }
  return List::Reduce(list, List::Of(line + last, Whole()));
}

template <class List, int kLines>
TREEFOLD_ROUTINE void ShortlistBySweeps(Lines from, int64_t width,
                                        int64_t length, int64_t ahead,
                                        Lines to) {
  using U = typename List::Element;

  U* lists = Line<U>(to, 0);
  // The first sweep overlaps the second, so that all are whole.
  for (int64_t line = 0, advance = (length - 1) % kLines + 1; line < length;
       line += advance, advance = kLines) {
    ForEachVector<kLanes<U>>(width, [&](int64_t offset, auto count) {
      List list = FoldParts<kLines>(VerticalJoiner<List>(), [&](int i) {
        const U* elements = Line<U>(from, line + i) + offset;
        __builtin_prefetch(elements + ahead);
        return List::Of(elements, count);
      });
      if (line > 0) {
        list = List::Reduce(list, List::Read(lists + offset, to.stride));
      }
      list.Write(lists + offset, to.stride);
    });
  }
}

// Shortens at least kSweepLines lines of `width` elements to List::kSize
// lines, which are padded to whole vectors.
template <class List>
void ShortlistColumns(Lines from, int64_t width, int64_t length,
                      const Lookahead& ahead, Lines to) {
  auto shortlist = ahead.sweep_lines == kSweepLines
                       ? ShortlistBySweeps<List, kSweepLines>
                       : ShortlistBySweeps<List, kSweepLines / 2>;
  shortlist(from, width, length, ahead.near, to);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_SHORTLIST_H_

// A dense kColumns panel whose lines are narrower than a vector is read as one
// flat stream, with as many lines in a vector as fit.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_NARROW_COLUMNS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_NARROW_COLUMNS_H_

#include <bit>
#include <cstdint>

#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/cpu/simd/stream.h"
#include "kernels/reduce/cpu/simd/totals.h"
#include "kernels/reduce/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

inline bool IsDense(const Panel& panel) {
  auto is_dense = [&](Lines lines) {
    return lines.data == nullptr || lines.stride == panel.rows;
  };
  return is_dense(panel.input) && is_dense(panel.terms) &&
         is_dense(panel.output) && is_dense(panel.partner);
}

template <class T>
bool IsOneStream(const Panel& panel) {
  // Shorter streams do not repay the tables below.
  return panel.rows < kWidth<T> && panel.length >= 64 && IsDense(panel);
}

// A vector seen as slots of `width` lanes, one for each line.
template <class V>
class Slots {
 public:
  using Index = IndexOf<V>;

  // The vector begins `first` elements into the stream.
  explicit Slots(int width, int first = 0) : width_(width) {
    // Vectors have no division, but this is exact for numbers so small.
    constexpr int kFractionBits = 16;
    auto elements = Index::From(first).raw;
    auto reciprocal = Index((1 << kFractionBits) / width + 1).raw;
    slots_ =
        Index(hn::ShiftRight<kFractionBits>(hn::Mul(elements, reciprocal)));
    rows_ = Index(hn::Sub(elements, hn::Mul(slots_.raw, Index(width).raw)));
  }

  // Each lane's slot.
  Index numbers() const { return slots_; }

  // `first` has a lane for each row. Returns it with those lanes repeated in
  // every slot.
  template <class Struct>
  Struct Repeat(const Struct& first) const {
    auto table = hn::IndicesFromVec(typename V::D(), rows_.raw);
    return FromFields<V, Struct>([&](int i) {
      return V(hn::TableLookupLanes(Field<V>(first, i).raw, table));
    });
  }

  // Indices for TwoTablesLookupLanes that select the even or the odd slots of
  // two vectors, each of which has `used` slots.
  auto Alternate(int used, int parity) const {
    constexpr int kAll = kLanes<ScalarOf<V>>;
    const typename Index::D d;
    auto slot = (slots_ + slots_ + Index(parity)).raw;
    auto lane = hn::MulAdd(slot, Index(width_).raw, rows_.raw);
    auto gap = hn::IfThenElseZero(hn::Ge(slot, Index(used).raw),
                                  Index(kAll - used * width_).raw);
    return hn::IndicesFromVec(
        typename V::D(), hn::And(hn::Add(lane, gap), hn::Set(d, 2 * kAll - 1)));
  }

 private:
  int width_;
  Index slots_;
  Index rows_;
};

// One level of the tree over slots, which stay in order. See LaneJoiner.
template <class R, class V>
struct SlotJoiner {
  using State = typename R::State;
  using Table = decltype(std::declval<Slots<V>>().Alternate(0, 0));

  template <int kVectors = 0>
  State Join(State a, State b) const {
    auto gather = [&](const Table& table) {
      return FromFields<V, State>([&](int i) {
        return V(hn::TwoTablesLookupLanes(typename V::D(), Field<V>(a, i).raw,
                                          Field<V>(b, i).raw, table));
      });
    };
    return R::Reduce(gather(even), gather(odd));
  }

  Table even;
  Table odd;
};

template <class R, class T>
TREEFOLD_ROUTINE void FoldNarrowColumns(const Panel panel, const R* reducers,
                                        TotalOf<R>* totals) {
  using V = VectorOf<T>;
  const int width = static_cast<int>(panel.rows);
  const Slots<V> slots(width);
  // A power of two, so that the lines in a vector are a subtree.
  const int used =
      static_cast<int>(std::bit_floor<unsigned>(kWidth<T> / width));
  const SlotJoiner<R, V> joiner = {slots.Alternate(used, 0),
                                   slots.Alternate(used, 1)};

  R reducer = slots.Repeat(*reducers);
  auto positions = slots.numbers() + IndexOf<V>(WithinPage(panel.first));
  const Stream stream = {panel.length * width, used * width, kWidth<T>};
  auto read = [&](auto leaves, int64_t first, auto count) {
    auto states = ReadLeaves(panel, ArrayOf<leaves>([&](int i) {
                               return Leaf<R, T>{
                                   0, (first + i) * stream.step, reducer,
                                   positions + IndexOf<V>((first + i) * used)};
                             }),
                             count);
    return ArrayOf<leaves>(
        [&](int i) { return Padded<R, T>(states[i], count); });
  };

  // A slot that has a vector to itself, or whose order does not matter, needs
  // no shuffle.
  typename R::State state;
  if constexpr (kIsUnordered<R>) {
    state = FoldStream<R>(VerticalJoiner<R>(), read, stream);
  } else if constexpr (kIsLean<R>) {
    state = used == 1 ? FoldStream<R>(VerticalJoiner<R>(), read, stream)
                      : FoldStream<R>(joiner, read, stream);
  } else {
    state = FoldStream<R>(joiner, read, stream);
  }
  for (int left = used; left > 1; left /= 2) {
    state = joiner.Join(state, R::Identity());
  }
  *totals = TotalOf<R>::Of(state, panel);
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_NARROW_COLUMNS_H_

// The `row` of functions/reducer.h, for a vector of rows.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_ROW_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_ROW_H_

#include <cstdint>

#include "kernels/cpu/simd/memory.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/functions/reducer.h"
#include "ops/result.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <class T>
void StorePositions(Positions<T> within_page, Positions<T> page, int64_t* to,
                    auto count) {
  const Tag<int64_t> d;
  auto join = [&](auto low, auto high) {
    return hn::Or(low, hn::ShiftLeft<kPageBits>(high));
  };
  if constexpr (sizeof(T) == 8) {
    StoreLanes(join(within_page.raw, page.raw), d, to, count);
  } else if constexpr (kLanes<T> == 1) {
    StoreLanes(
        join(hn::PromoteTo(d, within_page.raw), hn::PromoteTo(d, page.raw)), d,
        to, count);
  } else {
    auto lower = join(hn::PromoteLowerTo(d, within_page.raw),
                      hn::PromoteLowerTo(d, page.raw));
    // Unqualified, because the one-lane target has no such function to name.
    auto upper =
        join(PromoteUpperTo(d, within_page.raw), PromoteUpperTo(d, page.raw));
    constexpr int kHalf = kLanes<int64_t>;
    StoreLanes(lower, d, to, count);
    if constexpr (kIsWhole<decltype(count)>) {
      StoreLanes(upper, d, to + kHalf, count);
    } else if (count > kHalf) {
      StoreLanes(upper, d, to + kHalf, count - kHalf);
    }
  }
}

// The inputs of `row`: all that a reducer's For needs.
template <class T>
class RowInputs {
 public:
  using V = VectorOf<T>;

  RowInputs(const RowFacts& facts, int64_t vector)
      : facts_(facts), vector_(vector) {}

  V parameter() const { return V(static_cast<ScalarOf<V>>(facts_.parameter)); }
  V input(int i) const { return Mine<V>(facts_.inputs[i]); }
  Label<V> label() const {
    if (facts_.label_positions == nullptr) {
      return {IndexOf<V>(Label<V>::kAbsent), V(0)};
    }
    return {Mine<IndexOf<V>>(facts_.label_positions),
            Mine<V>(facts_.label_elements)};
  }

 private:
  template <class Lanes>
  Lanes Mine(const void* array) const {
    return static_cast<const Lanes*>(array)[vector_];
  }

  const RowFacts& facts_;
  int64_t vector_;
};

// Takes the results of `count` rows from `first`.
template <class T, class Count>
class Row : public RowInputs<T> {
 public:
  using V = VectorOf<T>;

  Row(const RowFacts& facts, const Destinations& destinations, int64_t first,
      Count count, IndexOf<V> page)
      : RowInputs<T>(facts, first / kWidth<T>),
        page_(page),
        destinations_(destinations),
        first_(first),
        count_(count) {}

  void Put(Result result, V lanes) const {
    const auto [data, is_narrow] = destinations_[static_cast<int>(result)];
    if (data == nullptr) return;
    if constexpr (kIsHalf<T>) {
      if (is_narrow) {
        return Store(lanes, reinterpret_cast<T*>(data) + first_, count_);
      }
    }
    Store(lanes, reinterpret_cast<ScalarOf<V>*>(data) + first_, count_);
  }

  void PutIndex(IndexOf<V> lanes) const {
    std::byte* data = destinations_[static_cast<int>(Result::kIndex)].data;
    if (data == nullptr) return;
    StorePositions(lanes, page_, reinterpret_cast<int64_t*>(data) + first_,
                   count_);
  }

 private:
  IndexOf<V> page_;
  const Destinations& destinations_;
  int64_t first_;
  Count count_;
};

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_ROW_H_

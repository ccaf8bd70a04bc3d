#ifndef TREEFOLD_KERNELS_CUDA_SPAN_H_
#define TREEFOLD_KERNELS_CUDA_SPAN_H_

#include <cstdint>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/pack.h"
#include "kernels/cuda/strided.h"
#include "kernels/cuda/thread.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"
#include "kernels/plan/indexer.h"

namespace treefold::cuda {

// An aligned run of a row, in the registers of a group of lanes. Pack i of lane
// l is the run's pack number i * lanes + l, so each load is coalesced.
//
// Packs are cut from the row's start, as the tree needs, wherever that is in
// memory. A misaligned row is still moved in aligned packs, and each lane makes
// its own from one of those and its neighbour's.
//
// A warp's lanes call each function together, on spans of one length.
template <class T, int kPacks>
class Span {
 public:
  using Raw = RawOf<T>;
  static constexpr int kLength = kPackLength<T>;

  // The span at `position` among those of a row.
  TREEFOLD_INLINE Span(int lanes, int64_t position, int64_t row_length)
      : lanes_(lanes),
        first_(position * kPacks * step()),
        length_(CountBefore(row_length, first_, kPacks * step())) {}

  TREEFOLD_INLINE int lanes() const { return lanes_; }
  TREEFOLD_INLINE int64_t first() const { return first_; }

  // Whether any lane's pack `i` has elements.
  TREEFOLD_INLINE bool reaches(int i) const { return i * step() < length_; }

  // Where this lane's pack `i` begins in the span, and how far the span goes on
  // from there, which may be more than a pack or less than nothing.
  TREEFOLD_INLINE int start(int i) const {
    return lane() * kLength + i * step();
  }
  TREEFOLD_INLINE int left(int i) const {
    return length_ - start(0) - i * step();
  }

  TREEFOLD_INLINE Pack& operator[](int i) { return packs_[i]; }

  // From a contiguous row. Reads only addresses in [begin, end).
  TREEFOLD_INLINE void Load(const Raw* row, uintptr_t begin, uintptr_t end) {
    const auto address = reinterpret_cast<uintptr_t>(row + first_);
    const int skip = static_cast<int>(address % kPackBytes);
    const uintptr_t aligned = address - skip;
    const int bytes = length_ == 0 ? 0 : skip + length_ * kBytes;
    const int whole_packs = (bytes + kPackBytes - 1) & -kPackBytes;
    if (AnyInWarp(aligned < begin || aligned + whole_packs > end)) {
      const Raw* const own = row + first_ + start(0);
      LoadByElement([&](int i, auto& elements) {
        TREEFOLD_UNROLLED
        for (int k = 0; k < kLength; ++k) {
          if (k < left(i)) elements[k] = __ldg(own + i * step() + k);
        }
      });
      return;
    }

    const int own = start(0) * kBytes;
    const auto load = [&](int i) {
      const int offset = i * step() * kBytes;
      return offset < bytes - own ? LoadPack(aligned + own + offset) : Pack{};
    };
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) packs_[i] = load(i);
    if (!AnyInWarp(skip != 0)) return;

    const Pack beyond = load(kPacks);
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) {
      if (!reaches(i)) break;
      const Pack wrapped = i + 1 < kPacks ? packs_[(i + 1) % kPacks] : beyond;
      const Pack next = ShuffleFrom(Choose(lane() == 0, wrapped, packs_[i]),
                                    lane() + 1, lanes_);
      packs_[i] = Straddle<T>(packs_[i], next, skip);
    }
  }

  TREEFOLD_INLINE void Gather(const Raw* row, Indexer indexer) {
    LoadByElement([&](int i, auto& elements) {
      ForEachElement<kLength>(
          row, indexer, kInput, first_ + start(i), left(i),
          [&](int k, const Raw* element) { elements[k] = __ldg(element); });
    });
  }

  // To a contiguous row, of which it writes only the span's own elements; none
  // unless `wanted`.
  TREEFOLD_INLINE void Store(Raw* row, bool wanted) const {
    const auto address = reinterpret_cast<uintptr_t>(row + first_);
    const int skip = static_cast<int>(-address % kPackBytes);
    const bool realign = AnyInWarp(skip != 0);
    // An aligned pack begins with this many elements of the pack before it.
    const int lead = realign ? kLength - skip / kBytes : 0;
    Raw* const target = row + first_ + (start(0) - lead);
    const int room = wanted ? left(0) + lead : 0;
    TREEFOLD_UNROLLED
    for (int i = 0; i <= kPacks; ++i) {
      if (i * step() >= length_ + (realign ? kLength : 0)) break;
      Pack pack = packs_[i % kPacks];
      if (realign) {
        const Pack wrapped = packs_[(i + kPacks - 1) % kPacks];
        const Pack previous = ShuffleFrom(
            Choose(lane() == lanes_ - 1, wrapped, pack), lane() - 1, lanes_);
        pack = Straddle<T>(previous, pack, skip);
      }
      StorePack(target + i * step(), pack, i == 0 ? lead - start(0) : 0,
                room - i * step());
    }
  }

  TREEFOLD_INLINE void Scatter(Raw* row, Indexer indexer) const {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) {
      ForEachElement<kLength>(row, indexer, kFirstOutput, first_ + start(i),
                              left(i), [&](int k, Raw* element) {
                                __stwb(element, RawAt<Raw>(packs_[i], k));
                              });
    }
  }

 private:
  static constexpr int kBytes = sizeof(T);

  TREEFOLD_INLINE int lane() const { return LaneIndex() & (lanes_ - 1); }
  TREEFOLD_INLINE int step() const { return lanes_ * kLength; }

  // Packs nothing until all is asked for, so that no load waits for another.
  TREEFOLD_INLINE void LoadByElement(const auto& load_elements) {
    Raw elements[kPacks][kLength] = {};
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) load_elements(i, elements[i]);
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) packs_[i] = PackOf(elements[i]);
  }

  int lanes_;
  int64_t first_;
  int length_;
  Pack packs_[kPacks];
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_SPAN_H_

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_SPAN_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_SPAN_H_

#include <cstdint>

#include "kernels/cuda/memory/pack.h"
#include "kernels/cuda/memory/prefetch.h"
#include "kernels/cuda/memory/strided.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"
#include "kernels/plan/indexer.h"
#include "kernels/reduce/cuda/device/span_shape.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/tuned/realign.h"

namespace treefold::cuda {

// Moves a span of elements of type T between memory and registers.
//
// Packs are cut from the row's start, as the tree needs, wherever that is in
// memory. A misaligned row is still moved in aligned packs, and each lane makes
// its own from one of those and its neighbour's.
//
// A warp's lanes call each function together, on spans of one length; with
// kWholeWarp, on one span.
template <class T, int kPacks, bool kWholeWarp>
class Span : public SpanShape<kPackLength<T>, kPacks> {
  using Shape = SpanShape<kPackLength<T>, kPacks>;

 public:
  using Raw = RawOf<T>;
  static constexpr int kLength = kPackLength<T>;

  using Shape::lane;
  using Shape::left;
  using Shape::reaches;
  using Shape::Shape;
  using Shape::start;
  using Shape::step;

  TREEFOLD_INLINE const Pack& operator[](int i) const { return packs_[i]; }

  // From a contiguous row. Reads only addresses in [begin, end).
  TREEFOLD_INLINE void Load(const Raw* row, uintptr_t begin, uintptr_t end) {
    const auto address = reinterpret_cast<uintptr_t>(row + first_);
    const int skip = static_cast<int>(address % kPackBytes);
    const uintptr_t aligned = address - skip;
    const int bytes = length_ == 0 ? 0 : skip + length_ * kBytes;
    // Only a tensor's first and last packs can hang over its ends. They are
    // left out here, and then put together from elements.
    const int last = (bytes - 1) & -kPackBytes;
    const bool first_hangs = aligned < begin;
    const bool last_hangs = aligned + last + kPackBytes > end;
    const int own = start(0) * kBytes;
    const int wide = (last_hangs ? last : bytes) - own;
    const auto load = [&](int i) {
      const int offset = i * step() * kBytes;
      const bool hangs = i == 0 && own == 0 && first_hangs;
      return offset < wide && !hangs ? LoadPack(aligned + own + offset)
                                     : Pack{};
    };
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) packs_[i] = load(i);
    Pack beyond = load(kPacks);
    if (bytes > 0 && (first_hangs || last_hangs)) {
      if (own == 0) packs_[0] = LoadPackWithin<Raw>(aligned, begin, end);
      const Pack edge = LoadPackWithin<Raw>(aligned + last, begin, end);
      TREEFOLD_UNROLLED
      for (int i = 0; i < kPacks; ++i) {
        packs_[i] = Choose(start(i) * kBytes == last, edge, packs_[i]);
      }
      beyond = Choose(start(kPacks) * kBytes == last, edge, beyond);
    }
    if (!Any(skip != 0)) return;

    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) {
      if (!reaches(i)) break;
      const Pack later = i + 1 < kPacks ? packs_[(i + 1) % kPacks] : beyond;
      packs_[i] =
          StraddleNext<T, kWholeWarp>(packs_[i], later, skip, lane(), lanes_);
    }
  }

  // Asks for the span's length of memory from `distance` bytes further on,
  // which a later block will then find in L2.
  TREEFOLD_INLINE void PrefetchAhead(const Raw* row, int distance,
                                     uintptr_t end) const {
    const uintptr_t ahead =
        (reinterpret_cast<uintptr_t>(row + first_) + distance) &
        -uintptr_t{kPackBytes};
    const int bytes = length_ * kBytes & -kPackBytes;
    if (lane() == 0 && bytes > 0 && ahead + bytes <= end) {
      Prefetch(ahead, bytes);
    }
  }

  TREEFOLD_INLINE void Gather(const Raw* row, Indexer indexer) {
    const auto loader = [](Raw* elements) {
      return [elements](int k, const Raw* element) {
        elements[k] = __ldg(element);
      };
    };
    if (indexer.rank == 2) {
      static_assert(kPacks * kWarpLanes * kLength <= TwoAxisWalk<Raw>::kReach);
      const TwoAxisWalk<Raw> walk(row, indexer, first_);
      LoadByElement([&](int i, Raw* elements) {
        walk.template ForEach<kLength>(start(i), left(i), loader(elements));
      });
    } else {
      LoadByElement([&](int i, Raw* elements) {
        ForEachElement<kLength>(row, indexer, kInput, first_ + start(i),
                                left(i), loader(elements));
      });
    }
  }

  // Writes pack_at(i) for each pack to a contiguous row, and nothing outside
  // the span; nothing at all unless `wanted`.
  TREEFOLD_INLINE void Store(Raw* row, bool wanted, const auto& pack_at) const {
    const auto address = reinterpret_cast<uintptr_t>(row + first_);
    const int skip = static_cast<int>(-address % kPackBytes);
    const bool realign = Any(skip != 0);
    // An aligned pack begins with this many elements of the pack before it.
    const int borrowed = realign ? kLength - skip / kBytes : 0;
    Raw* const target = row + first_ + (start(0) - borrowed);
    const int room = wanted ? left(0) + borrowed : 0;
    Pack own = {};
    TREEFOLD_UNROLLED
    for (int i = 0; i <= kPacks; ++i) {
      if (i * step() >= length_ + (realign ? kLength : 0)) break;
      const Pack earlier = own;
      if (i < kPacks && reaches(i)) own = pack_at(i % kPacks);
      const Pack pack = realign ? StraddlePrevious<T, kWholeWarp>(
                                      earlier, own, skip, lane(), lanes_)
                                : own;
      StorePack(target + i * step(), pack, i == 0 ? borrowed - start(0) : 0,
                room - i * step());
    }
  }

  TREEFOLD_INLINE void Scatter(Raw* row, Indexer indexer,
                               const auto& pack_at) const {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) {
      if (!reaches(i)) break;
      const Pack pack = pack_at(i);
      ForEachElement<kLength>(
          row, indexer, kFirstOutput, first_ + start(i), left(i),
          [&](int k, Raw* element) { __stwb(element, RawAt<Raw>(pack, k)); });
    }
  }

 private:
  static constexpr int kBytes = sizeof(T);

  using Shape::first_;
  using Shape::lanes_;
  using Shape::length_;

  TREEFOLD_INLINE static bool Any(bool condition) {
    return kWholeWarp ? condition : AnyInWarp(condition);
  }

  // Issues every load before it assembles any pack, so that no load waits for
  // another.
  TREEFOLD_INLINE void LoadByElement(const auto& load_elements) {
    Raw elements[kPacks][kLength] = {};
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) load_elements(i, elements[i]);
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) packs_[i] = PackOf(elements[i]);
  }

  Pack packs_[kPacks];
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_SPAN_H_

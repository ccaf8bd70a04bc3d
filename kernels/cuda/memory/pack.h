// Sixteen bytes of elements in one thread's registers.

#ifndef TREEFOLD_KERNELS_CUDA_MEMORY_PACK_H_
#define TREEFOLD_KERNELS_CUDA_MEMORY_PACK_H_

#include <bit>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "kernels/cuda/hardware.h"
#include "kernels/cuda/memory/half_pair.h"
#include "kernels/inline.h"
#include "kernels/math/elements.h"

namespace treefold::cuda {

inline constexpr int kPackWords = kPackBytes / 4;

template <class T>
inline constexpr int kPackLength = kPackBytes / sizeof(T);

struct Pack {
  uint32_t words[kPackWords];
};

// An unsigned integer as wide as T, for code that only moves elements.
template <class T>
using RawOf =
    std::tuple_element_t<std::countr_zero(sizeof(T)),
                         std::tuple<uint8_t, uint16_t, uint32_t, uint64_t>>;

// Whether the kernel may also write what it loads. The read-only path is
// undefined on such memory.
enum class Memory : uint8_t { kReadOnly, kWritable };

template <Memory kMemory, class Raw>
TREEFOLD_INLINE Raw LoadRaw(const Raw* address) {
  if constexpr (kMemory == Memory::kReadOnly) {
    return __ldg(address);
  } else {
    return __ldca(address);
  }
}

// One element, whose address is a multiple of its size.
template <Memory kMemory = Memory::kReadOnly, class T>
TREEFOLD_INLINE T LoadElement(const T* address) {
  return std::bit_cast<T>(
      LoadRaw<kMemory>(reinterpret_cast<const RawOf<T>*>(address)));
}

template <class T>
TREEFOLD_INLINE void StoreElement(T* address, T element) {
  __stwb(reinterpret_cast<RawOf<T>*>(address),
         std::bit_cast<RawOf<T>>(element));
}

// `address` is a multiple of kPackBytes.
template <Memory kMemory = Memory::kReadOnly>
TREEFOLD_INLINE Pack LoadPack(uintptr_t address) {
  const uint4 wide = LoadRaw<kMemory>(reinterpret_cast<const uint4*>(address));
  return {{wide.x, wide.y, wide.z, wide.w}};
}

template <class Raw>
TREEFOLD_INLINE Raw RawAt(const Pack& pack, int i) {
  if constexpr (sizeof(Raw) < 4) {
    constexpr int kInWord = 4 / sizeof(Raw);
    return static_cast<Raw>(pack.words[i / kInWord] >>
                            (i % kInWord * (32 / kInWord)));
  } else if constexpr (sizeof(Raw) == 4) {
    return pack.words[i];
  } else {
    return pack.words[2 * i] | Raw{pack.words[2 * i + 1]} << 32;
  }
}

template <class Raw>
TREEFOLD_INLINE Pack PackOf(const Raw (&elements)[kPackLength<Raw>]) {
  Pack pack;
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPackWords; ++i) {
    if constexpr (sizeof(Raw) == 1) {
      pack.words[i] = elements[4 * i] | uint32_t{elements[4 * i + 1]} << 8 |
                      uint32_t{elements[4 * i + 2]} << 16 |
                      uint32_t{elements[4 * i + 3]} << 24;
    } else if constexpr (sizeof(Raw) == 2) {
      pack.words[i] = elements[2 * i] | uint32_t{elements[2 * i + 1]} << 16;
    } else if constexpr (sizeof(Raw) == 4) {
      pack.words[i] = elements[i];
    } else {
      pack.words[i] = static_cast<uint32_t>(elements[i / 2] >> (i % 2 * 32));
    }
  }
  return pack;
}

// LoadPack, with zeros for any elements outside the addresses [begin, end).
template <class Raw>
TREEFOLD_INLINE Pack LoadPackWithin(uintptr_t address, uintptr_t begin,
                                    uintptr_t end) {
  Raw elements[kPackLength<Raw>] = {};
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPackLength<Raw>; ++i) {
    const uintptr_t element = address + i * sizeof(Raw);
    if (begin <= element && element < end) {
      elements[i] = __ldg(reinterpret_cast<const Raw*>(element));
    }
  }
  return PackOf(elements);
}

// Stores those of the pack's elements that are in [begin, end). `target` is a
// multiple of kPackBytes.
template <class Raw>
TREEFOLD_INLINE void StorePack(Raw* target, const Pack& pack, int begin,
                               int end) {
  if (begin <= 0 && end >= kPackLength<Raw>) {
    const auto& [x, y, z, w] = pack.words;
    __stwb(reinterpret_cast<uint4*>(target), uint4{x, y, z, w});
  } else if (end > 0) {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPackLength<Raw>; ++i) {
      if (begin <= i && i < end) __stwb(target + i, RawAt<Raw>(pack, i));
    }
  }
}

template <class T>
TREEFOLD_INLINE AccumulatorOf<T> WidenAt(const Pack& pack, int i) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    // One instruction, where extracting and then widening takes two.
    const uint32_t word = pack.words[i / 2];
    return std::bit_cast<float>(i % 2 == 0 ? word << 16 : word & 0xffff0000U);
  } else {
    return Widen(std::bit_cast<T>(RawAt<RawOf<T>>(pack, i)));
  }
}

// The pack of value_at(0), value_at(1), ..., each as Narrow would leave it.
template <class T>
TREEFOLD_INLINE Pack NarrowToPack(auto value_at) {
  if constexpr (sizeof(T) == 2) {
    Pack pack;
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPackWords; ++i) {
      pack.words[i] = HalfPair<T>(value_at(2 * i), value_at(2 * i + 1)).bits;
    }
    return pack;
  } else {
    RawOf<T> elements[kPackLength<T>];
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPackLength<T>; ++i) {
      elements[i] = std::bit_cast<RawOf<T>>(Narrow<T>(value_at(i)));
    }
    return PackOf(elements);
  }
}

// By value: choosing between references would move both packs to memory.
TREEFOLD_INLINE Pack Choose(bool condition, Pack yes, Pack no) {
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPackWords; ++i) {
    no.words[i] = Select(condition, yes.words[i], no.words[i]);
  }
  return no;
}

// The pack that begins `skip` bytes into `low` and runs on into `high`. `skip`
// is a multiple of sizeof(T) under kPackBytes. Registers cannot be indexed, so
// this shifts by 8, by 4 and then by fewer bytes.
template <class T>
TREEFOLD_INLINE Pack Straddle(const Pack& low, const Pack& high, int skip) {
  uint32_t words[2 * kPackWords];
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPackWords; ++i) {
    words[i] = low.words[i];
    words[kPackWords + i] = high.words[i];
  }
  TREEFOLD_UNROLLED
  for (int step = 2; step >= (sizeof(T) == 8 ? 2 : 1); --step) {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPackWords + step; ++i) {
      words[i] = (skip & (4 * step)) != 0 ? words[i + step] : words[i];
    }
  }
  Pack pack;
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPackWords; ++i) {
    pack.words[i] = sizeof(T) < 4
                        ? __funnelshift_r(words[i], words[i + 1], 8 * skip)
                        : words[i];
  }
  return pack;
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_MEMORY_PACK_H_

#ifndef TREEFOLD_BACKEND_GOLDEN_SPLIT_MIX_H_
#define TREEFOLD_BACKEND_GOLDEN_SPLIT_MIX_H_

#include <cstdint>

namespace treefold::golden {

constexpr uint64_t Mix(uint64_t z) {
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

// Number `i` of SplitMix64's sequence.
constexpr uint64_t Draw(uint64_t i, uint64_t seed = 0) {
  return Mix(seed + (i + 1) * 0x9e3779b97f4a7c15);
}

}  // namespace treefold::golden

#endif  // TREEFOLD_BACKEND_GOLDEN_SPLIT_MIX_H_

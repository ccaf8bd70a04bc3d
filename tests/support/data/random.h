#ifndef TREEFOLD_TESTS_SUPPORT_DATA_RANDOM_H_
#define TREEFOLD_TESTS_SUPPORT_DATA_RANDOM_H_

#include <cstdint>
#include <iterator>
#include <utility>

#include "backend/golden/split_mix.h"

namespace treefold::test {

// SplitMix64. Unlike <random>'s distributions, it is the same everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}

  static uint64_t Mix(uint64_t z) { return golden::Mix(z); }

  uint64_t Bits() { return golden::Draw(draws_++, seed_); }

  // In [0, bound), for a bound up to 2^32.
  int64_t Below(int64_t bound) {
    return static_cast<int64_t>((Bits() >> 32) * bound >> 32);
  }

  // Both ends included.
  int Between(int first, int last) {
    return first + static_cast<int>(Below(last - first + 1));
  }

  bool OneIn(int64_t count) { return Below(count) == 0; }

  // In [-1, 1).
  double Signed() {
    return static_cast<double>(static_cast<int64_t>(Bits()) >> 10) * 0x1p-53;
  }

  template <class T>
  T Pick(std::initializer_list<T> choices) {
    return std::data(choices)[Below(std::ssize(choices))];
  }

  const auto& Among(const auto& choices) {
    return choices[Below(std::ssize(choices))];
  }

  void Shuffle(auto& items) {
    for (int64_t i = std::ssize(items); i > 1; --i) {
      std::swap(items[i - 1], items[Below(i)]);
    }
  }

 private:
  uint64_t seed_;
  uint64_t draws_ = 0;
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DATA_RANDOM_H_

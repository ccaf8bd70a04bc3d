#ifndef TREEFOLD_TESTS_SUPPORT_RANDOM_H_
#define TREEFOLD_TESTS_SUPPORT_RANDOM_H_

#include <cstdint>
#include <iterator>
#include <utility>

namespace treefold::test {

// SplitMix64. Unlike <random>'s distributions, it is the same everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  static uint64_t Mix(uint64_t z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }

  uint64_t Bits() { return Mix(state_ += 0x9e3779b97f4a7c15); }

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
  uint64_t state_;
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_RANDOM_H_

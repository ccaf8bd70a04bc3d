#ifndef TREEFOLD_TESTS_FUZZ_CHOICES_H_
#define TREEFOLD_TESTS_FUZZ_CHOICES_H_

#include <fuzzer/FuzzedDataProvider.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string_view>

namespace treefold::fuzz {

// Turns the fuzzer's bytes into the decisions that make a call, and remembers
// what they imply. Zeros, or no bytes, make a valid one.
class Choices {
 public:
  Choices(const uint8_t* data, size_t size) : bytes_(data, size) {}

  int Between(int first, int last) {
    return bytes_.ConsumeIntegralInRange(first, last);
  }

  // By a middle value, since libFuzzer inserts runs of the highest and lowest.
  bool OneIn(int count) { return Between(0, count - 1) == count / 2; }

  template <class T>
  T Pick(std::initializer_list<T> values) {
    return Among(values);
  }

  template <class Values>
  const Values::value_type& Among(const Values& values) {
    return std::data(
        values)[Between(0, static_cast<int>(std::size(values)) - 1)];
  }

  // Next to a power of two, of either sign.
  template <class T = int64_t>
  T Edge() {
    uint64_t bits = uint64_t{1} << Between(0, 8 * sizeof(T) - 1);
    bits += Between(-1, 1);
    return static_cast<T>(OneIn(4) ? -bits : bits);
  }

  // Whether to do something unusual, after which the call may be invalid.
  bool Spoils() {
    const bool spoils = OneIn(128);
    is_spoiled_ |= spoils;
    return spoils;
  }

  // Whether to make the call invalid, in the way that `fault` describes.
  bool Breaks(std::string_view fault) {
    const bool breaks = Spoils();
    if (breaks) NoteFault(fault);
    return breaks;
  }

  void NoteFault(std::string_view fault) { fault_ = fault; }
  void NoteTooLarge() { is_too_large_ = true; }

  bool is_spoiled() const { return is_spoiled_; }

  // If it is not empty, the call must be refused.
  std::string_view fault() const { return fault_; }

  // Such a call lacks the memory that it describes, or would take too long.
  bool is_too_large() const { return is_too_large_; }

 private:
  FuzzedDataProvider bytes_;
  bool is_spoiled_ = false;
  bool is_too_large_ = false;
  std::string_view fault_;
};

}  // namespace treefold::fuzz

#endif  // TREEFOLD_TESTS_FUZZ_CHOICES_H_

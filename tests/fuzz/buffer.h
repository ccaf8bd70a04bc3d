#ifndef TREEFOLD_TESTS_FUZZ_BUFFER_H_
#define TREEFOLD_TESTS_FUZZ_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "tests/fuzz/choices.h"

namespace treefold::fuzz {

// Memory for kernels, which are not instrumented here. One end touches a page
// that faults, and the other a margin whose bytes are watched.
class Buffer {
 public:
  enum class Fill : uint8_t { kNoise, kZeros };

  static constexpr size_t kMaxBytes = 4 << 20;

  // `bytes` is at most kMaxBytes. If it is a multiple of 8, so is the address.
  Buffer(size_t bytes, Fill fill, Choices& choices);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::span<std::byte> bytes() const { return bytes_; }

  // Puts back the bytes that it began with.
  void Reset() const;

  bool IsUntouched() const;
  bool MarginIsUntouched() const;

 private:
  std::span<std::byte> whole_;
  std::span<std::byte> bytes_;
  std::span<std::byte> margin_;
  const std::byte* original_;
};

}  // namespace treefold::fuzz

#endif  // TREEFOLD_TESTS_FUZZ_BUFFER_H_

#ifndef TREEFOLD_KERNELS_FLOAT_MODE_H_
#define TREEFOLD_KERNELS_FLOAT_MODE_H_

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace treefold {

// While one lives, this thread keeps subnormals, rounds to nearest and traps on
// nothing. Then the host's mode is back. <cfenv> knows nothing of flushing.
class ScopedIeeeMode {
 public:
  ScopedIeeeMode() : host_(Read()) {
    if ((host_ & ~kFlags) != kIeee) Write(kIeee);
  }
  ~ScopedIeeeMode() {
    if (Read() != host_) Write(host_);
  }

  ScopedIeeeMode(const ScopedIeeeMode&) = delete;
  ScopedIeeeMode& operator=(const ScopedIeeeMode&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint32_t kIeee = _MM_MASK_MASK;
  static constexpr uint32_t kFlags = _MM_EXCEPT_MASK;
  static uint32_t Read() { return _mm_getcsr(); }
  static void Write(uint32_t mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
  static constexpr uint32_t kIeee = 0;
  static constexpr uint32_t kFlags = 0;  // They are in another register.
  static uint32_t Read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return static_cast<uint32_t>(mode);
  }
  static void Write(uint64_t mode) {
    asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
  }
#else
#error "treefold cannot set this architecture's floating-point mode"
#endif

  uint32_t host_;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_FLOAT_MODE_H_

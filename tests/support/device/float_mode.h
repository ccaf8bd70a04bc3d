#ifndef TREEFOLD_TESTS_SUPPORT_DEVICE_FLOAT_MODE_H_
#define TREEFOLD_TESTS_SUPPORT_DEVICE_FLOAT_MODE_H_

#include <fpu_control.h>

#include <cfenv>
#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace treefold::test {

// While it lives, and if `odd`, this thread flushes subnormals, as XLA's do,
// and rounds upward.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(bool odd) {
    std::fegetenv(&saved_);
    if (odd) {
      std::fesetround(FE_UPWARD);
      SetControl(Control() | kFlushBits);
    }
    control_ = Control();
  }

  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode() { std::fesetenv(&saved_); }

  bool IsAsSet() const { return Control() == control_; }

 private:
#ifdef __x86_64__
  static constexpr uint32_t kFlushBits = 0x8040;  // FTZ and DAZ.
  static uint32_t Control() { return _mm_getcsr() & ~_MM_EXCEPT_MASK; }
  static void SetControl(uint32_t control) { _mm_setcsr(control); }
#else
  static constexpr uint32_t kFlushBits = 1 << 24;  // AArch64's FZ.
  static uint32_t Control() {
    fpu_control_t control;
    _FPU_GETCW(control);
    return control;
  }
  static void SetControl(fpu_control_t control) { _FPU_SETCW(control); }
#endif

  std::fenv_t saved_{};
  uint32_t control_ = 0;
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DEVICE_FLOAT_MODE_H_

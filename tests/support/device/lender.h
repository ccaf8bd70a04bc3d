#ifndef TREEFOLD_TESTS_SUPPORT_DEVICE_LENDER_H_
#define TREEFOLD_TESTS_SUPPORT_DEVICE_LENDER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "absl/status/status.h"
#include "backend/api/treefold.h"
#include "tests/support/data/call.h"
#include "tests/support/device/backend.h"

namespace treefold::test {

using DeviceMemory = std::unique_ptr<
    std::byte, std::integral_constant<void (*)(std::byte*), backend::Free>>;

// Memory on the device under test, full of poison.
DeviceMemory Poisoned(size_t bytes, Guard guard);

// Lends one call its threads, stream and scratch, and watches how it uses them.
class Lender {
 public:
  explicit Lender(const Call& call) : call_(call) {}

  // Fails if the call does, or breaks a promise about resources. The lender
  // must outlive the work that is enqueued.
  absl::Status Run(const treefold_call& call);

 private:
  static void* GetScratch(void* context, size_t bytes);
  static void ParallelFor(void* context, int64_t num_tasks,
                          void (*task)(void*, int64_t), void* argument);

  // Runs `body` in the call's floating-point mode.
  void InFloatMode(auto body);

  const Call& call_;
  DeviceMemory scratch_;
  size_t scratch_bytes_ = 0;
  int scratch_requests_ = 0;
  std::atomic<bool> changed_float_mode_ = false;
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DEVICE_LENDER_H_

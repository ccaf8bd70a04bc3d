#include "tests/backend/failing_allocation.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace treefold::test {
namespace {

constexpr int64_t kUnlimited = INT64_MAX;

// Negative once one has failed.
thread_local int64_t allocations_left = kUnlimited;

}  // namespace

FailingAllocation::FailingAllocation(int successes) {
  allocations_left = successes;
}

bool FailingAllocation::End() {
  return std::exchange(allocations_left, kUnlimited) < 0;
}

}  // namespace treefold::test

// A sanitizer has its own of every form, so none can be left to call another.

void* operator new(size_t bytes) {
  void* memory =
      --treefold::test::allocations_left < 0 ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void* operator new[](size_t bytes) { return operator new(bytes); }

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }

void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

void operator delete[](void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

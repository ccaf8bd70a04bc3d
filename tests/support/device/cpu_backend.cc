#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "absl/log/check.h"
#include "backend/api/treefold.h"
#include "tests/support/device/backend.h"

namespace treefold::test::backend {
namespace {

// Arenas are reused, since fresh pages would cost more than most tests do.
constexpr size_t kArenaBytes = size_t{1} << 30;
constexpr size_t kGuardBytes = size_t{1} << 20;

struct Arena {
  std::byte* begin;
  std::byte* lent;  // Null if it is free.
};

std::vector<Arena> arenas;

Arena& FreeArena() {
  const auto found = std::ranges::find(arenas, nullptr, &Arena::lent);
  if (found != arenas.end()) return *found;
  void* mapping = mmap(nullptr, kArenaBytes + 2 * kGuardBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  PCHECK(mapping != MAP_FAILED);
  std::byte* begin = static_cast<std::byte*>(mapping) + kGuardBytes;
  PCHECK(mprotect(begin, kArenaBytes, PROT_READ | PROT_WRITE) == 0);
  return arenas.emplace_back(Arena{begin, nullptr});
}

}  // namespace

DLDevice Device() { return {kDLCPU, 0}; }

std::vector<std::string> Targets() {
  if (const char* only = std::getenv("TREEFOLD_CPU_TARGET")) return {only};
  std::vector<std::string> targets;
  for (int i = 0; treefold_cpu_target(i) != nullptr; ++i) {
    targets.emplace_back(treefold_cpu_target(i));
  }
  return targets;
}

void UseTarget(const std::string& target) {
  CHECK(treefold_set_cpu_target(target.c_str()) == TREEFOLD_OK)
      << treefold_last_error();
}

std::byte* Allocate(size_t bytes, bool guard_the_start) {
  CHECK(bytes <= kArenaBytes);
  Arena& arena = FreeArena();
  arena.lent = arena.begin + (guard_the_start ? 0 : kArenaBytes - bytes);
  return arena.lent;
}

void Free(std::byte* memory) {
  std::ranges::find(arenas, memory, &Arena::lent)->lent = nullptr;
}

void Upload(std::byte* device, const std::byte* host, size_t bytes) {
  std::copy_n(host, bytes, device);
}

void Download(std::byte* host, const std::byte* device, size_t bytes) {
  std::copy_n(device, bytes, host);
}

void* Stream() { return nullptr; }

}  // namespace treefold::test::backend

// Runs a grid on the CPU, with a fiber for each CUDA thread. Lanes, warps,
// blocks and clusters take turns in shuffled order, and each runs as far ahead
// as the barriers allow, so a missing one reads shared memory before it is
// written.

#ifndef TREEFOLD_TESTS_CUDA_EMULATOR_SCHEDULER_H_
#define TREEFOLD_TESTS_CUDA_EMULATOR_SCHEDULER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "cuda_runtime_api.h"

namespace treefold::emulator {

struct Grid {
  unsigned blocks;
  unsigned block_threads;
  unsigned cluster_blocks;
  size_t shared_bytes;
};

inline constexpr size_t kMaxSharedBytes = size_t{48} * 1024;

// Returns the first fault, or nothing: an exception from a thread, threads that
// wait in different ways, or a write past the block's shared memory.
std::string RunGrid(const Grid& grid, void (*kernel)(const void*),
                    const void* parameter);

// For showing that a missing barrier is caught: threads run past this kind.
enum class Barrier : uint8_t { kBlock, kCluster, kClusterStart };
inline std::optional<Barrier> missing_barrier;

// The rest is for the thread that is running.

struct Position {
  dim3 thread;
  dim3 block;
  dim3 block_size;
};
extern Position position;

// Each lane posts a word, and sees those of all.
std::span<const uint32_t, 32> ExchangeInWarp(uint32_t word);

// Returns whether any thread's vote is true.
bool MeetInBlock(bool vote);

void MeetInCluster(Barrier barrier);

// Where `address`, in this block's shared memory, is in that of block `rank`.
void* PeerAddress(void* address, unsigned rank);

}  // namespace treefold::emulator

#endif  // TREEFOLD_TESTS_CUDA_EMULATOR_SCHEDULER_H_

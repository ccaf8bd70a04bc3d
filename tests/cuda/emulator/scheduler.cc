#include "tests/cuda/emulator/scheduler.h"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

namespace treefold::cuda {
// What the kernels declare as `extern __shared__`. It holds the running
// block's.
alignas(16) std::byte shared_memory[emulator::kMaxSharedBytes];
}  // namespace treefold::cuda

namespace treefold::emulator {

Position position;

namespace {

using boost::context::fiber;
using cuda::shared_memory;

constexpr unsigned kLanes = 32;
constexpr unsigned kMaxClusterThreads = 16 * 1024;
// Not a power of two, or the tops of all stacks would share a few cache sets.
constexpr size_t kStackBytes = 32 * 1024 + 320;
// As any accumulator, a NaN that spreads to the result.
constexpr std::byte kPoison{0xff};
constexpr size_t kCanaryBytes = 1024;

enum class Wait : uint8_t { kWarp, kBlock, kCluster, kDone };

// What is posted at one meeting is read while the next fills up.
template <class Value>
struct Mailbox {
  Value filling{};
  Value delivered{};

  void Deliver() { delivered = std::exchange(filling, {}); }
};

struct Thread {
  fiber suspended;  // The thread itself or, while that runs, the scheduler.
  Wait wait;
};

struct Warp {
  std::array<Thread, kLanes> lanes;
  Mailbox<std::array<uint32_t, kLanes>> words;
};

struct Block {
  std::vector<Warp> warps;
  std::vector<std::byte> shared;
  Mailbox<bool> votes;
  bool started = false;
};

// A fixed part of one reservation, which spares each fiber an mmap.
struct Stack {
  unsigned number;

  boost::context::stack_context allocate() const {
    static auto* const memory = new std::byte[kMaxClusterThreads * kStackBytes];
    return {.size = kStackBytes, .sp = memory + (number + 1) * kStackBytes};
  }
  void deallocate(boost::context::stack_context& /*stack*/) const {}
};

std::vector<unsigned> Shuffled(size_t count) {
  static std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  return order;
}

// Runs the members in turn until they stop for more than a `meeting`.
Wait RunTogether(size_t members, Wait meeting, const char* disagreement,
                 const auto& run_member, const auto& meet) {
  const std::vector<unsigned> order = Shuffled(members);
  while (true) {
    std::optional<Wait> agreed;
    for (const unsigned member : order) {
      const Wait wait = run_member(member);
      if (agreed.value_or(wait) != wait) throw std::runtime_error(disagreement);
      agreed = wait;
    }
    if (agreed != meeting) return agreed.value_or(Wait::kDone);
    meet();
  }
}

class Cluster {
 public:
  Cluster(const Grid& grid, unsigned first_block, const auto& body)
      : first_block_(first_block), blocks_(grid.cluster_blocks) {
    unsigned stacks = 0;
    for (Block& block : blocks_) {
      block.shared.resize(grid.shared_bytes + kCanaryBytes, kPoison);
      block.warps.resize(grid.block_threads / kLanes);
      for (Warp& warp : block.warps) {
        for (Thread& thread : warp.lanes) Spawn(thread, Stack{stacks++}, body);
      }
    }
  }

  void Run() {
    RunTogether(
        blocks_.size(), Wait::kCluster, "a block missed a cluster's barrier",
        [&](unsigned rank) { return RunBlock(rank); }, [] {});
  }

  void Suspend(Wait wait) {
    Thread& thread = *thread_;
    thread.wait = wait;
    thread.suspended = std::move(thread.suspended).resume();
  }

  Block& block() { return *block_; }
  Block& block(unsigned rank) { return blocks_.at(rank); }
  Warp& warp() { return *warp_; }

 private:
  void Spawn(Thread& thread, Stack stack, const auto& body) {
    thread.suspended =
        fiber(std::allocator_arg, stack, [&, this](fiber&& scheduler) {
          thread.suspended = std::move(scheduler);
          try {
            body();
          } catch (const std::exception& error) {
            fault_ = error.what();
          }
          thread.wait = Wait::kDone;
          return std::move(thread.suspended);
        });
  }

  Wait RunBlock(unsigned rank) {
    block_ = &blocks_[rank];
    block_->started = true;
    position.block.x = first_block_ + rank;
    std::vector<std::byte>& shared = block_->shared;
    std::ranges::copy(shared, shared_memory);
    const Wait wait = RunTogether(
        block_->warps.size(), Wait::kBlock, "a warp missed a block's barrier",
        [&](unsigned warp) { return RunWarp(warp); },
        [&] { block_->votes.Deliver(); });
    std::copy_n(shared_memory, shared.size(), shared.begin());
    if (std::count(shared.end() - kCanaryBytes, shared.end(), kPoison) !=
        kCanaryBytes) {
      throw std::runtime_error("a write past the end of shared memory");
    }
    return wait;
  }

  Wait RunWarp(unsigned warp) {
    warp_ = &block_->warps[warp];
    return RunTogether(
        kLanes, Wait::kWarp, "a lane missed its warp's shuffle or barrier",
        [&](unsigned lane) {
          position.thread.x = warp * kLanes + lane;
          thread_ = &warp_->lanes[lane];
          fiber paused = std::move(thread_->suspended).resume();
          thread_->suspended = std::move(paused);
          if (!fault_.empty()) throw std::runtime_error(fault_);
          return thread_->wait;
        },
        [&] { warp_->words.Deliver(); });
  }

  unsigned first_block_;
  std::string fault_;
  std::vector<Block> blocks_;
  Block* block_ = nullptr;
  Warp* warp_ = nullptr;
  Thread* thread_ = nullptr;
};

Cluster* running;

}  // namespace

std::string RunGrid(const Grid& grid, void (*kernel)(const void*),
                    const void* parameter) {
  position.block_size.x = grid.block_threads;
  const auto body = [&] { kernel(parameter); };
  try {
    for (const unsigned number : Shuffled(grid.blocks / grid.cluster_blocks)) {
      Cluster cluster(grid, number * grid.cluster_blocks, body);
      running = &cluster;
      cluster.Run();
    }
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return {};
}

std::span<const uint32_t, 32> ExchangeInWarp(uint32_t word) {
  running->warp().words.filling[position.thread.x % kLanes] = word;
  running->Suspend(Wait::kWarp);
  return running->warp().words.delivered;
}

bool MeetInBlock(bool vote) {
  if (missing_barrier == Barrier::kBlock) return vote;
  running->block().votes.filling |= vote;
  running->Suspend(Wait::kBlock);
  return running->block().votes.delivered;
}

void MeetInCluster(Barrier barrier) {
  if (missing_barrier != barrier) running->Suspend(Wait::kCluster);
}

void* PeerAddress(void* address, unsigned rank) {
  Block& peer = running->block(rank);
  if (&peer == &running->block()) return address;
  if (!peer.started) {
    throw std::runtime_error("shared memory of a block that has not started");
  }
  return &peer.shared.at(static_cast<std::byte*>(address) - shared_memory);
}

}  // namespace treefold::emulator

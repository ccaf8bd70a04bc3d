// What nvcc gives every .cu file, so that a host compiler takes kernel source
// as it is. Include this first.

#ifndef TREEFOLD_TESTS_CUDA_EMULATOR_BUILTINS_H_
#define TREEFOLD_TESTS_CUDA_EMULATOR_BUILTINS_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "tests/cuda/emulator/memory.h"
#include "tests/cuda/emulator/scheduler.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

#define __global__
#define __shared__
#define __launch_bounds__(...)
// As a reference, any kernel's one parameter is passed as a pointer.
#define __grid_constant__ &

struct alignas(16) uint4 {
  uint32_t x, y, z, w;
};

inline const dim3& threadIdx = treefold::emulator::position.thread;
inline const dim3& blockIdx = treefold::emulator::position.block;
inline const dim3& blockDim = treefold::emulator::position.block_size;

template <class T>
T __ldg(const T* address) {
  treefold::emulator::CheckAccess(address, sizeof(T));
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <class T>
T __ldca(const T* address) {
  return __ldg(address);
}

template <class T>
void __stwb(T* address, T value) {
  treefold::emulator::CheckAccess(address, sizeof(T));
  std::memcpy(address, &value, sizeof(T));
}

inline int __clz(int x) { return std::countl_zero(static_cast<uint32_t>(x)); }

inline uint32_t __umulhi(uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
}

inline uint64_t __umul64hi(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>(__uint128_t{a} * b >> 64);
}

inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> (shift % 32));
}

// The kernels pass only full masks, and the scheduler holds them to that.
inline uint32_t __shfl_sync(unsigned /*mask*/, uint32_t word, int source,
                            int width) {
  const unsigned group = threadIdx.x % 32 & -width;
  return treefold::emulator::ExchangeInWarp(
      word)[group + (source & (width - 1))];
}

inline uint32_t __shfl_xor_sync(unsigned mask, uint32_t word, int distance) {
  return __shfl_sync(mask, word, static_cast<int>(threadIdx.x) ^ distance, 32);
}

inline int __any_sync(unsigned /*mask*/, int vote) {
  const auto votes = treefold::emulator::ExchangeInWarp(vote);
  return std::ranges::count(votes, 0U) < 32 ? 1 : 0;
}

inline void __syncthreads() { treefold::emulator::MeetInBlock(false); }

inline int __syncthreads_or(int vote) {
  return treefold::emulator::MeetInBlock(vote != 0) ? 1 : 0;
}

// Waiting at the arrival is one of the schedules that a GPU may choose.
inline void __cluster_barrier_arrive() {
  treefold::emulator::MeetInCluster(treefold::emulator::Barrier::kCluster);
}
inline void __cluster_barrier_arrive_relaxed() {
  treefold::emulator::MeetInCluster(treefold::emulator::Barrier::kClusterStart);
}
inline void __cluster_barrier_wait() {}

inline void* __cluster_map_shared_rank(void* address, unsigned rank) {
  return treefold::emulator::PeerAddress(address, rank);
}

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#endif  // TREEFOLD_TESTS_CUDA_EMULATOR_BUILTINS_H_

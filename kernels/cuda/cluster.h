// How the blocks of a cluster wait for each other and trade words. Needs sm_90.

#ifndef TREEFOLD_KERNELS_CUDA_CLUSTER_H_
#define TREEFOLD_KERNELS_CUDA_CLUSTER_H_

#include <cstdint>

#include "kernels/cuda/hardware.h"
#include "kernels/inline.h"

namespace treefold::cuda {

// An mbarrier in one block's shared memory, which counts the bytes that the
// cluster's blocks send there. It is used once. Unlike the cluster's barrier,
// it needs no GPU-wide fence.
class Inbox {
 public:
  // Called by one thread, before the cluster's barrier.
  TREEFOLD_INLINE void Open() {
#ifdef TREEFOLD_HOPPER_PTX
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(Address(this))
                 : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
#endif
  }

  // Writes to the same place as `slot` in block `rank`, and counts it there.
  TREEFOLD_INLINE void Send([[maybe_unused]] unsigned rank,
                            [[maybe_unused]] uint32_t* slot,
                            [[maybe_unused]] uint32_t word) {
#ifdef TREEFOLD_HOPPER_PTX
    asm volatile(
        "{.reg .b32 slot, inbox;"
        "mapa.shared::cluster.u32 slot, %0, %2;"
        "mapa.shared::cluster.u32 inbox, %1, %2;"
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [slot], %3, "
        "[inbox];}" ::"r"(Address(slot)),
        "r"(Address(this)), "r"(rank), "r"(word)
        : "memory");
#elif !defined(__CUDACC__)
    *static_cast<uint32_t*>(__cluster_map_shared_rank(slot, rank)) = word;
#endif
  }

  // Waits until `bytes` have arrived. Called by every thread of the block.
  TREEFOLD_INLINE void Await([[maybe_unused]] int bytes) {
#ifdef TREEFOLD_HOPPER_PTX
    if (threadIdx.x == 0) {
      asm volatile(
          "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(
              Address(this)),
          "r"(bytes)
          : "memory");
    }
    asm volatile(
        "{.reg .pred done;"
        // At the default scope it would not acquire what other blocks wrote.
        "again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, "
        "[%0], 0;"
        "@!done bra again;}" ::"r"(Address(this))
        : "memory");
#elif !defined(__CUDACC__)
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
#endif
  }

 private:
#ifdef TREEFOLD_HOPPER_PTX
  TREEFOLD_INLINE static uint32_t Address(const void* shared) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
  }
#endif

  [[maybe_unused]] uint64_t barrier_;
};

// The two halves of a barrier among all of a cluster's threads. It orders no
// memory.
TREEFOLD_INLINE void ArriveInCluster() {
#if defined(TREEFOLD_HOPPER_PTX) || !defined(__CUDACC__)
  __cluster_barrier_arrive_relaxed();
#endif
}

TREEFOLD_INLINE void AwaitCluster() {
#if defined(TREEFOLD_HOPPER_PTX) || !defined(__CUDACC__)
  __cluster_barrier_wait();
#endif
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_CLUSTER_H_

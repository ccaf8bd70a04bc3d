#ifndef TREEFOLD_KERNELS_RESOURCES_H_
#define TREEFOLD_KERNELS_RESOURCES_H_

#include <cstdint>

namespace treefold {

// The caller's threads.
struct Workers {
  using Task = void (*)(void* argument, int64_t index);

  // Runs task(argument, i) for each i in [0, num_tasks) and waits for them.
  // They may run on any threads, or one after another, so none may wait for
  // another.
  void (*parallel_for)(void* pool, int64_t num_tasks, Task task,
                       void* argument);
  void* pool;
  int count;  // At least 1.
};

// What the caller lends a kernel, beside scratch.
struct Resources {
  Workers workers;   // CPU.
  int device_index;  // CUDA.
  void* stream;      // CUDA.
};

// Scratch begins on a multiple of this many bytes.
inline constexpr int kScratchAlignment = 64;

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_RESOURCES_H_

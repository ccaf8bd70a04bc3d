// The threads for callers that bring none.

#ifndef TREEFOLD_BACKEND_RUNTIME_THREAD_POOL_H_
#define TREEFOLD_BACKEND_RUNTIME_THREAD_POOL_H_

#include "absl/status/status.h"
#include "kernels/resources.h"

namespace treefold {

// No thread starts until a kernel first asks for more than one. A child of
// fork() starts its own. While one caller has the pool, others work alone.
Workers DefaultWorkers();

// The caller's thread included. At first, the CPUs in the affinity mask.
int NumThreads();
absl::Status SetNumThreads(int count);

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_RUNTIME_THREAD_POOL_H_

#ifndef TREEFOLD_BACKEND_GOLDEN_RUNNER_H_
#define TREEFOLD_BACKEND_GOLDEN_RUNNER_H_

#include <cstdint>

#include "backend/golden/device.h"
#include "backend/golden/vectors.h"

namespace treefold::golden {

// The digest of what the C ABI returns for a vector's inputs, which should be
// the vector's own. Throws std::runtime_error if a call fails.
uint64_t DigestOn(const Device& device, const Vector& vector);

}  // namespace treefold::golden

#endif  // TREEFOLD_BACKEND_GOLDEN_RUNNER_H_

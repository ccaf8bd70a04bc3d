// The GPUs of this machine. A build links gpus.cc, or else no_gpus.cc.

#ifndef TREEFOLD_BACKEND_GOLDEN_GPUS_H_
#define TREEFOLD_BACKEND_GOLDEN_GPUS_H_

#include <memory>
#include <string>
#include <vector>

#include "backend/golden/device.h"

namespace treefold::golden {

// By ordinal. Empty if there is no driver or no GPU, or the build is for the
// CPU alone. Throws if a driver is there and fails, as one that is too old
// does.
std::vector<std::string> GpuNames();

// It is usable until the next one is opened.
std::unique_ptr<Device> OpenGpu(int ordinal);

}  // namespace treefold::golden

#endif  // TREEFOLD_BACKEND_GOLDEN_GPUS_H_

#include <stdexcept>

#include "backend/golden/gpus.h"

namespace treefold::golden {

std::vector<std::string> GpuNames() { return {}; }

std::unique_ptr<Device> OpenGpu(int /*ordinal*/) {
  throw std::runtime_error("this build has no CUDA kernels");
}

}  // namespace treefold::golden

// A driver with one GPU that runs nothing. STAND_IN_VERSION and STAND_IN_GPU
// say what it reports, such as 12040 and 75. It has no function that creates a
// context, and names each call of cuInit on stderr.

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr int kSuccess = 0;
constexpr int kInvalidDevice = 101;
constexpr int kInvalidContext = 201;
constexpr int kComputeCapabilityMajor = 75;

int Setting(const char* name) { return std::stoi(std::getenv(name)); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names.
#pragma GCC visibility push(default)
extern "C" {

int cuDriverGetVersion(int* version) {
  *version = Setting("STAND_IN_VERSION");
  return kSuccess;
}

int cuGetErrorString(int error, const char** text) {
  *text = error == kInvalidDevice ? "invalid device ordinal" : nullptr;
  return kSuccess;
}

int cuInit(unsigned /*flags*/) {
  std::fputs("cuInit\n", stderr);
  return kSuccess;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return ordinal == 0 ? kSuccess : kInvalidDevice;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const int gpu = Setting("STAND_IN_GPU");
  *value = attribute == kComputeCapabilityMajor ? gpu / 10 : gpu % 10;
  return kSuccess;
}

int cuCtxGetCurrent(void** context) {
  *context = nullptr;
  return kSuccess;
}

int cuCtxSetCurrent(void* /*context*/) { return kSuccess; }

int cuCtxGetDevice(int* /*device*/) { return kInvalidContext; }

int cuStreamGetCtx(void* /*stream*/, void** /*context*/) {
  return kInvalidContext;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

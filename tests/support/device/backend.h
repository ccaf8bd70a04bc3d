// The device that the conformance suite runs on. A test binary links one
// definition of these: cpu_backend.cc or cuda_backend.cc. They abort or throw
// on failure.

#ifndef TREEFOLD_TESTS_SUPPORT_DEVICE_BACKEND_H_
#define TREEFOLD_TESTS_SUPPORT_DEVICE_BACKEND_H_

#include <cstddef>
#include <string>
#include <vector>

#include "dlpack/dlpack.h"

namespace treefold::test::backend {

DLDevice Device();

// The sets of kernels that must all give the same bits, best first.
std::vector<std::string> Targets();
void UseTarget(const std::string& target);

// An access past the end faults, as far as the device can arrange it; or else
// one before the start, which is then aligned to at least 256 bytes.
std::byte* Allocate(size_t bytes, bool guard_the_start);
void Free(std::byte* memory);

// Work that is enqueued later sees the copy.
void Upload(std::byte* device, const std::byte* host, size_t bytes);

// Waits for the work on Stream() first.
void Download(std::byte* host, const std::byte* device, size_t bytes);

void* Stream();

}  // namespace treefold::test::backend

#endif  // TREEFOLD_TESTS_SUPPORT_DEVICE_BACKEND_H_

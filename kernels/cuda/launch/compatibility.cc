#include "kernels/cuda/launch/compatibility.h"

#include <algorithm>
#include <string>

#include "absl/status/statusor.h"
#include "ops/message.h"
#include "ops/status_macros.h"

namespace treefold::cuda {
namespace {

// Older drivers cannot read kernels that nvcc compressed for size.
constexpr int kOldestDriver = 12040;
// third_party/cuda.bzl keeps the PTX of no later architecture.
constexpr int kNewestPtx = 90;

std::string VersionName(int version) {
  return Message("%d.%d", version / 1000, version % 1000 / 10);
}

absl::Status CheckDriverVersion(int found, int needed) {
  if (found >= needed) return absl::OkStatus();
  return absl::UnavailableError(
      Message("the NVIDIA driver is too old: it supports CUDA %s, and this "
              "build of treefold needs %s; update the driver",
              VersionName(found), VersionName(needed)));
}

absl::Status Check(const Driver& driver, int error, int ordinal) {
  if (error == 0) return absl::OkStatus();
  const char* text = nullptr;
  driver.get_error_string(error, &text);
  return absl::UnavailableError(
      Message("the NVIDIA driver cannot open CUDA device %d (%s); check "
              "nvidia-smi and CUDA_VISIBLE_DEVICES",
              ordinal, text == nullptr ? Message("error %d", error) : text));
}

absl::StatusOr<int> ArchitectureOf(const Driver& driver, int ordinal) {
  const auto check = [&](int error) { return Check(driver, error, ordinal); };
  int device = 0;
  int major = 0;
  int minor = 0;
  TREEFOLD_RETURN_IF_ERROR(check(driver.initialize(0)));
  TREEFOLD_RETURN_IF_ERROR(check(driver.get_device(&device, ordinal)));
  TREEFOLD_RETURN_IF_ERROR(check(
      driver.get_attribute(&major, Driver::kComputeCapabilityMajor, device)));
  TREEFOLD_RETURN_IF_ERROR(check(
      driver.get_attribute(&minor, Driver::kComputeCapabilityMinor, device)));
  return 10 * major + minor;
}

}  // namespace

absl::Status CheckCompatibility(const Build& build, const Driver* driver,
                                int ordinal) {
  // Any driver of the toolkit's major version runs its machine code.
  const int needed = std::max(build.toolkit / 1000 * 1000, kOldestDriver);
  if (driver == nullptr) {
    return absl::UnavailableError(
        Message("found no NVIDIA driver; install one that supports CUDA %s",
                VersionName(needed)));
  }
  int version = 0;
  TREEFOLD_RETURN_IF_ERROR(
      Check(*driver, driver->get_version(&version), ordinal));
  TREEFOLD_RETURN_IF_ERROR(CheckDriverVersion(version, needed));

  TREEFOLD_ASSIGN_OR_RETURN(gpu, ArchitectureOf(*driver, ordinal));
  const auto runs = [&](int code) {
    return code / 10 == gpu / 10 && code <= gpu;
  };
  if (std::ranges::any_of(build.architectures, runs)) return absl::OkStatus();
  const auto [oldest, newest] = std::ranges::minmax(build.architectures);
  if (gpu >= std::min(newest, kNewestPtx)) {
    // The driver must compile the PTX, so it must be as new as the toolkit.
    return CheckDriverVersion(version, build.toolkit);
  }
  return absl::UnavailableError(
      Message("CUDA device %d is too old: this build of treefold has no "
              "kernels for sm_%d; use a GPU of sm_%d or later",
              ordinal, gpu, gpu < oldest ? oldest : newest));
}

}  // namespace treefold::cuda

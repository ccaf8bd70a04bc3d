#include "backend/api/errors.h"

#include <array>

namespace treefold {
namespace {

// Fixed in size, so that reporting an error cannot fail.
thread_local std::array<char, kMaxMessageBytes> last_error;

treefold_status StatusOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return TREEFOLD_INVALID_ARGUMENT;
    case absl::StatusCode::kOutOfRange:
      return TREEFOLD_AXIS_OUT_OF_RANGE;
    case absl::StatusCode::kUnimplemented:
      return TREEFOLD_UNSUPPORTED;
    case absl::StatusCode::kFailedPrecondition:
      return TREEFOLD_OVERLAP;
    case absl::StatusCode::kResourceExhausted:
      return TREEFOLD_OUT_OF_MEMORY;
    case absl::StatusCode::kNotFound:
      return TREEFOLD_LABEL_OUT_OF_RANGE;
    case absl::StatusCode::kUnavailable:
      return TREEFOLD_DEVICE_ERROR;
    default:
      return TREEFOLD_INTERNAL_ERROR;
  }
}

}  // namespace

treefold_status Fail(treefold_status status,
                     std::string_view message) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

treefold_status Fail(const absl::Status& status) noexcept {
  return Fail(StatusOf(status.code()), status.message());
}

}  // namespace treefold

const char* treefold_last_error() { return treefold::last_error.data(); }

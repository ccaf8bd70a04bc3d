// Turns statuses and exceptions into what a C caller sees.

#ifndef TREEFOLD_BACKEND_API_ERRORS_H_
#define TREEFOLD_BACKEND_API_ERRORS_H_

#include <exception>
#include <new>
#include <string_view>

#include "absl/status/status.h"
#include "backend/api/treefold.h"
#include "ops/message.h"

namespace treefold {

// Keeps `message` for treefold_last_error(), and returns `status`.
treefold_status Fail(treefold_status status, std::string_view message) noexcept;
treefold_status Fail(const absl::Status& status) noexcept;

// Runs `body`, which returns an absl::Status. Nothing that it throws escapes.
treefold_status Guarded(auto body) noexcept {
  try {
    const absl::Status status = body();
    return status.ok() ? TREEFOLD_OK : Fail(status);
  } catch (const std::bad_alloc&) {
    return Fail(TREEFOLD_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return Fail(TREEFOLD_INTERNAL_ERROR, error.what());
  } catch (...) {
    return Fail(TREEFOLD_INTERNAL_ERROR, "a callback threw an exception");
  }
}

// An InvalidArgument error that says that `name` is null, if it is.
template <class Pointer>
absl::Status CheckNotNull(Pointer pointer, std::string_view name) {
  if (pointer != nullptr) [[likely]] {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(std::string(name) + " is null");
}

inline absl::Status CheckRange(std::string_view name, int64_t value,
                               int64_t first, int64_t last) {
  if (first <= value && value <= last) [[likely]] {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      Message("%s %d is outside [%d, %d]", name, value, first, last));
}

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_API_ERRORS_H_

#include "ops/broadcast.h"

#include <algorithm>

namespace treefold {

bool BroadcastsTo(absl::Span<const int64_t> from,
                  absl::Span<const int64_t> to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t a, int64_t b) { return a == 1 || a == b; });
}

bool BroadcastWith(absl::Span<const int64_t> other, Shape& shape) {
  const auto shared = std::min(std::ssize(other), std::ssize(shape));
  const auto last = other.rbegin();
  const auto agree = [](int64_t a, int64_t b) {
    return a == b || a == 1 || b == 1;
  };
  if (!std::equal(last, last + shared, shape.rbegin(), agree)) return false;
  std::transform(last, last + shared, shape.rbegin(), shape.rbegin(),
                 [](int64_t a, int64_t b) { return b == 1 ? a : b; });
  shape.insert(shape.begin(), other.begin(), other.end() - shared);
  return true;
}

}  // namespace treefold

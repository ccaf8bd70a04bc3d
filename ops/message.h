#ifndef TREEFOLD_OPS_MESSAGE_H_
#define TREEFOLD_OPS_MESSAGE_H_

#include <array>
#include <cstddef>
#include <string>

#include "absl/strings/str_format.h"

namespace treefold {

// With its null. Longer ones are cut short.
inline constexpr size_t kMaxMessageBytes = 2048;

// Use it in place of absl::StrFormat, which allocates in a destructor, and so
// ends the process if memory has run out. This throws.
template <class... Arguments>
[[gnu::cold, gnu::noinline]] std::string Message(
    const absl::FormatSpec<Arguments...>& format,
    const Arguments&... arguments) {
  std::array<char, kMaxMessageBytes> text;
  absl::SNPrintF(text.data(), text.size(), format, arguments...);
  return text.data();
}

}  // namespace treefold

#endif  // TREEFOLD_OPS_MESSAGE_H_

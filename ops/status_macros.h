#ifndef TREEFOLD_OPS_STATUS_MACROS_H_
#define TREEFOLD_OPS_STATUS_MACROS_H_

#include "absl/status/status.h"

#define TREEFOLD_RETURN_IF_ERROR(expression)                         \
  do {                                                               \
    if (absl::Status error = (expression); !error.ok()) [[unlikely]] \
      return error;                                                  \
  } while (false)

// Declares `name` as the value of a StatusOr, or returns its error.
#define TREEFOLD_ASSIGN_OR_RETURN(name, expression) \
  auto name##_or = (expression);                    \
  if (!name##_or.ok()) [[unlikely]]                 \
    return name##_or.status();                      \
  auto& name = *name##_or

#endif  // TREEFOLD_OPS_STATUS_MACROS_H_

// The C ABI has a status for each of these codes, so each has one meaning:
//
//   kInvalidArgument     any bad argument not listed here
//   kOutOfRange          an axis
//   kNotFound            a label
//   kUnimplemented       a dtype, order or kind of device that an op lacks
//   kFailedPrecondition  memory that overlaps
//   kResourceExhausted   too little memory
//   kUnavailable         a device that is absent or has failed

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

#ifndef TREEFOLD_OPS_KINDS_ERRORS_H_
#define TREEFOLD_OPS_KINDS_ERRORS_H_

#include "absl/status/status.h"
#include "ops/call.h"

namespace treefold {

// An Unimplemented error, which says what the input must be.
absl::Status WrongInputType(const Call& call, int input,
                            std::string_view wanted);

}  // namespace treefold

#endif  // TREEFOLD_OPS_KINDS_ERRORS_H_

#ifndef TREEFOLD_OPS_KINDS_RULES_H_
#define TREEFOLD_OPS_KINDS_RULES_H_

#include "absl/status/status.h"
#include "ops/call.h"

namespace treefold {

extern const KindRules kReduceRules;
extern const KindRules kMapRules;

// An Unimplemented error, which says what the input must be.
absl::Status WrongInputType(const Call& call, int input,
                            std::string_view wanted);

}  // namespace treefold

#endif  // TREEFOLD_OPS_KINDS_RULES_H_

// The bits that each op must return, from its scalar definition in
// docs/numerics.md. Shares no code with the library.

#ifndef TREEFOLD_TESTS_SUPPORT_ORACLE_H_
#define TREEFOLD_TESTS_SUPPORT_ORACLE_H_

#include <string_view>
#include <vector>

#include "tests/support/call.h"
#include "tests/support/tensor.h"

namespace treefold::test {

std::vector<std::string_view> OracleOps();

// False where the op must be an error: an empty max, say.
bool IsDefined(std::string_view op, const Shape& shape, const Axes& axes);

// Aborts for an op that it does not know.
Outputs Oracle(const Call& call);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_ORACLE_H_

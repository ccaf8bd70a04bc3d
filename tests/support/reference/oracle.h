// The bits that each op must return, from its scalar definition in
// docs/numerics.md. Shares no code with the library.

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_ORACLE_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_ORACLE_H_

#include <optional>
#include <string_view>
#include <vector>

#include "tests/support/data/call.h"
#include "tests/support/data/tensor.h"
#include "tests/support/reference/signature.h"

namespace treefold::test {

// An op, and the parameter that picks its method if it has several.
struct Method {
  std::string_view op;
  std::optional<double> parameter;
};

std::vector<std::string_view> OracleOps();

// The parameter of each of its methods. The first is left to the default.
std::vector<std::optional<double>> MethodsOf(std::string_view op);

const Signature& SignatureOf(std::string_view op);

bool TakesFormat(std::string_view op, const Format& format);

// False where the call must be an error: an empty max, say.
bool IsDefined(const Method& method, const Shape& shape, const Axes& axes);

// Aborts for an op that it does not know.
Outputs Oracle(const Call& call);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_ORACLE_H_

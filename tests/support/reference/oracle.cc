#include "tests/support/reference/oracle.h"

#include <cmath>

#include "tests/support/data/formats.h"
#include "tests/support/reference/arguments.h"
#include "tests/support/reference/ops.h"
#include "tests/support/reference/results.h"

namespace treefold::test {
namespace {

template <class T>
Outputs Evaluate(const Call& call, const Signature& signature,
                 Definition::Function<T> apply) {
  Results results(call);
  // Shows the outputs' types, even with no rows.
  apply({std::vector(1 + signature.others.size(), Row<T>(1))}, results);
  results.Clear();
  ForEachRow<T>(call, signature, [&](const Arguments<T>& row) {
    results.StartRow();
    apply(row, results);
  });
  return results.ToTensors();
}

}  // namespace

std::vector<std::string_view> OracleOps() {
  std::vector<std::string_view> names;
  for (const Reference& op : References()) names.push_back(op.name);
  return names;
}

std::vector<std::optional<double>> MethodsOf(std::string_view op) {
  const Signature& signature = SignatureOf(op);
  std::vector<std::optional<double>> methods(1);
  if (signature.parameter_picks_method) {
    methods.insert(methods.end(), signature.parameters.begin() + 1,
                   signature.parameters.end());
  }
  return methods;
}

const Signature& SignatureOf(std::string_view op) {
  return ReferenceOf(op).signature;
}

bool TakesFormat(std::string_view op, const Format& format) {
  const Definition& definition = ReferenceOf(op).definition;
  if (format.is_complex()) return definition.takes_complex;
  return format.is_float() || definition.on_integers != nullptr;
}

bool IsDefined(const Method& method, const Shape& shape, const Axes& axes) {
  const Signature& signature = SignatureOf(method.op);
  const bool needs_elements =
      signature.needs_elements || method.parameter == -HUGE_VAL;
  return (!needs_elements || RowLength(shape, axes) > 0) &&
         (!signature.one_axis_or_all || axes.size() == 1 ||
          axes.size() == shape.size());
}

Outputs Oracle(const Call& call) {
  const Signature& signature = SignatureOf(call.op);
  const Definition& definition = ReferenceOf(call.op).definition;
  const Format& format = call.format().part();
  if (format.is_integer()) {
    return Evaluate(call, signature, definition.on_integers);
  }
  return format == kFloat64 ? Evaluate(call, signature, definition.on_double)
                            : Evaluate(call, signature, definition.on_float);
}

}  // namespace treefold::test

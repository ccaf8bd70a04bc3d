// Prints the catalog on standard input as docs/ops.md.

#include <cstdlib>
#include <iostream>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ops/catalog_reader.h"

namespace treefold::catalog {
namespace {

constexpr char kHeading[] = R"(# Ops

These are the ops of the [C ABI](c-api.md), under the names that `treefold.stats()` and
`treefold.kernels()` use. Each runs on CPU and CUDA. [numerics.md](numerics.md) defines their bits.

Integers include bool. An input in brackets may be left out, and one marked *row* has a number for each
row. An op whose first output is `elements` writes the input's shape; its other outputs are optional.

This page is made from [`catalog.textproto`](../ops/catalog.textproto), by
`./dev bazel build //ops:page && cp bazel-bin/ops/ops.md docs/`.

| Op | Gives | Types | Inputs | Parameter | Outputs |
|---|---|---|---|---|---|
)";

std::string Lower(const auto& values, auto name_of) {
  return absl::StrJoin(values, ", ", [&](std::string* text, int value) {
    text->append(absl::AsciiStrToLower(name_of(value)));
  });
}

std::string Inputs(const Op& op) {
  return absl::StrJoin(
      op.input(), ", ", [](std::string* text, const Op::Input& input) {
        const std::string name = absl::StrFormat(
            "%s%s", input.name(), input.role() >= Op::LABELS ? " (*row*)" : "");
        text->append(input.has_if_absent() ? "[" + name + "]" : name);
      });
}

std::string Row(const Op& op) {
  const Op::Parameter& parameter = op.parameter();
  return absl::StrFormat(
      "| `%s` | %s | %s | %s | %s | %s |\n", op.name(),
      absl::StrReplaceAll(op.summary(), {{"*", "\\*"}}),
      Lower(op.dtypes(), Op::DTypes_Name<int>), Inputs(op),
      op.has_parameter()
          ? absl::StrFormat("%s = %g", parameter.name(), parameter.if_absent())
          : "",
      Lower(op.outputs(), Op::Result_Name<int>));
}

int Print() {
  const Catalog catalog = Read(std::cin).value();
  std::cout << kHeading;
  for (const Op& op : catalog.op()) std::cout << Row(op);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace treefold::catalog

int main() { return treefold::catalog::Print(); }

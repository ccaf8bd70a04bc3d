// Prints the catalog on standard input as a C++ source, so that the library
// itself needs no Protocol Buffers.

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "ops/catalog_reader.h"
#include "ops/dtype.h"

namespace treefold::catalog {
namespace {

// SCALED_SUM becomes kScaledSum.
std::string Constant(std::string_view proto_name) {
  std::string name = "k";
  for (const std::string_view word : absl::StrSplit(proto_name, '_')) {
    name += word.front() + absl::AsciiStrToLower(word.substr(1));
  }
  return name;
}

std::string Number(double value) {
  if (std::isinf(value)) return value < 0 ? "-HUGE_VAL" : "HUGE_VAL";
  return absl::StrFormat("%a", value);
}

Op::DTypes GroupOf(const DTypeInfo& dtype) {
  if (dtype.is_integer()) return Op::INTEGERS;
  return dtype.kind == Kind::kFloat ? Op::FLOATS : Op::COMPLEX;
}

class Source {
 public:
  void Add(const Op& op) {
    ops_ += absl::StrFormat(
        "{\"%s\", \"%s\", %s, %s, %s, \"%s\", %s, %s, Op::Returns::%s, %v},\n",
        op.name(), absl::CEscape(op.summary()), Methods(op), DTypes(op),
        Inputs(op), op.parameter().name(), Number(op.parameter().if_absent()),
        Outputs(op), Constant(Op::Returns_Name(op.returns())),
        op.one_axis_or_all());
  }

  std::string Text() const {
    return absl::StrFormat(
        "#include <cmath>\n#include \"ops/catalog.h\"\nnamespace treefold {\n"
        "%sconstexpr Op kOps[] = {\n%s};\n"
        "std::span<const Op> Catalog() { return kOps; }\n}\n",
        arrays_, ops_);
  }

 private:
  // Defines an array, and returns its name.
  std::string Array(std::string_view type, const Op& op, std::string_view field,
                    std::string_view items) {
    std::string name = absl::StrFormat("%s_%s", op.name(), field);
    arrays_ +=
        absl::StrFormat("constexpr %s %s[] = {%s};\n", type, name, items);
    return name;
  }

  std::string Methods(const Op& op) {
    std::string items;
    for (const Op::Method& method : op.method()) {
      items +=
          absl::StrFormat("{\"%s\", %v, %v, %s, %d}, ", method.reducer(),
                          method.reads_as_bool(), method.rejects_empty_rows(),
                          Number(method.when()), num_methods_++);
    }
    return Array("Op::Method", op, "methods", items);
  }

  std::string DTypes(const Op& op) {
    std::string items;
    for (size_t i = 0; i < kDTypes.size(); ++i) {
      if (absl::c_linear_search(op.dtypes(), GroupOf(kDTypes[i]))) {
        items += absl::StrFormat("DType{%d}, ", i);
      }
    }
    return Array("DType", op, "dtypes", items);
  }

  std::string Inputs(const Op& op) {
    std::string items;
    for (const Op::Input& input : op.input()) {
      items += absl::StrFormat(
          "{\"%s\", Role::%s, %s}, ", input.name(),
          Constant(Op::Role_Name(input.role())),
          input.has_if_absent() ? Number(input.if_absent()) : "{}");
    }
    return Array("Op::Input", op, "inputs", items);
  }

  std::string Outputs(const Op& op) {
    std::string items;
    for (const int result : op.outputs()) {
      items += "Result::" + Constant(Op::Result_Name(result)) + ", ";
    }
    return Array("Result", op, "outputs", items);
  }

  std::string arrays_;
  std::string ops_;
  int num_methods_ = 0;
};

int Compile() {
  const absl::StatusOr<Catalog> catalog = Read(std::cin);
  if (!catalog.ok()) {
    std::cerr << catalog.status().message() << "\n";
    return EXIT_FAILURE;
  }
  Source source;
  for (const Op& op : catalog->op()) source.Add(op);
  std::cout << source.Text();
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace treefold::catalog

int main() { return treefold::catalog::Compile(); }

// Checks the catalog on standard input and prints it as C++ initializers, so
// that the library itself needs no Protocol Buffers.

#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/text_format.h"
#include "ops/catalog.pb.h"
#include "ops/limits.h"

namespace treefold::catalog {
namespace {

// Empty if nothing is wrong.
std::string_view FaultOf(const Op& op) {
  if (op.name().empty() || op.summary().empty() || op.reducer().empty() ||
      op.dtypes() == Op::DTYPES_UNSPECIFIED || op.outputs().empty() ||
      absl::c_linear_search(op.outputs(), Op::RESULT_UNSPECIFIED)) {
    return "needs a name, a summary, a reducer, dtypes and outputs";
  }
  if (op.outputs_size() > kMaxOutputs) return "has over kMaxOutputs outputs";
  if (op.outputs_size() > 1 &&
      absl::c_linear_search(op.outputs(), Op::ELEMENTS)) {
    return "has another output beside ELEMENTS";
  }
  return {};
}

// SCALED_SUM becomes kScaledSum.
std::string ConstantName(std::string_view proto_name) {
  std::string name = "k";
  for (const std::string_view word : absl::StrSplit(proto_name, '_')) {
    name += word.front() + absl::AsciiStrToLower(word.substr(1));
  }
  return name;
}

std::string Initializer(const Op& op) {
  std::string outputs;
  for (const int result : op.outputs()) {
    outputs += "Result::" + ConstantName(Op::Result_Name(result)) + ", ";
  }
  return absl::StrFormat(
      R"({.name = "%s", .summary = "%s", .reducer = "%s", .dtypes = %s, )"
      ".num_outputs = %d, .outputs = {%s}, .rejects_empty_rows = %v, "
      ".one_axis_or_all = %v},\n",
      op.name(), absl::CEscape(op.summary()), op.reducer(),
      ConstantName(Op::DTypes_Name(op.dtypes())), op.outputs_size(), outputs,
      op.rejects_empty_rows(), op.one_axis_or_all());
}

int Compile() {
  Catalog catalog;
  google::protobuf::io::IstreamInputStream input(&std::cin);
  if (!google::protobuf::TextFormat::Parse(&input, &catalog)) {
    return EXIT_FAILURE;
  }
  absl::flat_hash_set<std::string_view> names;
  for (const Op& op : catalog.op()) {
    const std::string_view fault =
        names.insert(op.name()).second ? FaultOf(op) : "is listed twice";
    if (!fault.empty()) {
      std::cerr << absl::StrFormat("op \"%s\" %s\n", op.name(), fault);
      return EXIT_FAILURE;
    }
    std::cout << Initializer(op);
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace treefold::catalog

int main() { return treefold::catalog::Compile(); }

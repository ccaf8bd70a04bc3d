// Prints the golden vectors on standard input as a C++ source, so that what
// checks them needs no Protocol Buffers.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backend/golden/golden.pb.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/text_format.h"
#include "ops/dtype.h"

namespace treefold::golden {
namespace {

std::string Parameter(const proto::Digest& digest) {
  if (!digest.has_parameter()) return "{}";
  const double value = digest.parameter();
  if (std::isinf(value)) return value < 0 ? "-HUGE_VAL" : "HUGE_VAL";
  return absl::StrFormat("%a", value);
}

std::string Fields(const proto::Recipe& recipe) {
  const auto* const dtype =
      std::ranges::find(kDTypes, recipe.dtype(), &DTypeInfo::name);
  QCHECK(dtype != kDTypes.end()) << "there is no dtype " << recipe.dtype();
  const auto append_hex = [](std::string* text, uint64_t bits) {
    absl::StrAppendFormat(text, "%#x", bits);
  };
  return absl::StrFormat("\"%s\", DType{%d}, %#x, %#x, {%s}", recipe.name(),
                         dtype - kDTypes.begin(), recipe.base(), recipe.mask(),
                         absl::StrJoin(recipe.specials(), ", ", append_hex));
}

std::string Source(const proto::GoldenVectors& golden) {
  std::string reductions;
  for (const proto::Reduction& reduction : golden.reduction()) {
    absl::StrAppendFormat(&reductions, "{{%s}, {%s}, %v},\n",
                          absl::StrJoin(reduction.shape(), ", "),
                          absl::StrJoin(reduction.axes(), ", "),
                          reduction.wide());
  }
  std::string recipes;
  std::string vectors;
  for (int i = 0; i < golden.vector_size(); ++i) {
    absl::StrAppendFormat(&recipes, "{%s},\n",
                          Fields(golden.vector(i).recipe()));
    for (const proto::Digest& digest : golden.vector(i).digest()) {
      absl::StrAppendFormat(&vectors, "{kRecipes[%d], \"%s\", %s, %#x},\n", i,
                            digest.op(), Parameter(digest), digest.value());
    }
  }
  return absl::StrFormat(
      "#include <cmath>\n#include \"backend/golden/vectors.h\"\n"
      "namespace treefold::golden {\n"
      "const Reduction kReductions[] = {\n%s};\n"
      "const Recipe kRecipes[] = {\n%s};\n"
      "constexpr Vector kVectors[] = {\n%s};\n"
      "std::span<const Reduction> Reductions() { return kReductions; }\n"
      "std::span<const Vector> Vectors() { return kVectors; }\n}\n",
      reductions, recipes, vectors);
}

}  // namespace
}  // namespace treefold::golden

int main() {
  treefold::golden::proto::GoldenVectors golden;
  google::protobuf::io::IstreamInputStream input(&std::cin);
  if (!google::protobuf::TextFormat::Parse(&input, &golden)) {
    return EXIT_FAILURE;
  }
  std::cout << treefold::golden::Source(golden);
}

// Prints golden.textproto. Run it to add an op or a dtype: a digest that has
// been released never changes. Those of reductions come from the oracle. A map
// is defined by its function, so its digests come from the CPU's kernels.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backend/golden/device.h"
#include "backend/golden/runner.h"
#include "backend/golden/vectors.h"
#include "ops/catalog.h"
#include "tests/conformance/golden/digest.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

using golden::Recipe;
using golden::Reduction;

std::vector<Reduction> Reductions() {
  return {{{97, 3}, {1}, false},          {{41, 100}, {1}, false},
          {{5, 1031}, {1}, true},         {{40'001}, {0}, true},
          {{259, 37}, {0}, true},         {{1030, 3}, {0}, false},
          {{3, 4, 5, 7}, {0, 2, 3}, true}};
}

std::vector<Recipe> IntegerRecipes(DType dtype, const Format& format) {
  const uint64_t top = format.sign_bit();
  return {{"odd", dtype, 1, 2 * top - 2, {0}},
          {"sparse", dtype, 0, 0, {1, top, top - 1}}};
}

std::vector<Recipe> FloatRecipes(DType dtype, const Format& format) {
  const uint64_t sign = format.sign_bit();
  const uint64_t binade = uint64_t{1} << format.mantissa_bits;
  const uint64_t infinity = format.infinity();
  const uint64_t small = format.Encode(0x1p-13);
  const bool is_double = format == kFloat64;
  // Either side of where the maximum is subtracted first, if the type gets
  // there.
  const uint64_t offset = format.Encode(
      format == kFloat16 ? 0x1p11 : PowerOfTwo(is_double ? 32 : 16));
  const uint64_t spread = format.bytes == 2 ? 4 : (is_double ? 1 << 22 : 512);
  return {
      {"cancelling", dtype, small, sign | (16 * binade - 1)},
      {"subnormal", dtype, 0, sign | (2 * binade - 1)},
      {"huge", dtype, infinity - 4 * binade, sign | (4 * binade - 1)},
      {"zeros", dtype, 0, sign},
      {"underflowing", dtype, format.Encode(is_double ? -8 : -1),
       8 * binade - 1},
      {"offset", dtype, offset - spread, 2 * spread - 1},
      {"special",
       dtype,
       small,
       sign | (16 * binade - 1),
       {infinity, sign | infinity, sign | (infinity - 1), sign | (infinity + 1),
        format.canonical_nan() + 1}},
      // Half of them are 2^16 times as far under 0 as the others.
      {"masked", dtype, format.Encode(-0.25), 16 * binade | (2 * binade - 1)},
  };
}

// Within a 64th of 1 or -1, so that long products stay in range.
Recipe NearOne(DType dtype, const Format& format) {
  const uint64_t reach = uint64_t{1} << (format.mantissa_bits - 6);
  return {"near one", dtype, format.Encode(1) - 19 * reach / 16,
          format.sign_bit() | (2 * reach - 1)};
}

void AppendHex(std::string* text, uint64_t bits) {
  absl::StrAppendFormat(text, "%#x", bits);
}

void StartVector(const Recipe& recipe) {
  std::cout << absl::StrFormat(
      "\nvector {\n  recipe { name: \"%s\" dtype: \"%s\" base: %#x mask: %#x "
      "specials: [%s] }\n",
      recipe.name, Info(recipe.dtype).name, recipe.base, recipe.mask,
      absl::StrJoin(recipe.specials, ", ", AppendHex));
}

void PrintDigest(uint64_t digest, std::string_view op,
                 std::optional<double> parameter = {}) {
  std::cout << absl::StrFormat(
      "  digest { value: %#018x op: \"%s\"%s }\n", digest, op,
      parameter.has_value() ? absl::StrFormat(" parameter: %g", *parameter)
                            : "");
}

// For the reduction named `only`, or else for all.
void PrintVector(const Recipe& recipe, std::string_view only = "") {
  const Format& format = FindFormat(Info(recipe.dtype).name);
  StartVector(recipe);
  for (const std::string_view op : OracleOps()) {
    if (!TakesFormat(op, format) || !(only.empty() || op == only)) continue;
    for (const std::optional<double> parameter : MethodsOf(op)) {
      PrintDigest(DigestOf(Reductions(), recipe, {op, parameter}, Oracle), op,
                  parameter);
    }
  }
  std::cout << "}\n";
}

// Sizes from 2^-8 to 2^8, where functions bend and saturate, and then any
// number.
std::vector<Recipe> MapRecipes(DType dtype, const Format& format) {
  const uint64_t sign = format.sign_bit();
  const uint64_t infinity = format.infinity();
  const uint64_t binade = uint64_t{1} << format.mantissa_bits;
  return {{"moderate",
           dtype,
           format.Encode(0x1p-8),
           sign | (16 * binade - 1),
           {0, sign, infinity, sign | infinity, format.Encode(1),
            format.Encode(-1)}},
          {"arbitrary", dtype, 0, sign | (sign - 1)}};
}

void PrintMapVector(const Recipe& recipe) {
  StartVector(recipe);
  for (const Op& op : Catalog()) {
    if (op.kind == Kind::kMap &&
        std::ranges::count(op.dtypes, recipe.dtype) > 0) {
      PrintDigest(golden::DigestOn(golden::Cpu(), {recipe, op.name}), op.name);
    }
  }
  std::cout << "}\n";
}

void Print() {
  std::cout << "# proto-file: backend/golden/golden.proto\n"
               "# proto-message: treefold.golden.proto.GoldenVectors\n"
               "# Printed by //tests/conformance/golden:regenerate.\n\n";
  for (const auto& [shape, axes, wide] : Reductions()) {
    std::cout << absl::StrFormat(
        "reduction { shape: [%s] axes: [%s] wide: %v }\n",
        absl::StrJoin(shape, ", "), absl::StrJoin(axes, ", "), wide);
  }
  for (size_t i = 0; i < kDTypes.size(); ++i) {
    const auto dtype = static_cast<DType>(i);
    const Format& format = FindFormat(kDTypes[i].name);
    for (const Recipe& recipe : format.is_integer()
                                    ? IntegerRecipes(dtype, format)
                                    : FloatRecipes(dtype, format.part())) {
      PrintVector(recipe);
    }
    if (!format.is_float()) continue;
    PrintVector(NearOne(dtype, format), "prod");
    for (const Recipe& recipe : MapRecipes(dtype, format))
      PrintMapVector(recipe);
  }
}

}  // namespace
}  // namespace treefold::test

int main() { treefold::test::Print(); }

#ifndef TREEFOLD_OPS_CATALOG_H_
#define TREEFOLD_OPS_CATALOG_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ops/dtype.h"
#include "ops/result.h"
#include "ops/role.h"

namespace treefold {

// A row of catalog.textproto; catalog.proto describes each field. The strings
// end in a null.
struct Op {
  enum class Returns : uint8_t {
    kInputType,
    kWideIntegers,
    kAccumulator,
    kBool,
    kInt64,
  };

  struct Method {
    // What a kernel sees of a call's dtype.
    constexpr DType ReadsAs(DType dtype) const {
      return reads_as_bool ? DType::kBool : PartOf(dtype);
    }

    std::string_view reducer;
    bool reads_as_bool;
    bool rejects_empty_rows;
    double when;
    int id;  // Counts through the methods of the whole catalog.
  };

  struct Input {
    std::string_view name;
    Role role;
    std::optional<double> if_absent;
  };

  std::string_view name;
  std::string_view summary;
  std::span<const Method> methods;
  std::span<const DType> dtypes;
  std::span<const Input> inputs;
  std::string_view parameter;  // Empty if it takes none.
  double default_parameter;
  std::span<const Result> outputs;
  Returns returns;
  bool one_axis_or_all;

  bool writes_elements() const { return outputs[0] == Result::kElements; }
};

// An op's position here is its id. The definition is generated: see
// catalog.bzl.
std::span<const Op> Catalog();

}  // namespace treefold

#endif  // TREEFOLD_OPS_CATALOG_H_

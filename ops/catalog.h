#ifndef TREEFOLD_OPS_CATALOG_H_
#define TREEFOLD_OPS_CATALOG_H_

#include <array>
#include <string_view>

#include "absl/types/span.h"
#include "ops/dtype.h"
#include "ops/limits.h"
#include "ops/result.h"

namespace treefold {

// A row of catalog.textproto. The strings end in a null.
struct Op {
  std::string_view name;
  std::string_view summary;
  std::string_view reducer;
  absl::Span<const DType> dtypes;
  int num_outputs;
  std::array<Result, kMaxOutputs> outputs;
  bool rejects_empty_rows;
  bool one_axis_or_all;

  bool writes_elements() const { return outputs[0] == Result::kElements; }
};

// An op's position here is its id.
absl::Span<const Op> Catalog();

}  // namespace treefold

#endif  // TREEFOLD_OPS_CATALOG_H_

#include "ops/catalog.h"

namespace treefold {
namespace {

constexpr DType kFloats[] = {DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                             DType::kFloat64};

constexpr Op kOps[] = {
#include "ops/catalog_table.inc"
};

}  // namespace

absl::Span<const Op> Catalog() { return kOps; }

}  // namespace treefold

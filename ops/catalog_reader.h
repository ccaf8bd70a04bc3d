#ifndef TREEFOLD_OPS_CATALOG_READER_H_
#define TREEFOLD_OPS_CATALOG_READER_H_

#include <istream>

#include "absl/status/statusor.h"
#include "ops/catalog.pb.h"

namespace treefold::catalog {

// Parses and checks a catalog's text, and gives each op its inputs.
absl::StatusOr<Catalog> Read(std::istream& text);

}  // namespace treefold::catalog

#endif  // TREEFOLD_OPS_CATALOG_READER_H_

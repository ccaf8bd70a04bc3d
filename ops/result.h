#ifndef TREEFOLD_OPS_RESULT_H_
#define TREEFOLD_OPS_RESULT_H_

#include <cstdint>

namespace treefold {

// What a reducer can yield. An op lists the ones that it returns, so ops that
// differ only in that share their kernels. catalog.proto describes each.
enum class Result : uint8_t { kValue, kIndex, kMaximum, kScaledSum, kElements };

}  // namespace treefold

#endif  // TREEFOLD_OPS_RESULT_H_

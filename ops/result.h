#ifndef TREEFOLD_OPS_RESULT_H_
#define TREEFOLD_OPS_RESULT_H_

#include <cstdint>

namespace treefold {

// What an output holds. A reduction lists the results that it returns, so ops
// that differ only in that share their kernels. All but the last are one number
// for each row.
enum class Result : uint8_t {
  kValue,  // The reducer's main result.
  kIndex,  // A position in the row, as int64.
  kMaximum,
  kMinimum,
  kSum,
  kScaledSum,  // The sum of exp(x - maximum).
  kMean,
  kVariance,
  kDeviation,
  kInverseDeviation,  // 1 / sqrt(variance + eps).
  kElements,          // One number for each element, of the call's dtype.
};

inline constexpr int kNumRowResults = static_cast<int>(Result::kElements);

}  // namespace treefold

#endif  // TREEFOLD_OPS_RESULT_H_

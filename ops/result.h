#ifndef TREEFOLD_OPS_RESULT_H_
#define TREEFOLD_OPS_RESULT_H_

#include <cstdint>

namespace treefold {

// What a reducer can yield. An op lists the ones that it returns, so ops that
// differ only in that share their kernels. catalog.proto describes each.
enum class Result : uint8_t {
  kValue,
  kIndex,
  kMaximum,
  kMinimum,
  kSum,
  kScaledSum,
  kMean,
  kVariance,
  kDeviation,
  kInverseDeviation,
  kElements,
};

inline constexpr int kNumRowResults = static_cast<int>(Result::kElements);

}  // namespace treefold

#endif  // TREEFOLD_OPS_RESULT_H_

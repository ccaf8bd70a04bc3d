#ifndef TREEFOLD_OPS_LIMITS_H_
#define TREEFOLD_OPS_LIMITS_H_

namespace treefold {

// NumPy's limit, and what lets a set of axes be one machine word.
inline constexpr int kMaxRank = 64;

// The most that any op in the catalog has.
inline constexpr int kMaxOutputs = 2;

}  // namespace treefold

#endif  // TREEFOLD_OPS_LIMITS_H_

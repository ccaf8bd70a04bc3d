#ifndef TREEFOLD_OPS_LIMITS_H_
#define TREEFOLD_OPS_LIMITS_H_

#include <cstdint>

namespace treefold {

// NumPy's limit, and what lets a set of axes be one machine word.
inline constexpr int kMaxRank = 64;

// The most that an op may have.
inline constexpr int kMaxInputs = 6;
inline constexpr int kMaxOutputs = 4;
inline constexpr int kMaxAttributes = 6;

// Of those inputs, the most of each role that a reduction may have.
inline constexpr int kMaxDataInputs = 2;
inline constexpr int kMaxCoefficients = 2;
inline constexpr int kMaxRowInputs = 3;

// In a row that has a label, which must fit in a lane of 32 bits.
inline constexpr int64_t kMaxClasses = int64_t{1} << 30;

}  // namespace treefold

#endif  // TREEFOLD_OPS_LIMITS_H_

#ifndef TREEFOLD_TESTS_CONFORMANCE_MAP_SAMPLES_H_
#define TREEFOLD_TESTS_CONFORMANCE_MAP_SAMPLES_H_

#include <cstdint>
#include <vector>

#include "tests/support/data/formats.h"
#include "tests/support/data/tensor.h"

namespace treefold::test {

// Every pair of special values in the last two inputs, and then `count` seeded
// samples of all sizes.
std::vector<Tensor> SampledInputs(int num_inputs, const Format& format,
                                  int64_t count);

// Each input has every `step`th value of a 16-bit type, in an order of its own.
std::vector<Tensor> SixteenBitInputs(int num_inputs, const Format& format,
                                     int step);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CONFORMANCE_MAP_SAMPLES_H_

#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_OTHER_INPUTS_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_OTHER_INPUTS_H_

#include "tests/support/data/call.h"
#include "tests/support/data/cases.h"
#include "tests/support/data/random.h"

namespace treefold::test {

// Gives a call the inputs after its first, which was made from `c`. Each has a
// type, a way to broadcast and a layout of its own, most often those that a
// model would have. Labels are in range, or else ignored; the call's parameter
// may change to one that their type has.
void DrawOtherInputs(const Case& c, Call& call, Random& random);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_OTHER_INPUTS_H_

#ifndef TREEFOLD_TESTS_SUPPORT_DEVICE_SHARDS_H_
#define TREEFOLD_TESTS_SUPPORT_DEVICE_SHARDS_H_

#include "absl/status/status.h"
#include "backend/api/treefold.h"
#include "tests/support/data/call.h"

namespace treefold::test {

// Does the work of `whole` as ranks that hold `call.shards` would. They share
// one buffer of partials, as after an all-gather, and one of totals.
absl::Status RunInShards(const Call& call, const treefold_call& whole);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DEVICE_SHARDS_H_

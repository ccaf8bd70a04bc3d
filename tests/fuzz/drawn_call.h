#ifndef TREEFOLD_TESTS_FUZZ_DRAWN_CALL_H_
#define TREEFOLD_TESTS_FUZZ_DRAWN_CALL_H_

#include <cstdint>
#include <vector>

#include "backend/api/treefold.h"
#include "ops/catalog.h"
#include "tests/fuzz/choices.h"
#include "tests/fuzz/tensors.h"
#include "tests/support/data/tensor.h"

namespace treefold::fuzz {

// A call of any op, or a step of a sharded one. It is valid unless `choices`
// says that it was spoiled.
class DrawnCall {
 public:
  explicit DrawnCall(Choices& choices);
  DrawnCall(const DrawnCall&) = delete;
  DrawnCall& operator=(const DrawnCall&) = delete;

  const treefold_call& abi() const { return call_; }
  const Tensors& tensors() const { return tensors_; }

 private:
  void DrawAxes(bool is_sharded);
  void DrawInputs();
  void DrawOptions();
  void DrawShard();
  void DrawShardBuffers();
  void DrawOutputs();
  void SpoilFields();

  Choices& choices_;
  const Op& op_;
  test::Shape shape_;
  test::Axes axes_;
  Tensors tensors_;
  std::vector<DLTensor> inputs_;
  std::vector<DLTensor> outputs_;
  double parameter_ = 0;
  std::vector<int64_t> lengths_;
  int32_t next_pass_ = 0;
  treefold_shard shard_ = {};
  treefold_call call_;
};

}  // namespace treefold::fuzz

#endif  // TREEFOLD_TESTS_FUZZ_DRAWN_CALL_H_

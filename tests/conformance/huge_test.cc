// Sizes and offsets past 2^31, on the best CPU target. Pages that are never
// written read as zeros and take no memory.

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/api/treefold.h"
#include "gtest/gtest.h"
#include "tests/support/data/formats.h"
#include "tests/support/data/tensor.h"
#include "tests/support/device/backend.h"

namespace treefold::test {
namespace {

constexpr int64_t kLength = (int64_t{1} << 31) + 1001;

class Huge : public testing::Test {
 protected:
  void SetUp() override {
    backend::UseTarget(backend::Targets().front());
    void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(memory, MAP_FAILED);
    madvise(memory, kBytes, MADV_HUGEPAGE);  // Only for speed.
    data_ = static_cast<uint16_t*>(memory);
    data_[0] = kBFloat16.Encode(1);
    data_[kLength - 1002] = kBFloat16.Encode(2);
    data_[kLength - 1] = kBFloat16.Encode(4);
  }

  void TearDown() override { munmap(data_, kBytes); }

  // Reduces the last axis.
  std::vector<double> Reduce(const char* op, const Format& result,
                             const Shape& shape,
                             const std::vector<int64_t>& strides) const {
    const Tensor output(result, Shape(shape.begin(), shape.end() - 1));
    const DLTensor in = ViewOf(kBFloat16, shape, strides, data_);
    const DLTensor out = output.View();
    const int64_t axis = -1;
    const treefold_call call = {
        TREEFOLD_ABI_VERSION, treefold_find_op(op), &in, 1, &out, 1, &axis, 1};
    EXPECT_EQ(treefold_run(&call, nullptr), TREEFOLD_OK)
        << treefold_last_error();
    return output.Values();
  }

 private:
  static constexpr size_t kBytes = 2 * kLength;

  uint16_t* data_ = nullptr;
};

TEST_F(Huge, Sum) {
  EXPECT_EQ(Reduce("sum", kFloat32, {kLength}, {1}), std::vector{7.0});
}

TEST_F(Huge, ArgMax) {
  EXPECT_EQ(Reduce("argmax", kInt64, {kLength}, {1}),
            std::vector{kLength - 1.0});
}

TEST_F(Huge, Strides) {
  const int64_t far = kLength - 100;
  EXPECT_EQ(Reduce("sum", kFloat32, {2, 100}, {far, 1}),
            (std::vector{1.0, 4.0}));
  std::vector<double> columns(100);
  columns.front() = 1;
  columns.back() = 4;
  EXPECT_EQ(Reduce("max", kFloat32, {100, 2}, {1, far}), columns);
}

}  // namespace
}  // namespace treefold::test

#ifndef TREEFOLD_TESTS_FUZZ_TENSORS_H_
#define TREEFOLD_TESTS_FUZZ_TENSORS_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <vector>

#include "dlpack/dlpack.h"
#include "tests/fuzz/buffer.h"
#include "tests/fuzz/choices.h"
#include "tests/support/data/tensor.h"

namespace treefold::fuzz {

// Mostly small, and now and then impossible.
test::Shape DrawShape(Choices& choices);

// Draws the tensors and other memory of one call, and owns them. Inputs come
// first, so that what is written can be made to overlap them.
class Tensors {
 public:
  explicit Tensors(Choices& choices) : choices_(choices) {}

  // Each is as asked, unless it is spoiled.
  DLTensor Input(DLDataType dtype, test::Shape shape, Buffer::Fill fill);
  DLTensor Output(DLDataType dtype, test::Shape shape, bool may_be_an_input);
  std::byte* WrittenBytes(size_t bytes, Buffer::Fill fill);

  const std::list<Buffer>& read() const { return read_; }
  const std::list<Buffer>& written() const { return written_; }

 private:
  DLTensor Describe(DLDataType dtype, test::Shape shape);
  std::vector<int64_t> DrawStrides(const test::Shape& shape);

  // Gives it memory from `buffers`, as far as it can have any.
  void Place(DLTensor& tensor, std::list<Buffer>& buffers, Buffer::Fill fill);
  void Spoil(DLTensor& tensor);

  // With no room to spare, so that a read past the end is reported.
  int64_t* Keep(const std::vector<int64_t>& array);

  Choices& choices_;
  std::list<Buffer> read_;
  std::list<Buffer> written_;
  std::list<std::vector<int64_t>> arrays_;
  std::vector<std::byte*> elements_;  // One of each tensor so far.
};

}  // namespace treefold::fuzz

#endif  // TREEFOLD_TESTS_FUZZ_TENSORS_H_

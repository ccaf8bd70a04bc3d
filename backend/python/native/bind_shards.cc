#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/call.h"
#include "backend/python/native/tensor.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

std::span<std::byte> BytesOf(const Tensor& tensor) {
  const DLTensor& view = tensor.view;
  if (view.ndim != 1 || view.dtype.bits != 8) {
    throw nb::value_error("a buffer must be a vector of bytes");
  }
  return {static_cast<std::byte*>(view.data) + view.byte_offset,
          static_cast<size_t>(*view.shape)};
}

// Owns the treefold_shard of a call.
class Shard {
 public:
  explicit Shard(Call& call) : call_(call) { call.SetShard(&shard_); }
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;
  ~Shard() { call_.SetShard(nullptr); }

  void Place(int64_t offset, int64_t row_length, std::vector<int64_t> lengths) {
    lengths_ = std::move(lengths);
    shard_.offset = offset;
    shard_.row_length = row_length;
    shard_.lengths = lengths_.data();
    shard_.num_shards = static_cast<int32_t>(lengths_.size());
  }

  nb::tuple Sizes(int32_t pass) {
    shard_.step = TREEFOLD_FOLD;
    shard_.pass = pass;
    const treefold_shard_sizes sizes = call_.InferShard();
    return nb::make_tuple(sizes.num_passes, sizes.partial_bytes,
                          sizes.totals_bytes);
  }

  void SetTotals(const Tensor& totals) {
    shard_.totals = BytesOf(totals).data();
    shard_.totals_bytes = BytesOf(totals).size();
  }

  template <treefold_shard_step kStep>
  void SetStep(int32_t pass, const Tensor& partials) {
    const bool has_all = kStep == TREEFOLD_MERGE && !lengths_.empty();
    shard_.step = kStep;
    shard_.pass = pass;
    shard_.partials = BytesOf(partials).data();
    shard_.partial_bytes =
        BytesOf(partials).size() / (has_all ? lengths_.size() : 1);
  }

  void SetFinish() { shard_.step = TREEFOLD_FINISH; }

  int32_t next_pass() const { return next_pass_; }

 private:
  Call& call_;
  std::vector<int64_t> lengths_;
  int32_t next_pass_ = 0;
  treefold_shard shard_ = {.next_pass = &next_pass_};
};

}  // namespace

void BindShards(nb::module_& module) {
  nb::class_<Shard>(module, "Shard")
      .def(nb::init<Call&>(), nb::keep_alive<1, 2>())
      .def("place", &Shard::Place)
      .def("sizes", &Shard::Sizes)
      .def("set_totals", &Shard::SetTotals)
      .def("set_fold", &Shard::SetStep<TREEFOLD_FOLD>)
      .def("set_merge", &Shard::SetStep<TREEFOLD_MERGE>)
      .def("set_finish", &Shard::SetFinish)
      .def_prop_ro("next_pass", &Shard::next_pass);
}

}  // namespace treefold::python

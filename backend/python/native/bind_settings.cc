#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/errors.h"

namespace treefold::python {
namespace {

std::vector<std::string> CpuTargets() {
  std::vector<std::string> names;
  for (int32_t i = 0; treefold_cpu_target(i) != nullptr; ++i) {
    names.emplace_back(treefold_cpu_target(i));
  }
  return names;
}

const char* CpuTarget() {
  const char* name = nullptr;
  Check(treefold_get_cpu_target(&name));
  return name;
}

auto Kernels() {
  using Rows = std::vector<std::tuple<std::string, std::string, std::string>>;
  Rows rows;
  Check(treefold_list_kernels(
      [](void* context, const char* op, const char* dtype, const char* device) {
        static_cast<Rows*>(context)->emplace_back(op, dtype, device);
      },
      &rows));
  return rows;
}

std::optional<std::string> CudaObstacle(int32_t index) {
  if (treefold_check_device({kDLCUDA, index}) == TREEFOLD_OK) return {};
  return treefold_last_error();
}

auto CallCounts() {
  using Reason = std::optional<std::string>;
  using Rows = std::vector<std::tuple<std::string, Reason, int64_t>>;
  Rows rows;
  Check(treefold_list_stats(
      [](void* context, const char* op, const char* reason, int64_t calls) {
        static_cast<Rows*>(context)->emplace_back(
            op, reason == nullptr ? Reason() : Reason(reason), calls);
      },
      &rows));
  return rows;
}

}  // namespace

void BindSettings(nanobind::module_& module) {
  module.def("get_num_threads", treefold_get_num_threads);
  module.def("set_num_threads",
             [](int32_t count) { Check(treefold_set_num_threads(count)); });
  module.def("cpu_targets", CpuTargets);
  module.def("cpu_target", CpuTarget);
  module.def("kernels", Kernels);
  module.def("cuda_obstacle", CudaObstacle);
  module.def("call_counts", CallCounts);
  module.def("reset_stats", [] { Check(treefold_reset_stats()); });
}

}  // namespace treefold::python

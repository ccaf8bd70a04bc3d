// Times the CPU kernels alone: no validation or allocation. Each case
// is named op/dtype/family/threads, and the op "read" only loads the input.
//
//   ./dev bazel run //benchmarks/kernels:cpu_kernels --
//   --benchmark_filter=sum/float32

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "backend/registry/builtin.h"
#include "backend/runtime/thread_pool.h"
#include "benchmark/benchmark.h"
#include "kernels/cpu/targets.h"
#include "kernels/kernel.h"
#include "kernels/math/elements.h"
#include "ops/call.h"
#include "ops/catalog.h"

namespace treefold {
namespace {

struct Family {
  std::string name;
  Shape shape;
  std::vector<int64_t> axes;
  std::vector<int64_t> strides;  // Empty if dense.
};

std::vector<Family> Families() {
  return {
      {"tiny", {5, 23}, {1}},
      {"vector", {141'011}, {0}},
      {"rows", {271, 790}, {1}},
      {"columns", {271, 790}, {0}},
      {"vocabulary", {13, 90'107}, {1}},
      {"short_rows", {4500, 57}, {1}},
      {"very_short_rows", {60'013, 7}, {1}},
      {"narrow_columns", {60'013, 7}, {0}},
      {"middle_axis", {15, 101, 243}, {1}},
      {"channel_statistics", {15, 47, 21, 22}, {0, 2, 3}},
      {"large_rows", {6007, 3700}, {1}},
      {"large_columns", {6007, 3700}, {0}},
      {"transposed", {1100, 1300}, {0, 1}, {1, 1100}},
  };
}

int64_t Elements(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies());
}

// Aligned, as the hosts' tensors are.
struct alignas(kScratchAlignment) CacheLine {
  uint64_t words [[gnu::vector_size(kScratchAlignment)]];
};
using Buffer = std::vector<CacheLine>;

Buffer Allocate(size_t bytes) { return Buffer(bytes / sizeof(CacheLine) + 1); }

template <class T>
Buffer Logits(int64_t count) {
  Buffer buffer = Allocate(count * sizeof(T));
  std::minstd_rand engine(count);
  std::uniform_real_distribution<AccumulatorOf<T>> draw(-4, 4);
  std::generate_n(reinterpret_cast<T*>(buffer.data()), count,
                  [&] { return Narrow<T>(draw(engine)); });
  return buffer;
}

// A benchmark's body runs several times, and filling takes longer than it does.
const Buffer& InputOf(DType dtype, int64_t count) {
  static std::pair<DType, int64_t> kept;
  static Buffer buffer;
  if (std::exchange(kept, {dtype, count}) != std::pair(dtype, count)) {
    constexpr std::array kFill = {Logits<Float16>, Logits<BFloat16>,
                                  Logits<float>, Logits<double>};
    buffer = kFill[static_cast<int>(dtype)](count);
  }
  return buffer;
}

void ReportBandwidth(benchmark::State& state, const Family& family,
                     DType dtype) {
  const auto bytes =
      static_cast<double>(Elements(family.shape) * Info(dtype).bytes);
  state.counters["input_GB"] = {bytes / 1e9,
                                benchmark::Counter::kIsIterationInvariantRate};
}

#if defined(__x86_64__)
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
void ReadLines(const CacheLine* lines, size_t count) {
  CacheLine even = {};
  CacheLine odd = {};
  for (size_t i = 0; i + 1 < count; i += 2) {
    even.words |= lines[i].words;
    odd.words |= lines[i + 1].words;
  }
  CacheLine all = {even.words | odd.words};
  benchmark::DoNotOptimize(all);
}

void Read(benchmark::State& state, const Family& family, DType dtype,
          int threads) {
  const Buffer& input = InputOf(dtype, Elements(family.shape));
  auto read_share = [&, share = input.size() / threads](int64_t i) {
    ReadLines(&input[i * share], share);
  };
  const Workers workers = DefaultWorkers();
  for (auto _ : state) {
    workers.parallel_for(
        workers.pool, threads,
        [](void* argument, int64_t i) {
          (*static_cast<decltype(read_share)*>(argument))(i);
        },
        &read_share);
  }
  ReportBandwidth(state, family, dtype);
}

void Compute(benchmark::State& state, const Op* op, const Family& family,
             DType dtype, int threads) {
  const Device cpu = {DeviceType::kCpu};
  const TensorView input = {
      const_cast<CacheLine*>(InputOf(dtype, Elements(family.shape)).data()),
      dtype, cpu, family.shape,
      family.strides.empty() ? nullptr : family.strides.data()};
  Call call(*op);
  call.inputs[0] = &input;
  SettleShape(call).IgnoreError();  // One input cannot fail.
  call.axes = AxisSet::Of(family.axes, input.rank()).value();
  if (const absl::Status status = CheckCall(call); !status.ok()) {
    return state.SkipWithError(status.ToString());
  }

  const Shape shape = OutputShape(call, 0);
  std::vector<Buffer> buffers;
  std::vector<TensorView> outputs;
  for (int i = 0; i < (op->writes_elements() ? 1 : std::ssize(op->outputs));
       ++i) {
    const DType type = OutputDType(call, i);
    buffers.push_back(Allocate(Elements(shape) * Info(type).bytes));
    outputs.push_back({buffers.back().data(), type, cpu, shape});
  }

  call.outputs = outputs;
  const KernelEntry* entry =
      BuiltinRegistry().Find(*call.method, call.kernel_dtype, DeviceType::kCpu);
  Resources resources = {DefaultWorkers()};
  resources.workers.count = threads;
  Buffer scratch =
      Allocate(entry->kernel->ScratchBytes(call, resources).value());
  for (auto _ : state) {
    const absl::Status status = entry->kernel->Run(
        call, resources,
        [&](size_t /*bytes*/) { return static_cast<void*>(scratch.data()); });
    if (!status.ok()) state.SkipWithError(status.ToString());
  }
  ReportBandwidth(state, family, dtype);
}

void Register(const Family& family, DType dtype, int threads) {
  const auto add = [&](std::string_view op, auto function, auto... first) {
    benchmark::RegisterBenchmark(
        absl::StrFormat("%s/%s/%s/%d", op, Info(dtype).name, family.name,
                        threads),
        function, first..., family, dtype, threads)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  };
  add("read", Read);
  for (const Op& op : Catalog()) {
    if (std::ranges::count(op.dtypes, dtype) > 0 &&
        (op.inputs.size() == 1 || op.inputs[1].if_absent.has_value())) {
      add(op.name, Compute, &op);
    }
  }
}

}  // namespace
}  // namespace treefold

int main(int argc, char** argv) {
  using treefold::DType;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  benchmark::AddCustomContext(
      "target", std::string(treefold::CpuTargetInUse().value_or("none")));
  for (const DType dtype :
       {DType::kFloat32, DType::kBFloat16, DType::kFloat16, DType::kFloat64}) {
    for (const treefold::Family& family : treefold::Families()) {
      for (const int threads : std::set{1, treefold::NumThreads()}) {
        treefold::Register(family, dtype, threads);
      }
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}

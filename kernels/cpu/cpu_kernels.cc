#include "kernels/cpu/cpu_kernels.h"

#include <bit>
#include <cstring>

#include "kernels/cpu/targets.h"
#include "kernels/reducers/all_reducers.h"
#include "kernels/reducers/elements.h"

namespace treefold {
namespace {

template <class T>
void Store(void* data, int64_t offset, T value) {
  std::memcpy(static_cast<T*>(data) + offset, &value, sizeof(T));
}

template <class T>
struct Row {
  using V = AccumulatorOf<T>;
  const Plan& plan;
  int64_t row;

  int64_t Offset(int64_t i, int operand) const {
    return plan.kept().Offset(row, operand) + plan.reduced().Offset(i, operand);
  }
  V Load(int64_t i) const {
    T x;
    std::memcpy(&x, static_cast<const T*>(plan.input) + Offset(i, kInput),
                sizeof(T));
    return Widen(x);
  }
  template <class R>
  typename R::State Fold(const R& reducer, int64_t begin, int64_t count) const {
    if (count == 0) return R::Identity();
    if (count == 1) return reducer.MapIn(Load(begin), begin);
    const auto half =
        static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count - 1)));
    return R::Reduce(Fold(reducer, begin, half),
                     Fold(reducer, begin + half, count - half));
  }
  template <class R>
  R Make() const {
    if constexpr (HasPrior<R>) {
      const auto prior = Make<typename R::Prior>();
      return R(prior, Fold(prior, 0, plan.row_length),
               static_cast<V>(plan.row_length));
    } else {
      return R();
    }
  }
  void Put(Result result, auto value) const {
    for (int i = 0; i < plan.num_outputs; ++i) {
      const Output& output = plan.outputs[i];
      if (output.result != result) continue;
      const int64_t offset = Offset(0, kFirstOutput + i);
      if constexpr (std::is_integral_v<decltype(value)>) {
        Store(output.data, offset, value);
      } else if (output.dtype == kDTypeOf<T>) {
        Store(output.data, offset, Narrow<T>(value));
      } else {
        Store(output.data, offset, Narrow<V>(value));
      }
    }
  }
};

template <template <class> class Reducer, class T>
class ScalarKernel : public Kernel {
  using V = AccumulatorOf<T>;
  using R = Reducer<V>;

  absl::StatusOr<size_t> ScratchBytes(const Plan&,
                                      const Resources&) const override {
    return 0;
  }

  absl::Status Run(const Plan& plan, const Resources&, void*) const override {
    for (Row<T> row{plan, 0}; row.row < plan.num_rows; ++row.row) {
      const R reducer = row.template Make<R>();
      const auto total = row.Fold(reducer, 0, plan.row_length);
      if constexpr (WritesElements<R>) {
        const auto map = reducer.MapOut(total);
        for (int64_t i = 0; i < plan.row_length; ++i) {
          const V x = row.Load(i);
          Store(plan.outputs[0].data, row.Offset(i, kFirstOutput),
                Narrow<T>(map(x, reducer.MapIn(x, i))));
        }
      } else {
        reducer.MapOut(total, static_cast<V>(plan.row_length), row);
      }
    }
    return absl::OkStatus();
  }
};

template <template <class> class Reducer, class... T>
void Add(std::string_view name, KernelList& list) {
  const ElementOrder order = kIgnoresOrder<Reducer<float>>
                                 ? ElementOrder::kMemory
                                 : ElementOrder::kLogical;
  (list.push_back({name, kDTypeOf<T>, order,
                   std::make_unique<ScalarKernel<Reducer, T>>()}),
   ...);
}

constexpr std::string_view kTargets[] = {"portable"};

}  // namespace

KernelList CpuKernels() {
  KernelList list;
#define TREEFOLD_REDUCER(name, Reducer) \
  Add<Reducer, Float16, BFloat16, float, double>(name, list);
#include "kernels/reducers/list.inc"
#undef TREEFOLD_REDUCER
  return list;
}

absl::Span<const std::string_view> CpuTargets() { return kTargets; }
absl::StatusOr<std::string_view> CpuTargetInUse() { return kTargets[0]; }
absl::Status UseCpuTarget(std::string_view name) {
  return name == kTargets[0] ? absl::OkStatus()
                             : absl::InvalidArgumentError("unknown CPU target");
}

}  // namespace treefold

// The loop of every map. It is compiled once for each target: see vector.h.

#ifndef TREEFOLD_KERNELS_MAP_CPU_LOOP_H_
#define TREEFOLD_KERNELS_MAP_CPU_LOOP_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/cpu/simd/bundle.h"
#include "kernels/cpu/simd/copy_table.h"
#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/map/cpu/routine.h"
#include "kernels/map/cpu/vocabulary.h"
#include "kernels/map/functions/function.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// The vectors that go through a function side by side. Functions keep more
// values alive than reducers do.
inline constexpr int kMapUnroll = kLanes<float> == 1 ? 1 : kBundle / 2;

// One line of each operand.
template <class F, class T>
struct MapLine {
  using V = VectorOf<T>;

  // Computes kCount vectors. Every load comes before the first store, so an
  // output may be an input.
  template <int kCount>
  void Compute(int64_t first, auto count) const {
    auto results = map::Evaluate<F>([&](auto i) {
      auto repeated = [&](int /*part*/) { return V(numbers[i]); };
      if constexpr (i < F::kInputs) {
        if (inputs[i] != nullptr) {
          return Bundled<kCount>([&](int part) {
            return Load(inputs[i] + first + part * kWidth<T>, count);
          });
        }
      }
      return Bundled<kCount>(repeated);
    });
    Unrolled<F::kOutputs>(
        [&](int i) { StoreAll(results[i].parts, outputs[i] + first, count); });
  }

  std::array<const T*, F::kInputs> inputs;  // Null where it is one of:
  std::array<ScalarOf<V>, F::kInputs + F::kAttributes> numbers;
  std::array<T*, F::kOutputs> outputs;
};

template <class F, class T>
TREEFOLD_ROUTINE void MapLines(const MapPanel& panel) {
  using Number = AccumulatorOf<T>;
  constexpr int kStep = kMapUnroll * kWidth<T>;
  const int64_t length = panel.length;
  MapLine<F, T> line = {};
  Unrolled<F::kAttributes>([&](int i) {
    line.numbers[F::kInputs + i] = static_cast<Number>(panel.attributes[i]);
  });

  for (int64_t index = 0; index < panel.lines; ++index) {
    Unrolled<F::kInputs>([&](int i) {
      if (panel.is_constant[i]) {
        Number number;
        CopyUnaligned(&number, Line<Number>(panel.operands[i], index),
                      sizeof(number));
        line.numbers[i] = number;
      } else {
        line.inputs[i] = Line<T>(panel.operands[i], index);
      }
    });
    Unrolled<F::kOutputs>([&](int i) {
      line.outputs[i] = Line<T>(panel.operands[kFirstOutput + i], index);
    });

    int64_t first = 0;
    for (; first + kStep <= length; first += kStep) {
      line.template Compute<kMapUnroll>(first, Whole());
    }
    if constexpr (kStep > 1) {
      for (; first < length; first += kWidth<T>) {
        line.template Compute<1>(first, static_cast<int>(std::min<int64_t>(
                                            length - first, kWidth<T>)));
      }
    }
  }
}

template <class F, class T>
constexpr MapRoutine MapRoutineOf(std::string_view function, int cost) {
  return {function, kDTypeOf<T>, cost, &kCopyTable, MapLines<F, T>};
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_MAP_CPU_LOOP_H_

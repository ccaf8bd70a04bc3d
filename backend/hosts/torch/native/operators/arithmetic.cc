#include "backend/hosts/torch/native/operators/arithmetic.h"

#include <cmath>
#include <cstdint>

#include "backend/hosts/torch/native/calls/aten.h"
#include "backend/hosts/torch/native/operators/loops.h"

namespace treefold::torch_plugin {
namespace {

template <class T>
T& ElementOf(const Tensor& vector, int64_t index) {
  return As<T>(vector).data[vector.rank() == 0 ? 0 : index * vector.strides[0]];
}

// An absent vector is all ones.
double Load(const Tensor& vector, int64_t index) {
  if (!vector) return 1;
  return VisitFloat(vector.dtype, [&]<class T>(T) {
    return static_cast<double>(ElementOf<T>(vector, index));
  });
}

// Sets each element of `out` to `formula` of those of `a` and `b`.
void Map(const Tensor& out, const Tensor& a, const Tensor& b,
         const auto& formula) {
  VisitFloat(out.dtype, [&]<class T>(T) {
    for (int64_t i = 0, count = out.shape.Product(); i < count; ++i) {
      ElementOf<T>(out, i) = static_cast<T>(formula(Load(a, i), Load(b, i)));
    }
  });
}

Tensor Widened(Call& call, const Tensor& x) {
  if (x.dtype == x.dtype.accumulator()) return x;
  Tensor wide = call.Temporary(x, x.shape, x.dtype.accumulator());
  Copy(wide, x);
  return wide;
}

}  // namespace

void FillWhere(Call& call, const Tensor& out, const Tensor& x,
               const Tensor& mask, double fill) {
  if (!UsesLoops(x)) {
    Aten("aten::where", "self_out", mask,
         Constant(call, x.dtype, fill, x.device), x, out);
    return;
  }
  VisitFloat(x.dtype, [&]<class T>(T) {
    const T filler = static_cast<T>(fill);
    ForEach(
        x.shape,
        [&](T& to, T from, uint8_t is_masked) {
          const T choices[] = {from, filler};  // A branch would mispredict.
          to = choices[is_masked != 0];
        },
        As<T>(out), As<T>(x), As<uint8_t>(mask));
  });
}

void ResetUnlessRoundsTo(Call& call, const Tensor& wide, const Tensor& narrow) {
  if (!UsesLoops(wide)) {
    const Tensor rounded = call.Temporary(wide, wide.shape, narrow.dtype);
    Copy(rounded, wide);
    Aten("aten::where", "self_out", Aten("aten::eq", "Tensor", rounded, narrow),
         wide, narrow, wide);
    return;
  }
  VisitFloat(narrow.dtype, [&]<class T>(T) {
    ForEach(
        wide.shape,
        [](float& value, T saved) {
          if (static_cast<T>(value) != saved) value = static_cast<float>(saved);
        },
        As<float>(wide), As<T>(narrow));
  });
}

void SetToZero(const Tensor& out) {
  if (UsesLoops(out)) {
    Map(out, {}, {}, [](double, double) { return 0.0; });
  } else {
    RequireSuccess(aoti_torch_zero_(out.handle));
  }
}

Tensor PlusZero(Call& call, const Tensor& x) {
  if (!UsesLoops(x)) return Subtract(call, x, Constant(call, x.dtype, -0.0));
  Map(x, x, {}, [](double value, double) { return value + 0.0; });
  return x;
}

void Divide(const Tensor& out, const Tensor& a, const Tensor& b) {
  if (UsesLoops(out)) {
    Map(out, a, b, [](double x, double y) { return x / y; });
  } else if (b) {
    Aten("aten::div", "out", a, b, out);
  } else {
    Copy(out, a);
  }
}

void MoveTowards(Call& call, const Tensor& running, const Tensor& x,
                 double momentum, double factor) {
  if (UsesLoops(x)) {
    Map(running, running, x, [&](double old, double value) {
      return (1 - momentum) * old + momentum * factor * value;
    });
    return;
  }
  const Tensor wide = Widened(call, running);
  Tensor goal = Widened(call, x);
  if (factor != 1) {
    goal = call.Keep(
        Aten("aten::mul", "Tensor", goal, Constant(call, goal.dtype, factor)));
  }
  Aten("aten::lerp_", "Tensor", wide, goal,
       Constant(call, wide.dtype, momentum));
  if (wide.dtype != running.dtype) Copy(running, wide);
}

Tensor InverseDeviation(Call& call, const Tensor& variance, double eps) {
  if (UsesLoops(variance)) {
    Tensor out =
        call.Temporary(variance, variance.shape, variance.dtype.accumulator());
    Map(out, variance, {},
        [&](double v, double) { return 1 / std::sqrt(v + eps); });
    return out;
  }
  const Tensor wide = Widened(call, variance);
  Tensor out = Subtract(call, wide, Constant(call, wide.dtype, -eps));
  Aten("aten::rsqrt_", "", out);
  return out;
}

}  // namespace treefold::torch_plugin

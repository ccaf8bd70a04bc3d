#include "backend/hosts/onnxruntime/native/operators/reducers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "backend/api/treefold.h"

namespace treefold::ort {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Call As(const char* op, Call call) {
  call.op = treefold_find_op(op);
  return call;
}

// Reduces to floats, and stores finish() of each.
void RunAndFinish(Context& context, Call call, const Tensor& x,
                  const Tensor& result, double (*finish)(double)) {
  if (!IsFloat(x.type)) call.read_as = kTypeOf<double>;
  const Tensor floats = context.Temporary(
      IsFloat(x.type) ? AccumulatorOf(x.type) : call.read_as, result.shape);
  context.Run(call, x, floats);
  context.ForRanges(result.size(), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) result.Set(i, finish(floats.Get(i)));
  });
}

// treefold has no extreme of no elements, so an empty row becomes `identity`.
void Extreme(Context& context, const Call& call, const Tensor& x,
             const Tensor& result, double identity) {
  if (call.axes.RowLength() > 0) return context.Run(call, x, result);
  static constexpr std::array<int64_t, TREEFOLD_MAX_RANK> kBroadcast = {};
  const PerAxis shape = call.axes.ReducedShape(/*keepdims=*/true);
  Tensor rows = context.Temporary(x.type, {});
  rows.Set(0, identity);
  rows.shape = shape;
  rows.strides = kBroadcast.data();
  context.Run(call, rows, result);
}

// Sums each 32-bit word of the integers apart, which cannot overflow in a row
// of fewer than 2^32.
template <class T>
void IntegerMean(Context& context, const Call& call, const Tensor& x,
                 const Tensor& result) {
  static_assert(std::endian::native == std::endian::little);
  constexpr int kWords = sizeof(T) / sizeof(uint32_t);
  PerAxis strides = DenseStrides(x.shape);
  for (size_t axis = 0; axis < x.shape.size(); ++axis) strides[axis] *= kWords;
  std::array<std::span<const int64_t>, kWords> sums;
  for (int word = 0; word < kWords; ++word) {
    const bool has_sign = std::is_signed_v<T> && word == kWords - 1;
    const Tensor words = {
        .data = x.size() == 0 ? x.data : static_cast<uint32_t*>(x.data) + word,
        .type = has_sign ? kTypeOf<int32_t> : kTypeOf<uint32_t>,
        .shape = x.shape,
        .strides = strides.begin()};
    const Tensor sum = context.Temporary(kTypeOf<int64_t>, result.shape);
    context.Run(As("sum", call), words, sum);
    sums[word] = sum.elements<const int64_t>();
  }
  const int64_t count = std::max<int64_t>(call.axes.RowLength(), 1);
  const std::span means = result.elements<T>();
  for (size_t row = 0; row < means.size(); ++row) {
    const int64_t top = sums.back()[row];
    __int128 total = top;
    if (std::is_unsigned_v<T>) total = static_cast<uint64_t>(top);
    if (kWords == 2) {
      total = (total << 32) + static_cast<uint64_t>(sums[0][row]);
    }
    means[row] = static_cast<T>(total / count);
  }
}

template <class T>
Tensor Magnitudes(Context& context, const Tensor& x) {
  using Unsigned = std::make_unsigned_t<T>;
  const Tensor magnitudes = context.Temporary(x.type, x.shape);
  const std::span from = x.elements<const T>();
  const std::span to = magnitudes.elements<Unsigned>();
  context.ForRanges(x.size(), 1, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const auto bits = static_cast<Unsigned>(from[i]);
      to[i] = from[i] < 0 ? -bits : bits;
    }
  });
  return magnitudes;
}

// Clamps each signed total in `result` that has wrapped around. `estimate` is
// the same reduction in float64: its error is far below 2^bits, by which a
// wrapped total is off.
void Saturate(Context& context, Call estimate, const Tensor& x,
              const Tensor& result) {
  const DLDataType type = ToDLPack(x.type);
  if (type.code != kDLInt) return;
  estimate.read_as = kTypeOf<double>;
  const Tensor floats = context.Temporary(estimate.read_as, result.shape);
  context.Run(estimate, x, floats);
  const std::span estimates = floats.elements<const double>();
  const double half_range = std::ldexp(1.0, type.bits - 1);
  for (size_t i = 0; i < estimates.size(); ++i) {
    const double near = estimates[i];
    if (std::abs(near) > half_range / 2 &&
        std::abs(near - result.Get(i)) > half_range) {
      result.Set(i, near * kInfinity);
    }
  }
}

}  // namespace

void Plain(Context& context, Call call, const Tensor& x, const Tensor& result) {
  context.Run(call, x, result);
}

void Total(Context& context, Call call, const Tensor& x, const Tensor& result) {
  context.Run(call, x, result);
  Saturate(context, call, x, result);
}

void Max(Context& context, Call call, const Tensor& x, const Tensor& result) {
  Extreme(context, call, x, result, -kInfinity);
}

void Min(Context& context, Call call, const Tensor& x, const Tensor& result) {
  Extreme(context, call, x, result, kInfinity);
}

void Mean(Context& context, Call call, const Tensor& x, const Tensor& result) {
  switch (x.type) {
    case kTypeOf<int32_t>:
      return IntegerMean<int32_t>(context, call, x, result);
    case kTypeOf<int64_t>:
      return IntegerMean<int64_t>(context, call, x, result);
    case kTypeOf<uint32_t>:
      return IntegerMean<uint32_t>(context, call, x, result);
    case kTypeOf<uint64_t>:
      return IntegerMean<uint64_t>(context, call, x, result);
    default:
      return context.Run(x.size() == 0 ? As("sum", call) : call, x, result);
  }
}

void L1(Context& context, Call call, const Tensor& x, const Tensor& result) {
  static constexpr double kOrder = 1;
  Call norm = call;
  norm.parameter = &kOrder;
  if (IsFloat(x.type)) return context.Run(norm, x, result);
  Tensor magnitudes = x;
  if (x.type == kTypeOf<int32_t>) magnitudes = Magnitudes<int32_t>(context, x);
  if (x.type == kTypeOf<int64_t>) magnitudes = Magnitudes<int64_t>(context, x);
  context.Run(As("sum", call), magnitudes, result);
  Saturate(context, norm, x, result);
}

void SumSquare(Context& context, Call call, const Tensor& x,
               const Tensor& result) {
  if (IsFloat(x.type)) return context.Run(call, x, result);
  context.Run(As("vecdot", call), std::array{x, x}, {&result, 1});
  Saturate(context, call, x, result);
}

void InFloats(Context& context, Call call, const Tensor& x,
              const Tensor& result) {
  if (IsFloat(x.type)) return context.Run(call, x, result);
  RunAndFinish(context, call, x, result, [](double number) { return number; });
}

void LogSum(Context& context, Call call, const Tensor& x,
            const Tensor& result) {
  RunAndFinish(context, call, x, result, [](double sum) {
    // The C library's NaN may have a sign.
    return sum >= 0 ? std::log(sum) : std::numeric_limits<double>::quiet_NaN();
  });
}

}  // namespace treefold::ort

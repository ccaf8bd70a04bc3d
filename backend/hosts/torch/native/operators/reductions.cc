// The operators that reduce `dim` away.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/native/calls/run.h"
#include "backend/hosts/torch/native/overrides.h"

namespace treefold::torch_plugin {
namespace {

using OptionalDim = std::optional<int64_t>;
using OptionalDims = std::optional<Ints>;
using OptionalDType = std::optional<DType>;
// A Scalar comes as a float: see python/_eager/fused.py.
using OptionalScalar = std::optional<double>;

const int32_t kAll = treefold_find_op("all");
const int32_t kAny = treefold_find_op("any");
const int32_t kProd = treefold_find_op("prod");
const int32_t kSum = treefold_find_op("sum");

// None and an empty list both mean all axes.
Axes Named(const Tensor& x, const Ints& dims) {
  return dims.size() == 0 ? x.all_axes() : AxesOf(dims, x.rank());
}
Axes Named(const Tensor& x, int64_t dim) { return Named(x, Ints{dim}); }
template <class Dim>
Axes Named(const Tensor& x, const std::optional<Dim>& dim) {
  return dim ? Named(x, *dim) : x.all_axes();
}

// ---- torch's conventions. Each amends the reduction, and returns the dtypes
// of its results.

using DTypes = std::array<DType, 2>;
using Rule = DTypes(Call& call, Reduction& reduction);

const Tensor& InputOf(const Reduction& reduction) {
  return *reduction.inputs[0];
}

// The dtype that the call names, else that of its `out`, else `usual`.
DType Chosen(const Call& call, const Reduction& reduction, DType usual) {
  if (reduction.dtype) return *reduction.dtype;
  return call.has_outs() ? call.out(0).dtype : usual;
}

DTypes ReadAs(DType dtype, Reduction& reduction) {
  reduction.dtype = dtype;
  return {dtype, dtype};
}

// For a result of `dtype` whose terms are not rounded to 16 bits first.
DTypes RoundedLast(DType dtype, Reduction& reduction) {
  const bool is_converted =
      dtype.is_float() && dtype != InputOf(reduction).dtype;
  reduction.dtype = is_converted ? dtype.accumulator() : dtype;
  return {dtype, dtype};
}

DTypes Alike(Call& /*call*/, Reduction& reduction) {
  return {InputOf(reduction).dtype, InputOf(reduction).dtype};
}

DTypes WithIndex(Call& /*call*/, Reduction& reduction) {
  return {InputOf(reduction).dtype, kInt64};
}

DTypes Index(Call& call, Reduction& reduction) {
  call.DeclineUnless(InputOf(reduction).dtype != kBool, "the input is bool");
  return {kInt64};
}

DTypes Count(Call& /*call*/, Reduction& /*reduction*/) { return {kInt64}; }

DTypes Truth(Call& call, Reduction& reduction) {
  const DType usual = InputOf(reduction).dtype == kByte ? kByte : kBool;
  return {Chosen(call, reduction, usual) == kByte ? kByte : kBool};
}

DTypes Total(Call& call, Reduction& reduction) {
  const DType given = InputOf(reduction).dtype;
  const DType dtype =
      Chosen(call, reduction, given.is_integral() ? kInt64 : given);
  if (dtype == kBool) reduction.op = reduction.op == kProd ? kAll : kAny;
  if (dtype == kBool || (given.is_integral() && dtype.is_integer())) {
    reduction.dtype.reset();  // Wrapping the result equals wrapping each term.
    return {dtype};
  }
  // Stock rounds the terms to `dtype` first, unless the reduced axes are not
  // adjacent in memory. Our bits must not depend on strides, so we round last
  // wherever that could be so: over several axes, but not all.
  const bool may_lie_apart = std::popcount(reduction.axes.bits) > 1 &&
                             reduction.axes != InputOf(reduction).all_axes();
  return (may_lie_apart ? RoundedLast : ReadAs)(dtype, reduction);
}

DTypes NanSum(Call& call, Reduction& reduction) {
  const DType given = InputOf(reduction).dtype;
  if (!given.is_integral()) {
    return ReadAs(Chosen(call, reduction, given), reduction);
  }
  reduction.op = kSum;
  return Total(call, reduction);
}

DTypes Mean(Call& call, Reduction& reduction) {
  const DType given = InputOf(reduction).dtype;
  call.DeclineUnless(reduction.dtype || !given.is_integral(),
                     "the input is not floats");
  return RoundedLast(Chosen(call, reduction, given), reduction);
}

DTypes OfFloats(Call& call, Reduction& reduction) {
  const DType given = InputOf(reduction).dtype;
  call.DeclineUnless(!given.is_integral(), "the input is not floats");
  return ReadAs(Chosen(call, reduction, given), reduction);
}

DTypes Norm(Call& call, Reduction& reduction) {
  const Tensor& x = InputOf(reduction);
  const DType dtype = reduction.dtype.value_or(x.dtype);
  call.DeclineUnless(
      dtype == x.dtype || (x.dtype.is_float() && x.dtype.bits < dtype.bits),
      "dtype is not a wider float");
  call.DeclineUnless(!std::isinf(reduction.parameter.value_or(0)) ||
                         RowLength(x.shape, reduction.axes) > 0,
                     "an infinite order needs elements");
  return ReadAs(dtype, reduction);
}

DTypes Spread(Call& call, Reduction& reduction) {
  const DTypes dtypes = OfFloats(call, reduction);
  // Stock reads a whole float64 tensor as it is, into a float32 `out`.
  if (InputOf(reduction).dtype == kFloat64 && dtypes[0] == kFloat32) {
    reduction.dtype = kFloat64;
  }
  return dtypes;
}

template <Rule kRule>
void Reduce(Call& call, Reduction reduction) {
  const DTypes dtypes = kRule(call, reduction);
  const Tensor& x = InputOf(reduction);
  const Ints shape = Reduced(x.shape, reduction.axes, reduction.keepdim);
  if (reduction.dtype.value_or(dtypes[0]) == dtypes[0]) {
    return RunIntoResults(call, reduction, shape, dtypes);
  }
  const Tensor wide = call.Temporary(x, shape, *reduction.dtype);
  Run(call, reduction, {&wide});
  RunIntoResults(call, Conversion(wide, dtypes[0]), shape, dtypes);
}

// ---- The signatures.

template <Rule kRule>
void Whole(Call& call, const Tensor& x) {
  Reduce<kRule>(call, {call.op(), {&x}, x.all_axes()});
}

template <Rule kRule, class Dim>
void Along(Call& call, const Tensor& x, const Dim& dim, bool keepdim) {
  Reduce<kRule>(call, {call.op(), {&x}, Named(x, dim), keepdim});
}

template <Rule kRule, class Dim>
void AlongAs(Call& call, const Tensor& x, const Dim& dim, bool keepdim,
             OptionalDType dtype) {
  Reduce<kRule>(call, {call.op(), {&x}, Named(x, dim), keepdim, dtype});
}

void WholeProduct(Call& call, const Tensor& x, OptionalDType dtype) {
  AlongAs<Total>(call, x, Ints{}, /*keepdim=*/false, dtype);
}

void CountNonzero(Call& call, const Tensor& x, const Ints& dims) {
  Along<Count>(call, x, dims, /*keepdim=*/false);
}

// Only for `any` and `all` does an empty list mean no axes.
void TruthAlong(Call& call, const Tensor& x, const OptionalDims& dims,
                bool keepdim) {
  const Axes axes = dims ? AxesOf(*dims, x.rank()) : x.all_axes();
  Reduce<Truth>(call, {call.op(), {&x}, axes, keepdim});
}

void LogSumExp(Call& call, const Tensor& x, const Ints& dims, bool keepdim) {
  if (dims.size() == 0 && !keepdim && x.rank() > 0 && !x.empty()) {
    return call.Decline("dim is empty");
  }
  if (!x.dtype.is_integral()) return Along<Alike>(call, x, dims, keepdim);
  // Stock makes an `out` of the default dtype, and calls the other overload.
  if (!call.has_outs()) return call.PassToStock();
  AlongAs<Mean>(call, x, dims, keepdim, call.out(0).dtype);
}

// In stock's words, by which programs filter this warning.
void WarnOfNoFreedom(int32_t op) {
  treefold_op_info info = {};
  treefold_describe_op(op, &info);
  const std::string message =
      std::string(info.name) +
      "(): degrees of freedom is <= 0. Correction should be strictly less than "
      "the reduction factor (input numel divided by output numel).";
  aoti_torch_warn(__func__, __FILE__, __LINE__, message.c_str());
}

void Variance(Call& call, const Tensor& x, const OptionalDims& dims,
              OptionalScalar correction, bool keepdim) {
  const Axes axes = Named(x, dims);
  const double lost = correction.value_or(1);
  Reduce<Spread>(call, {call.op(), {&x}, axes, keepdim, {}, lost});
  if (!call.is_declined() &&
      static_cast<double>(RowLength(x.shape, axes)) <= lost) {
    WarnOfNoFreedom(call.op());
  }
}

template <class Order, class Dims, class Type>
void NormAs(Call& call, const Tensor& x, Order order, const Dims& dims,
            bool keepdim, Type dtype) {
  Reduce<Norm>(call, {call.op(), {&x}, Named(x, dims), keepdim, dtype, order});
}

void PNorm(Call& call, const Tensor& x, OptionalScalar p, const Ints& dims,
           bool keepdim) {
  NormAs(call, x, p, dims, keepdim, std::nullopt);
}

void Dot(Call& call, const Tensor& x, const Tensor& y) {
  Require(x.rank() == 1 && x.shape == y.shape, "these are not equal vectors");
  if (x.dtype == kBool) return call.Decline("the input is bool");
  // Forward-mode autograd sends zeros that have no memory.
  if (!x.empty() && (x.data == nullptr || y.data == nullptr)) {
    return call.PassToStock();
  }
  Reduce<Alike>(call, {call.op(), {&x, &y}, x.all_axes()});
}

void VecDot(Call& call, const Tensor& x, const Tensor& y, int64_t dim) {
  if (x.dtype.is_integral()) return call.Decline("the input is not floats");
  // Stock takes two vectors for `vdot`, which has no `dim` and does not
  // broadcast.
  if (x.rank() == 1 && y.rank() == 1) return Dot(call, x, y);
  const Ints shape = BroadcastShape(std::array{&x, &y});
  const Axes axes = AxesOf({dim}, shape.size());
  RunIntoResults(call, {call.op(), {&x, &y}, axes},
                 Reduced(shape, axes, /*keepdim=*/false), {x.dtype});
}

// torch's other overloads of these names call one that is here.
// clang-format off
constexpr auto kRows = std::to_array<Override>({
    {"sum", {"sum.dim_IntList", "sum.IntList_out"}, kServer<AlongAs<Total, OptionalDims>>},
    {"mean", {"mean.dim", "mean.out"}, kServer<AlongAs<Mean, OptionalDims>>},
    {"nansum", {"nansum", "nansum.out"}, kServer<AlongAs<NanSum, OptionalDims>>},
    {"nanmean", {"nanmean", "nanmean.out"}, kServer<AlongAs<OfFloats, OptionalDims>>},
    {"prod", {"prod"}, kServer<WholeProduct>},
    {"prod", {"prod.dim_int", "prod.int_out"}, kServer<AlongAs<Total, int64_t>>},
    {"vecdot", {"dot"}, kServer<Dot>},
    {"vecdot", {"vdot"}, kServer<Dot>},
    {"vecdot", {"linalg_vecdot", "linalg_vecdot.out"}, kServer<VecDot>},
    {"logsumexp", {"logsumexp", "logsumexp.out"}, kServer<LogSumExp>},

    {"max", {"max", "max.unary_out"}, kServer<Whole<Alike>>},
    {"min", {"min", "min.unary_out"}, kServer<Whole<Alike>>},
    {"max", {"amax", "amax.out"}, kServer<Along<Alike, Ints>>},
    {"min", {"amin", "amin.out"}, kServer<Along<Alike, Ints>>},
    {"minmax", {"aminmax", "aminmax.out"}, kServer<Along<Alike, OptionalDim>>},
    {"argmax", {"argmax", "argmax.out"}, kServer<Along<Index, OptionalDim>>},
    {"argmin", {"argmin", "argmin.out"}, kServer<Along<Index, OptionalDim>>},
    {"max_with_index", {"max.dim", "max.dim_max"}, kServer<Along<WithIndex, int64_t>>},
    {"min_with_index", {"min.dim", "min.dim_min"}, kServer<Along<WithIndex, int64_t>>},

    {"any", {"any", "any.all_out"}, kServer<Whole<Truth>>},
    {"all", {"all", "all.all_out"}, kServer<Whole<Truth>>},
    {"any", {"any.dim", "any.out"}, kServer<Along<Truth, int64_t>>},
    {"all", {"all.dim", "all.out"}, kServer<Along<Truth, int64_t>>},
    {"any", {"any.dims", "any.dims_out"}, kServer<TruthAlong>},
    {"all", {"all.dims", "all.dims_out"}, kServer<TruthAlong>},
    {"count_nonzero", {"count_nonzero.dim_IntList"}, kServer<CountNonzero>},

    {"var", {"var.correction", "var.correction_out"}, kServer<Variance>},
    {"std", {"std.correction", "std.correction_out"}, kServer<Variance>},
    {"var_mean", {"var_mean.correction"}, kServer<Variance>},
    {"std_mean", {"std_mean.correction"}, kServer<Variance>},
    {"vector_norm", {"linalg_vector_norm", "linalg_vector_norm.out"},
     kServer<NormAs<double, OptionalDims, OptionalDType>>},
    {"vector_norm", {"norm.ScalarOpt_dim_dtype", "norm.dtype_out"},
     kServer<NormAs<OptionalScalar, Ints, DType>>},
    {"vector_norm", {"norm.ScalarOpt_dim", "norm.out"}, kServer<PNorm>},
});
// clang-format on

}  // namespace

std::vector<Kernel> ReductionKernels() { return KernelsOf<kRows>(); }

}  // namespace treefold::torch_plugin

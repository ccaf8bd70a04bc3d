#include "backend/hosts/onnxruntime/native/maps.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "backend/api/treefold.h"

namespace treefold::ort {
namespace {

const int32_t kAdd = treefold_find_op("add");
const int32_t kAddThree = treefold_find_op("add_three");
const int32_t kDivide = treefold_find_op("divide");
const int32_t kMultiply = treefold_find_op("multiply");
const int32_t kWhereEqual = treefold_find_op("where_equal");

void RunMap(const Context& context, int32_t op, const Tensor& out,
            std::span<const Tensor> inputs, const double* attribute = nullptr) {
  context.Run({.op = op,
               .axes = Axes::None(),
               .read_as = out.type,
               .parameter = attribute},
              inputs, {&out, 1});
}

}  // namespace

PerAxis BroadcastShape(Shape a, Shape b) {
  if (b.size() <= a.size() && std::ranges::equal(a.last(b.size()), b)) {
    return PerAxis(a);  // The usual case needs no call.
  }
  const std::array terms = {ToDLPack({nullptr, kTypeOf<float>, a}),
                            ToDLPack({nullptr, kTypeOf<float>, b})};
  const treefold_call sum = {.abi_version = TREEFOLD_ABI_VERSION,
                             .op = kAdd,
                             .inputs = terms.data(),
                             .num_inputs = terms.size()};
  treefold_output_spec spec;
  if (treefold_infer_output(&sum, 0, &spec) != TREEFOLD_OK) {
    Refuse(std::string("the inputs do not broadcast: ") +
           treefold_last_error());
  }
  return PerAxis(Shape(spec.shape, spec.ndim));
}

void Add(const Context& context, const Tensor& out, const Tensor& x,
         const Tensor& y, double alpha) {
  RunMap(context, kAdd, out, std::array{x, y}, &alpha);
}

void AddAll(const Context& context, const Tensor& out,
            std::span<const Tensor> terms) {
  RunMap(context, terms.size() == 2 ? kAdd : kAddThree, out, terms);
}

void Convert(const Context& context, const Tensor& out, const Tensor& x) {
  static constexpr double kMinusZero = -0.0;  // Adding it changes no number.
  if (out.present() && out.data != x.data) {
    Add(context, out, x, Tensor::Number(kMinusZero));
  }
}

void Multiply(const Context& context, const Tensor& out, const Tensor& x,
              const Tensor& y) {
  RunMap(context, kMultiply, out, std::array{x, y});
}

void Divide(const Context& context, const Tensor& out, const Tensor& x,
            const Tensor& y) {
  RunMap(context, kDivide, out, std::array{x, y});
}

void Replace(const Context& context, const Tensor& x, double from, double to) {
  RunMap(context, kWhereEqual, x,
         std::array{x, Tensor::Number(from), Tensor::Number(to), x});
}

}  // namespace treefold::ort

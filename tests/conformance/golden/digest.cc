#include "tests/conformance/golden/digest.h"

#include <vector>

#include "backend/golden/digest.h"

namespace treefold::test {
namespace {

golden::Signature GoldenSignature(const Signature& signature) {
  golden::Signature result = {{Role::kData}, signature.one_axis_or_all};
  for (const Signature::Input& other : signature.others) {
    // The two enums list the roles in one order.
    result.inputs.push_back(static_cast<Role>(other.role));
  }
  return result;
}

Tensor TensorOf(const golden::Input& input) {
  Tensor tensor(FindFormat(Info(input.dtype).name), input.shape);
  tensor.Write(input.bits);
  return tensor;
}

std::vector<golden::Bits> BitsOfOutputs(
    Call call, std::span<const golden::Input> other_inputs,
    Outputs (*compute)(const Call&)) {
  for (const golden::Input& other : other_inputs)
    call.others.emplace_back(TensorOf(other));
  std::vector<golden::Bits> bits;
  for (const Tensor& output : compute(call)) bits.push_back(output.Read());
  return bits;
}

}  // namespace

uint64_t DigestOf(std::span<const golden::Reduction> reductions,
                  const golden::Recipe& recipe, const Method& method,
                  Outputs (*compute)(const Call&)) {
  const auto bits_of_outputs = [&](std::span<const golden::Input> inputs,
                                   const golden::Reduction& reduction) {
    const Tensor input = TensorOf(inputs.front());
    Call call = {.op = method.op,
                 .input = input,
                 .axes = reduction.axes,
                 .parameter = method.parameter};
    if (reduction.wide) call.floats = input.format().accumulator();
    return BitsOfOutputs(call, inputs.subspan(1), compute);
  };
  return golden::DigestOf(reductions, recipe,
                          GoldenSignature(SignatureOf(method.op)),
                          bits_of_outputs);
}

uint64_t DigestOfMap(const golden::Recipe& recipe, std::string_view op,
                     int num_inputs, Outputs (*compute)(const Call&)) {
  const auto bits_of_outputs = [&](std::span<const golden::Input> inputs,
                                   const golden::Reduction& /*reduction*/) {
    const Tensor input = TensorOf(inputs.front());
    return BitsOfOutputs({.op = op, .input = input}, inputs.subspan(1),
                         compute);
  };
  return golden::DigestOf(
      golden::Reductions(), recipe,
      {.inputs = std::vector(num_inputs, Role::kData), .is_map = true},
      bits_of_outputs);
}

}  // namespace treefold::test

#include "tests/conformance/map/samples.h"

#include <cmath>
#include <numbers>

#include "tests/support/data/random.h"

namespace treefold::test {
namespace {

// The ends of each range, and the kinks of the activations.
std::vector<uint64_t> Specials(const Format& format) {
  std::vector<uint64_t> bits = {0,
                                1,
                                uint64_t{1} << format.mantissa_bits,
                                format.infinity() - 1,
                                format.infinity(),
                                format.canonical_nan() + 1};
  for (const double x :
       {0.5, 1.0, 2.0, 2.5, 3.0, 6.0, 20.0, 0x1p20, 0x1p23 + 1}) {
    bits.push_back(format.Encode(x));
  }
  for (size_t i = 0, count = bits.size(); i < count; ++i)
    bits.push_back(bits[i] | format.sign_bit());
  return bits;
}

uint64_t Sample(const Format& format, Random& random) {
  const double x = random.Signed();
  switch (random.Below(8)) {
    case 0:
      return random.Bits() >> (64 - 8 * format.bytes);
    case 1:  // As far as exponentials overflow and underflow.
      return format.Encode(160 * x);
    case 2:
      return format.Encode(1 + x * PowerOfTwo(random.Between(-24, -1)));
    case 3:
      return format.Encode(x * PowerOfTwo(random.Between(-30, 30)));
    case 4:  // Where reducing an angle cancels.
      return format.Encode(std::round(x * PowerOfTwo(random.Between(1, 22))) *
                           std::numbers::pi / 2);
    default:
      return format.Encode(x * PowerOfTwo(random.Between(-1, 4)));
  }
}

Tensor TensorOf(const Format& format, const std::vector<uint64_t>& bits) {
  Tensor tensor(format, {std::ssize(bits)});
  tensor.Write(bits);
  return tensor;
}

}  // namespace

std::vector<Tensor> SampledInputs(int num_inputs, const Format& format,
                                  int64_t count) {
  const std::vector<uint64_t> specials = Specials(format);
  const size_t n = specials.size();
  std::vector<Tensor> inputs;
  for (int from_end = num_inputs - 1; from_end >= 0; --from_end) {
    Random random(from_end);
    std::vector<uint64_t> bits;
    bits.reserve(n * n + count);
    for (size_t i = 0; i < n * n; ++i) {
      bits.push_back(from_end == 0   ? specials[i % n]
                     : from_end == 1 ? specials[i / n]
                                     : random.Among(specials));
    }
    for (int64_t i = 0; i < count; ++i) bits.push_back(Sample(format, random));
    inputs.push_back(TensorOf(format, bits));
  }
  return inputs;
}

std::vector<Tensor> SixteenBitInputs(int num_inputs, const Format& format,
                                     int step) {
  std::vector<uint64_t> bits;
  for (int each = 0; each < 1 << 16; each += step) bits.push_back(each);
  Random random(step);
  std::vector<Tensor> inputs;
  for (int i = 0; i < num_inputs; ++i) {
    inputs.push_back(TensorOf(format, bits));
    random.Shuffle(bits);
  }
  return inputs;
}

}  // namespace treefold::test

#include "tests/support/data/values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace treefold::test {
namespace {

using Row = std::span<uint64_t>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Of either sign, in one of the binades from 2^first to 2^last. The binade
// below the lowest stands for the subnormals.
uint64_t InBinades(const Format& format, Random& random, int first, int last) {
  const uint64_t biased = random.Between(first, last) + format.max_exponent;
  const uint64_t sign_and_mantissa =
      format.sign_bit() | ((uint64_t{1} << format.mantissa_bits) - 1);
  return biased << format.mantissa_bits | (random.Bits() & sign_and_mantissa);
}

// Kernels go wrong at the ends of rows and tiles, so those are likely.
uint64_t& Somewhere(Random& random, Row row) {
  const int64_t any = random.Below(std::ssize(row));
  const auto tile = static_cast<int64_t>(std::bit_floor<uint64_t>(any));
  const int64_t last = std::ssize(row) - 1;
  return row[random.Pick<int64_t>(
      {0, last, last, any, any, tile, std::max<int64_t>(tile - 1, 0)})];
}

uint64_t AnyNaN(const Format& format, Random& random) {
  return format.infinity() | InBinades(format, random, 0, 0) | 1;
}

uint64_t AnyInfinity(const Format& format, Random& random) {
  return format.Encode(random.Pick({kInfinity, -kInfinity}));
}

void Ordinary(const Format& format, Random& random, Row row) {
  for (uint64_t& x : row) x = InBinades(format, random, -12, 2);
  if (row.size() < 16) return;
  for (int i = random.Between(1, 2); i > 0; --i) {
    Somewhere(random, row) = format.Encode(9);
    Somewhere(random, row) = format.Encode(-9);
  }
}

void Absorbing(const Format& format, Random& random, Row row) {
  Ordinary(format, random, row);
  for (int i = random.Between(1, 3); i > 0; --i) {
    const uint64_t large = InBinades(format, random, 14, 15);
    row[random.Below(std::ssize(row))] = large;
    Somewhere(random, row) = large ^ format.sign_bit();
  }
}

void Sparse(const Format& format, Random& random, Row row) {
  std::ranges::fill(row, 0);
  const int64_t middle = &Somewhere(random, row) - row.data();
  const int64_t reach = int64_t{4} << random.Below(8);
  const int64_t end = std::min(middle + reach, std::ssize(row));
  for (int64_t i = std::max<int64_t>(middle - reach, 0); i < end; ++i) {
    row[i] = InBinades(format, random, -12, 2);
  }
}

template <uint64_t (*Special)(const Format&, Random&)>
void Sprinkled(const Format& format, Random& random, Row row) {
  Ordinary(format, random, row);
  for (int i = random.Between(1, 3); i > 0; --i) {
    Somewhere(random, row) = Special(format, random);
  }
}

void NaNsAndInfinities(const Format& format, Random& random, Row row) {
  Sprinkled<AnyInfinity>(format, random, row);
  Somewhere(random, row) = AnyNaN(format, random);
}

void Constant(const Format& format, Random& random, Row row) {
  const double value = random.Pick({-kInfinity, -kInfinity, kInfinity, 0.3, 0.0,
                                    -0.0, format.largest(), -format.largest()});
  std::ranges::fill(row, format.Encode(value));
}

// Zeros of one sign, among numbers of that sign, with a zero of the other.
void SignedZeros(const Format& format, Random& random, Row row) {
  const uint64_t sign = random.Pick<uint64_t>({0, format.sign_bit()});
  const uint64_t other = random.Pick<uint64_t>({0, 1, format.Encode(1)});
  for (uint64_t& x : row) x = sign | (random.OneIn(2) ? other : 0);
  Somewhere(random, row) = sign ^ format.sign_bit();
}

void Ties(const Format& format, Random& random, Row row) {
  const int spread = random.Pick({1, 3, 40});
  for (uint64_t& x : row) x = format.Encode(random.Between(-spread, spread));
}

// Neighbouring numbers, rising or falling, so that the extreme keeps moving.
void Ramp(const Format& format, Random& random, Row row) {
  const uint64_t first = InBinades(format, random, -2, -2);
  const uint64_t steps = std::min<uint64_t>(row.size(), 512);
  for (size_t i = 0; i < row.size(); ++i) {
    row[i] = first + i * steps / row.size();
  }
}

void WholeRange(const Format& format, Random& random, Row row) {
  const int top = random.Between(0, format.max_exponent);
  for (uint64_t& x : row) {
    x = InBinades(format, random, -format.max_exponent, top);
  }
}

// Sums overflow, and means must not.
void Huge(const Format& format, Random& random, Row row) {
  const int top = format.max_exponent;
  const uint64_t sign = random.Pick<uint64_t>({0, format.sign_bit()});
  for (uint64_t& x : row) x = sign | InBinades(format, random, top - 2, top);
}

void Subnormals(const Format& format, Random& random, Row row) {
  const int bottom = -format.max_exponent;
  const int top = bottom + random.Between(0, 1);
  for (uint64_t& x : row) x = InBinades(format, random, bottom, top);
}

// A tail or a scatter of masked logits, which may leave only one.
void Masked(const Format& format, Random& random, Row row) {
  const uint64_t mask =
      format.Encode(random.Pick({-kInfinity, -1e9, -format.largest()}));
  Ordinary(format, random, row);
  const int64_t kept = random.Below(std::ssize(row));
  const bool tail = random.OneIn(2);
  for (int64_t i = 0; i < std::ssize(row); ++i) {
    if (tail ? i >= kept : !random.OneIn(8)) row[i] = mask;
  }
  Somewhere(random, row) = format.Encode(1.5);
}

// Logits of which one has nearly all of the probability.
void Confident(const Format& format, Random& random, Row row) {
  const double top = random.Pick({0.0, 20 * random.Signed()});
  const double gap = std::log(row.size()) + random.Pick({1, 3, 9, 20, 60});
  for (uint64_t& x : row) x = format.Encode(top - gap + random.Signed());
  (random.OneIn(2) ? row.back() : Somewhere(random, row)) = format.Encode(top);
}

// Probabilities that are subnormal, or just too small for that.
void Underflowing(const Format& format, Random& random, Row row) {
  const double middle = format == kFloat64 ? -727 : -96;
  const double top = random.Pick({0.0, 20 * random.Signed()});
  for (uint64_t& x : row) {
    x = format.Encode(top + middle + 24 * random.Signed());
  }
  for (int i = random.Between(1, 3); i > 0; --i) {
    Somewhere(random, row) = format.Encode(top);
  }
}

// Around and beyond the size from which the maximum is subtracted first.
void Offset(const Format& format, Random& random, Row row) {
  const int threshold = format == kFloat64 ? 32 : 16;
  const int exponent = threshold + random.Pick({-9, -1, 0, 0, 1, 6, 20});
  const double size = std::min(PowerOfTwo(exponent), format.largest() - 64);
  const double offset = random.Pick({size, -size}) - random.Between(0, 12);
  for (uint64_t& x : row) x = format.Encode(offset + 6 * random.Signed());
}

// So close together that the mean's own error counts, at any scale.
void Clustered(const Format& format, Random& random, Row row) {
  const int reach = format.max_exponent - 1;
  const int exponent = random.OneIn(2) ? random.Between(-reach, reach) : 12;
  const uint64_t first = InBinades(format, random, exponent, exponent);
  const int spread = random.Pick({1, 2, 2, 30});
  const int rarity = random.Pick({1, 1, 50});
  for (uint64_t& x : row) {
    x = first + (random.OneIn(rarity) ? random.Below(spread) : 0);
  }
}

// Around the sizes at which squares overflow, or are summed again scaled up.
void AwkwardSquares(const Format& format, Random& random, Row row) {
  const int exponent = format == kFloat16   ? random.Pick({-12, 8})
                       : format == kFloat64 ? random.Pick({-520, -450, 511})
                                            : random.Pick({-70, -48, -32, 63});
  const int top = exponent + random.Between(format == kFloat16 ? 0 : -6, 2);
  for (uint64_t& x : row) x = InBinades(format, random, top - 2, top);
}

// Each factor keeps the running product within a binade of 1.
void Factors(const Format& format, Random& random, Row row) {
  double product = 1;
  for (uint64_t& x : row) {
    const int exponent = std::abs(product) < 1 ? 0 : -1;
    x = InBinades(format, random, exponent, exponent);
    product *= format.Decode(x);
  }
  if (random.OneIn(2)) return;
  const uint64_t shift = static_cast<uint64_t>(format.max_exponent - 2)
                         << format.mantissa_bits;
  const size_t count = 1 + random.Below(std::ssize(row)) / 2;
  for (size_t i = 0; i < std::min(count, row.size() / 2); ++i) {
    row[i] += shift;
    row[row.size() - 1 - i] -= shift;
  }
}

void OddIntegers(const Format& format, Random& random, Row row) {
  for (uint64_t& x : row) x = random.Bits() >> (64 - 8 * format.bytes) | 1;
  if (random.OneIn(4)) Somewhere(random, row) = 2 * random.Below(2);
}

// A single bit, anywhere, makes an element true; but for a float's sign.
void Truths(const Format& format, Random& random, Row row) {
  const int bits = 8 * format.bytes - (format.is_float() ? 1 : 0);
  const auto draw = [&](bool truth) -> uint64_t {
    if (!format.is_float())
      return truth ? uint64_t{1} << random.Below(bits) : 0;
    const uint64_t sign = random.Bits() & format.sign_bit();
    if (!truth) return sign;
    return random.OneIn(16) ? AnyNaN(format, random)
                            : sign | uint64_t{1} << random.Below(bits);
  };
  const bool usual = random.OneIn(2);
  const bool scattered = random.OneIn(5);
  for (uint64_t& x : row) x = draw(scattered ? random.OneIn(2) : usual);
  if (!random.OneIn(3)) Somewhere(random, row) = draw(!usual);
}

void WithGaps(const Format& format, Random& random, Row row) {
  Ordinary(format, random, row);
  const int rarity = random.Pick({1, 2, 10, 10, 1000});
  for (uint64_t& x : row) {
    if (random.OneIn(rarity)) x = AnyNaN(format, random);
  }
  if (random.OneIn(2)) {
    Somewhere(random, row) = format.Encode(random.Pick({-kInfinity, 1.0, 9.0}));
  }
}

// The middle of the range leaves the extremes to a few chosen places.
void Integers(const Format& format, Random& random, Row row) {
  if (format == kBool) return Truths(format, random, row);
  const Integer lowest = format.DecodeInteger(format.lowest());
  const Integer quarter = Integer{1} << (8 * format.bytes - 2);
  const auto in_quarters = [&](int first, int count) {
    return format.Wrap(lowest + first * quarter +
                       (random.Bits() & (count * quarter - 1)));
  };
  if (random.OneIn(16)) {
    std::ranges::fill(row, random.Pick({format.lowest(), format.highest()}));
    return;
  }
  const bool whole_range = random.OneIn(4);
  for (uint64_t& x : row)
    x = whole_range ? in_quarters(0, 4) : in_quarters(1, 2);
  for (const uint64_t extreme : {in_quarters(0, 1), in_quarters(3, 1)}) {
    for (int i = random.Between(0, 2); i > 0; --i) {
      Somewhere(random, row) = extreme;
    }
  }
}

constexpr std::array<Pattern, 16> kUnusual = {{
    {"nans", Sprinkled<AnyNaN>},
    {"infinities", Sprinkled<AnyInfinity>},
    {"nans and infinities", NaNsAndInfinities},
    {"constant", Constant},
    {"signed zeros", SignedZeros},
    {"ties", Ties},
    {"ramp", Ramp},
    {"whole range", WholeRange},
    {"huge", Huge},
    {"subnormals", Subnormals},
    {"masked", Masked},
    {"confident", Confident},
    {"underflowing", Underflowing},
    {"offset", Offset},
    {"clustered", Clustered},
    {"awkward squares", AwkwardSquares},
}};

void Mixed(const Format& format, Random& random, Row row) {
  const Pattern& pattern =
      random.OneIn(2) ? kOrdinary : kUnusual[random.Below(kUnusual.size())];
  pattern.fill(format, random, row);
}

}  // namespace

constinit const Pattern kOrdinary = {"ordinary", Ordinary};
constinit const Pattern kAbsorbing = {"absorbing", Absorbing};
constinit const Pattern kConfident = {"confident", Confident};
constinit const Pattern kSparse = {"sparse", Sparse};
constinit const Pattern kFactors = {"factors", Factors, OddIntegers};
constinit const Pattern kTruths = {"truths", Truths, Truths};
constinit const Pattern kWithGaps = {"with gaps", WithGaps};
constinit const Pattern kMixed = {"mixed", Mixed};

std::span<const Pattern> UnusualPatterns() { return kUnusual; }

void Fill(Tensor& tensor, const Axes& axes, const Pattern& pattern,
          Random& random) {
  std::vector<uint64_t> bits(tensor.size());
  const Format& format = tensor.format().part();
  Pattern::Filler fill =
      format.is_float() ? pattern.fill : pattern.fill_integers;
  if (fill == nullptr) fill = Integers;
  const int64_t length = RowLength(tensor.shape(), axes);
  for (size_t first = 0; first < bits.size(); first += length) {
    fill(format, random, Row(bits).subspan(first, length));
  }
  tensor.Write(bits, axes);
}

}  // namespace treefold::test

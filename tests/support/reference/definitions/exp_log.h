#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_EXP_LOG_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_EXP_LOG_H_

#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

namespace treefold::test::definition {

// Polynomials are listed from the highest power down.
template <class T>
struct Constants;

template <>
struct Constants<float> {
  static constexpr float kLn2High = 0x1.62e430p-1F;
  static constexpr float kLn2Low = -0x1.05c610p-29F;
  static constexpr float kLog2E = 0x1.715476p+0F;
  static constexpr float kSqrt2 = 0x1.6a09e6p+0F;
  static constexpr float kSubtractFrom = 0x1p16F;
  static constexpr float kDepth = 104;
  static constexpr int kScale = 32;
  static constexpr std::array<float, 7> kExp = {0x1.6a3a3ep-10F,
                                                0x1.123bbep-7F,
                                                0x1.5558d4p-5F,
                                                0x1.555490p-3F,
                                                0x1.fffffcp-2F,
                                                1,
                                                1};
  static constexpr std::array<float, 3> kLog = {0x1.31e3bap-2F, 0x1.995eb4p-2F,
                                                0x1.55557ap-1F};
};

template <>
struct Constants<double> {
  static constexpr double kLn2High = 0x1.62e42fefa39efp-1;
  static constexpr double kLn2Low = 0x1.abc9e3b39803fp-56;
  static constexpr double kLog2E = 0x1.71547652b82fep+0;
  static constexpr double kSqrt2 = 0x1.6a09e667f3bcdp+0;
  static constexpr double kSubtractFrom = 0x1p32;
  static constexpr double kDepth = 746;
  static constexpr int kScale = 64;
  static constexpr std::array<double, 12> kExp = {0x1.af38a0d2d9620p-26,
                                                  0x1.28917e2c43a66p-22,
                                                  0x1.71de0db21e27fp-19,
                                                  0x1.a019b9133a48ap-16,
                                                  0x1.a01a01a7c327ap-13,
                                                  0x1.6c16c1788a49bp-10,
                                                  0x1.11111111109b4p-7,
                                                  0x1.5555555553d67p-5,
                                                  0x1.5555555555556p-3,
                                                  0x1.0000000000001p-1,
                                                  1,
                                                  1};
  static constexpr std::array<double, 7> kLog = {
      0x1.2f0735e97b6d9p-3, 0x1.39a18ea34791dp-3, 0x1.74664086f7247p-3,
      0x1.c71c5201ec934p-3, 0x1.24924941f9b6bp-2, 0x1.999999997fd28p-2,
      0x1.5555555555592p-1};
};

template <class T>
T Horner(const auto& coefficients, T x) {
  T sum = coefficients[0];
  for (size_t i = 1; i < coefficients.size(); ++i)
    sum = std::fma(sum, x, coefficients[i]);
  return sum;
}

// exp(x) = p * 2^n.
template <class T>
struct SplitExp {
  using C = Constants<T>;

  explicit SplitExp(T x) {
    const T rounder = 1.5F / std::numeric_limits<T>::epsilon();
    n = std::fma(x, C::kLog2E, rounder) - rounder;
    r = std::fma(-n, C::kLn2Low, std::fma(-n, C::kLn2High, x));
    p = Horner(C::kExp, r);
  }

  // exp(x) - 1, if n is 0.
  T LessOne() const {
    return Horner(std::span(C::kExp).first(C::kExp.size() - 1), r) * r;
  }

  T r;
  T p;
  T n;
};

// Of a log-probability, which is never as much as 64.
template <class T>
T Exp(T x) {
  if (x <= -Constants<T>::kDepth) return 0;
  if (!(x < 64)) return x * std::numeric_limits<T>::infinity();
  const SplitExp e(x);
  return std::ldexp(e.p, static_cast<int>(e.n));
}

template <class T>
int NearestLog2(T s) {
  return std::ilogb(s * Constants<T>::kSqrt2);
}

// addend + log(all / top), where rest is all - top.
template <class T>
T PlusLog(T addend, T all, T top, T rest) {
  using C = Constants<T>;
  const T s = all / top;
  const int exponent = NearestLog2(s);
  const T m = std::ldexp(s, -exponent);
  const T u = exponent == 0 ? rest / (all + top) : (m - 1) / (m + 1);
  const T log_m = std::fma(u * (u * u), Horner(C::kLog, u * u), 2 * u);
  const auto k = static_cast<T>(exponent);
  const T product = k * C::kLn2High;
  const T head = addend + product;
  const T lost =
      (product - (head - addend)) + std::fma(k, C::kLn2High, -product);
  return head + (std::fma(k, C::kLn2Low, log_m) + lost);
}

}  // namespace treefold::test::definition

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_DEFINITIONS_EXP_LOG_H_

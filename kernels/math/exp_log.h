// exp and log from exactly defined operations, so that every device agrees.

#ifndef TREEFOLD_KERNELS_MATH_EXP_LOG_H_
#define TREEFOLD_KERNELS_MATH_EXP_LOG_H_

#include "kernels/inline.h"
#include "kernels/math/lanes.h"

namespace treefold {

// ln 2 as the nearest number of V's type, and what that leaves out.
template <class V>
inline constexpr ScalarOf<V> kLn2High =
    kIsFloat32<V> ? 0x1.62e430p-1 : 0x1.62e42fefa39efp-1;
template <class V>
inline constexpr ScalarOf<V> kLn2Low =
    kIsFloat32<V> ? -0x1.05c610p-29 : 0x1.abc9e3b39803fp-56;

template <class V>
inline constexpr ScalarOf<V> kLog2E =
    kIsFloat32<V> ? 0x1.715476p+0 : 0x1.71547652b82fep+0;

// Horner's rule. The constant term comes first.
template <class V>
TREEFOLD_INLINE V Polynomial([[maybe_unused]] V x, ScalarOf<V> constant,
                             auto... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return V(constant);
  } else {
    return Fma(Polynomial(x, higher...), x, V(constant));
  }
}

// (exp(r) - 1) / r for |r| up to a little over ln(2) / 2. Before rounding, the
// relative error of exp is then 3.3e-9 in float32 and 1.6e-17 in float64.
template <class V>
TREEFOLD_INLINE V ExpSlope(V r) {
  if constexpr (kIsFloat32<V>) {
    return Polynomial(r, 1.0F, 0x1.fffffcp-2F, 0x1.555490p-3F, 0x1.5558d4p-5F,
                      0x1.123bbep-7F, 0x1.6a3a3ep-10F);
  } else {
    return Polynomial(r, 1.0, 0x1.0000000000001p-1, 0x1.5555555555556p-3,
                      0x1.5555555553d67p-5, 0x1.11111111109b4p-7,
                      0x1.6c16c1788a49bp-10, 0x1.a01a01a7c327ap-13,
                      0x1.a019b9133a48ap-16, 0x1.71de0db21e27fp-19,
                      0x1.28917e2c43a66p-22, 0x1.af38a0d2d9620p-26);
  }
}

// The integer nearest to x / ln 2, plus `carrier`.
template <class V>
TREEFOLD_INLINE V CarriedLog2OfExp(V x, V carrier) {
  return Fma(x, V(kLog2E<V>), carrier);
}

// x - n ln 2.
template <class V>
TREEFOLD_INLINE V LessLn2Times(V x, V n) {
  return Fma(n, V(-kLn2Low<V>), Fma(n, V(-kLn2High<V>), x));
}

// exp(x) * 2^k to about 1 ulp, where `carrier` is kIntegerCarrier + k. The
// result must be normal, and |x| not far over 2^16 (2^32 in float64).
template <class V>
TREEFOLD_INLINE V ExtendedExp(V x, V carrier) {
  const V carried = CarriedLog2OfExp(x, carrier);
  const V r = LessLn2Times(x, carried - carrier);
  return AddToExponent(Fma(ExpSlope(r), r, V(1)), carried);
}

// exp(-kExpDepth) rounds to zero, but is normal once it is scaled by
// 2^kExpHeadroom.
template <class V>
inline constexpr ScalarOf<V> kExpDepth = kIsFloat32<V> ? 104 : 746;
template <class V>
inline constexpr ScalarOf<V> kExpHeadroom = kIsFloat32<V> ? 32 : 64;

// exp(x) to about 1 ulp, for a log-probability; from kExpCeiling up it is +inf.
// Within ln(2) / 2 of 0 it is 1 + rest, which keeps the bits of a small x, and
// elsewhere it is just `rest`.
template <class V>
struct ExpApart {
  static constexpr ScalarOf<V> kExpCeiling = 64;

  TREEFOLD_INLINE explicit ExpApart(V x) {
    constexpr ScalarOf<V> kUnscale = kIsFloat32<V> ? 0x1p-32 : 0x1p-64;
    const V carrier(kIntegerCarrier<V> + kExpHeadroom<V>);
    const V carried = CarriedLog2OfExp(x, carrier);
    const V r = LessLn2Times(x, carried - carrier);
    const V slope = ExpSlope(r);
    const V exp =
        Select(x > V(-kExpDepth<V>),
               AddToExponent(Fma(slope, r, V(1)), carried) * V(kUnscale), V(0));
    has_one = carried == carrier;
    rest = Select(has_one, slope * r,
                  Select(x < V(kExpCeiling), exp, x * V(kInfinity)));
  }

  MaskOf<V> has_one;
  V rest;
};

// log(m) for m in about [1 / sqrt 2, sqrt 2], to about 2 ulp: 2 atanh(u), where
// u = (m - 1) / (m + 1).
template <class V>
TREEFOLD_INLINE V LogNearOne(V u) {
  const V z = u * u;
  if constexpr (kIsFloat32<V>) {
    return Fma(u * z,
               Polynomial(z, 0x1.55557ap-1F, 0x1.995eb4p-2F, 0x1.31e3bap-2F),
               u + u);
  } else {
    return Fma(u * z,
               Polynomial(z, 0x1.5555555555592p-1, 0x1.999999997fd28p-2,
                          0x1.24924941f9b6bp-2, 0x1.c71c5201ec934p-3,
                          0x1.74664086f7247p-3, 0x1.39a18ea34791dp-3,
                          0x1.2f0735e97b6d9p-3),
               u + u);
  }
}

// The integer nearest to log2(s), for a finite s of at least 1.
template <class V>
TREEFOLD_INLINE V NearestLog2(V s) {
  constexpr ScalarOf<V> kSqrt2 =
      kIsFloat32<V> ? 0x1.6a09e6p+0 : 0x1.6a09e667f3bcdp+0;
  return Exponent(s * V(kSqrt2));
}

// addend + log(s), where s = all / top is finite and at least 1. If s is under
// sqrt 2, this uses `rest`, which is all - top summed apart so that it keeps
// its low bits. The addend is added to k ln 2 first, in case they cancel, and
// the rounding errors of that step are added back, so a large addend is rounded
// only once.
template <class V>
TREEFOLD_INLINE V AddLog(V addend, V all, V top, V rest) {
  const V s = all / top;
  const V k = NearestLog2(s);
  const V m = AddToExponent(s, V(kIntegerCarrier<V>) - k);
  const V log_m = LogNearOne(Select(k == V(0), rest, m - V(1)) /
                             Select(k == V(0), all + top, m + V(1)));
  const V product = k * V(kLn2High<V>);
  const V head = addend + product;
  const V lost = (product - (head - addend)) + Fma(k, V(kLn2High<V>), -product);
  return head + (Fma(k, V(kLn2Low<V>), log_m) + lost);
}

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_MATH_EXP_LOG_H_

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_PRODUCT_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_PRODUCT_H_

#include <limits>

#include "kernels/reduce/functions/reducer.h"
#include "ops/result.h"

namespace treefold {

// The product without rescue. A partial product near the subnormal range
// becomes 0 and stays so, which tells Product to take the row again.
template <class V>
struct PlainProduct {
  using State = V;
  static constexpr ReducerTraits kTraits = {.cost = 2,
                                            .needs_tree = kIsFloat<V>};

  TREEFOLD_INLINE static V Identity() { return V(1); }
  TREEFOLD_INLINE V MapIn(V x) const { return x; }
  TREEFOLD_INLINE static V Reduce(V a, V b) {
    const V product = a * b;
    if constexpr (kIsFloat<V>) {
      constexpr ScalarOf<V> kSafe = 2 * std::numeric_limits<ScalarOf<V>>::min();
      return Select(Abs(product) < V(kSafe), V(0), product);
    } else {
      return product;
    }
  }
  TREEFOLD_INLINE void MapOut(V total, V /*count*/, auto& row) const {
    row.Put(Result::kValue, total);
  }
};

// The product with an exponent of unbounded range. Powers of two change no
// rounding, so the plain product is the same unless it has left the range.
template <class V>
class Product {
 public:
  using Prior = PlainProduct<V>;

  // The exponent is in two parts, each a whole number that a float holds.
  struct State {
    V mantissa;  // In [1, 2) but for its sign; or else 0, infinite or NaN.
    V low;
    V high;  // A multiple of 2^20.
  };
  static constexpr ReducerTraits kTraits = {.cost = 3, .needs_tree = true};

  TREEFOLD_INLINE Product(const Prior& /*prior*/, V plain, V /*count*/)
      : plain_(plain) {}

  TREEFOLD_INLINE MaskOf<V> Needed() const { return !IsRegular(plain_); }

  TREEFOLD_INLINE static State Identity() { return {V(1), V(0), V(0)}; }

  TREEFOLD_INLINE State MapIn(V x) const {
    const MaskOf<V> is_small = Abs(x) < V(1);  // Perhaps subnormal.
    const V normal = Select(is_small, x * V(0x1p64F), x);
    const V exponent = Exponent(Abs(normal));
    return {Select(IsRegular(x), TimesPowerOfTwo(normal, -exponent), x),
            exponent - Select(is_small, V(64), V(0)), V(0)};
  }

  TREEFOLD_INLINE static State Reduce(State a, State b) {
    constexpr ScalarOf<V> kHighCarrier = kIntegerCarrier<V> * 0x1p20F;
    const V product = a.mantissa * b.mantissa;
    const MaskOf<V> carries = Abs(product) >= V(2);
    const V low = a.low + b.low + Select(carries, V(1), V(0));
    const V moved = low + V(kHighCarrier) - V(kHighCarrier);
    return {Select(carries, product * V(0.5F), product), low - moved,
            a.high + b.high + moved};
  }

  TREEFOLD_INLINE void MapOut(State total, V /*count*/, auto& row) const {
    row.Put(Result::kValue, AnyLane(Needed())
                                ? Select(Needed(), Value(total), plain_)
                                : plain_);
  }

 private:
  TREEFOLD_INLINE static MaskOf<V> IsRegular(V x) {
    return IsFinite(x) && x != V(0);
  }

  TREEFOLD_INLINE static V TimesPowerOfTwo(V x, V exponent) {
    return AddToExponent(x, V(kIntegerCarrier<V>) + exponent);
  }

  // In two steps, of which only the second can round.
  TREEFOLD_INLINE static V Value(State total) {
    constexpr float kPastRange = kIsFloat32<V> ? 200 : 2000;
    const V exponent = MinOrNaN(
        MaxOrNaN(total.high + total.low, V(-kPastRange)), V(kPastRange));
    const V half =
        Fma(exponent, V(0.5F), V(kIntegerCarrier<V>)) - V(kIntegerCarrier<V>);
    return total.mantissa * TimesPowerOfTwo(V(1), half) *
           TimesPowerOfTwo(V(1), exponent - half);
  }

  V plain_;
};

template <class V>
  requires(!kIsFloat<V>)
class Product<V> : public PlainProduct<V> {};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_PRODUCT_H_

// Sums of squares, and how they are kept in range.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SQUARES_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SQUARES_H_

#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"
#include "ops/result.h"

namespace treefold {

// Scaling by this, or by one over it, brings the square of any number whose own
// square is out of range well inside it.
template <class V>
inline constexpr ScalarOf<V> kSquareScale = kIsFloat32<V> ? 0x1p90 : 0x1p600;

// What to scale a row by, given what its squares came to without.
template <class V>
TREEFOLD_INLINE V ScaleForSquares(MaskOf<V> too_large, MaskOf<V> too_small) {
  return Select(too_large, V(1 / kSquareScale<V>),
                Select(too_small, V(kSquareScale<V>), V(1)));
}

// One over such a scale, with no division.
template <class V>
TREEFOLD_INLINE V Unscale(V scale) {
  return ScaleForSquares<V>(scale > V(1), scale < V(1));
}

template <class V>
struct Squares : Sum<V> {
  TREEFOLD_INLINE V MapIn(V x) const { return x * x; }
};

// The Euclidean norm. A row whose squares may have overflowed or underflowed is
// summed again, scaled.
template <class V>
class Norm : public Sum<V> {
 public:
  using Prior = Squares<V>;

  TREEFOLD_INLINE Norm(const Prior& /*prior*/, V squares, V /*count*/)
      : scale_(ScaleForSquares<V>(!IsFinite(squares), squares < V(kTooSmall))) {
  }

  TREEFOLD_INLINE MaskOf<V> Needed() const { return scale_ != V(1); }

  TREEFOLD_INLINE V MapIn(V x) const {
    const V scaled = x * scale_;
    return scaled * scaled;
  }

  TREEFOLD_INLINE void MapOut(V squares, V /*count*/, auto& row) const {
    const V unscale = Unscale(scale_);
    row.Put(Result::kValue, Sqrt(Abs(squares)) * unscale);
    row.Put(Result::kSum, Abs(squares) * unscale * unscale);
  }

 protected:
  TREEFOLD_INLINE V scale() const { return scale_; }

 private:
  // From here up, all the squares that underflowed are too little to matter.
  static constexpr ScalarOf<V> kTooSmall = kIsFloat32<V> ? 0x1p-64 : 0x1p-900;

  V scale_;
};

template <class V>
struct SquaredErrors : Sum<V> {
  static constexpr ReducerTraits kTraits = {
      .cost = 2, .needs_tree = true, .reads = {.data = 2}};

  TREEFOLD_INLINE V MapIn(V x, V y) const {
    const V error = (x - y) * scale;
    return error * error;
  }

  V scale = V(1);
};

// Their sum and mean. If the sum overflows, the mean may yet be finite.
template <class V>
struct Distance : SquaredErrors<V> {
  using Prior = SquaredErrors<V>;

  TREEFOLD_INLINE Distance(const Prior& /*prior*/, V squares, V /*count*/) {
    this->scale = Select(IsFinite(squares), V(1), V(1 / kSquareScale<V>));
  }

  TREEFOLD_INLINE MaskOf<V> Needed() const { return this->scale != V(1); }

  TREEFOLD_INLINE void MapOut(V squares, V count, auto& row) const {
    const V unscale = Unscale(this->scale);
    row.Put(Result::kSum, Abs(squares) * unscale * unscale);
    row.Put(Result::kMean, squares / count * unscale * unscale);
  }
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_SQUARES_H_

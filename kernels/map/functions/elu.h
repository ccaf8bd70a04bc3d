// ELU, which is also SELU and CELU.

#ifndef TREEFOLD_KERNELS_MAP_FUNCTIONS_ELU_H_
#define TREEFOLD_KERNELS_MAP_FUNCTIONS_ELU_H_

#include "kernels/inline.h"
#include "kernels/map/functions/exponentials.h"
#include "kernels/map/functions/two_floats.h"
#include "kernels/map/functions/vocabulary.h"
#include "kernels/math/lanes.h"

namespace treefold::map {

template <class V>
TREEFOLD_INLINE V Elu(V x, V alpha, V scale, V input_scale) {
  return Select(x > V(0), x * scale, Expm1(x * input_scale) * (alpha * scale));
}

template <class V>
TREEFOLD_INLINE V EluBackward(V gradient, V x, V alpha, V scale,
                              V input_scale) {
  const V exp = Exp(ExactProduct(x, input_scale));
  return gradient *
         Select(x > V(0), scale, exp * (alpha * scale * input_scale));
}

template <class V>
TREEFOLD_INLINE V EluBackwardFromResult(V gradient, V y, V alpha, V scale,
                                        V input_scale) {
  return gradient * Select(y > V(0), scale, (y + alpha * scale) * input_scale);
}

}  // namespace treefold::map

#endif  // TREEFOLD_KERNELS_MAP_FUNCTIONS_ELU_H_

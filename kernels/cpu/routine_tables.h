// Each target's way in: the Routines of every reducer for elements of type T,
// in the order of reducers/list.inc. Call one only on a CPU that can run it.

#ifndef TREEFOLD_KERNELS_CPU_ROUTINE_TABLES_H_
#define TREEFOLD_KERNELS_CPU_ROUTINE_TABLES_H_

#include "kernels/cpu/routines.h"

#define TREEFOLD_DECLARE_TARGET(target) \
  namespace treefold::cpu::target {     \
  template <class T>                    \
  const Routines* EveryReducer();       \
  }

TREEFOLD_DECLARE_TARGET(avx512)
TREEFOLD_DECLARE_TARGET(avx2)
TREEFOLD_DECLARE_TARGET(neon)
TREEFOLD_DECLARE_TARGET(portable)

#undef TREEFOLD_DECLARE_TARGET

#endif  // TREEFOLD_KERNELS_CPU_ROUTINE_TABLES_H_

// Compiled for each target and for each TREEFOLD_ELEMENT. All reducers are in
// one file because they share passes: a softmax begins with the code of a max.

#include "kernels/cpu/routine_tables.h"
#include "kernels/cpu/simd/routines_of.h"
#include "kernels/reducers/all_reducers.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <class T>
const Routines* EveryReducer() {
  static constexpr Routines kTable[] = {
#define TREEFOLD_REDUCER(name, Reducer) RoutinesOf<Reducer, T>(),
#include "kernels/reducers/list.inc"
#undef TREEFOLD_REDUCER
  };
  return kTable;
}

template const Routines* EveryReducer<TREEFOLD_ELEMENT>();

}  // namespace treefold::cpu::TREEFOLD_TARGET

// What a kernel's shape depends on, for the kernels and for the host alike.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_WORKLOAD_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_WORKLOAD_H_

#include <algorithm>
#include <type_traits>

#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// Stands in place of an element type for the general kernels, which learn the
// types at run time, and hold the elements as accumulators.
struct General {};

template <class T>
inline constexpr bool kIsGeneral = std::is_same_v<T, General>;

// A reducer and its input type, as plain data. For the general kernels, read
// "fragment" for "pack" below.
struct Workload {
  bool is_general;
  int element_bytes;  // In registers.
  Reads reads;
  int state_bytes;       // The largest of any pass.
  int all_states_bytes;  // One of each pass.
  int num_passes;
  bool needs_tree;  // In any pass.
  bool writes_elements;
  bool epilogue_uses_position;
  bool follows_lead;
  bool sums_twice;  // For the sake of confident rows.
  bool rereads;     // Whether it is sure to need the elements more than once.

  constexpr int pack_length() const {
    return is_general ? kFragmentLength : kPackBytes / element_bytes;
  }

  // Whether a thread of the general kernels needs over 128 registers.
  constexpr bool is_crowded() const {
    const bool has_many_sums =
        needs_tree && state_bytes >= 16 && state_bytes > 2 * element_bytes;
    return is_general &&
           (has_many_sums || (element_bytes == 8 && reads.coefficients > 0));
  }

  // The packs that a thread holds of a row. More packs amortise the shuffles
  // and barriers better, but 64 accumulators overflow the registers and, as
  // unrolled code, the instruction cache.
  constexpr int row_packs(Access access) const {
    if (is_general) return 16 / (element_bytes * reads.data);  // 32 registers.
    const bool roomy =
        element_bytes == 4 || (element_bytes == 2 && !writes_elements);
    return access == Access::kLongRows && roomy ? 8 : 4;
  }

  // The most warps in a block of rows: fewer where a thread needs more
  // registers than the 64 that a full block leaves it.
  constexpr int max_warps(Access access) const {
    if (access == Access::kShortRows) return kRowBlockWarps;
    if (access == Access::kStridedRows)
      return state_bytes > 24 ? 8 : is_crowded() ? 12 : 16;
    return (element_bytes == 2 && !writes_elements) || epilogue_uses_position ||
                   (sums_twice && (element_bytes == 8 || !writes_elements))
               ? 24
               : kMaxBlockWarps;
  }

  // The minimum blocks of __launch_bounds__. With 0, the compiler aims at
  // higher occupancy, and spills in these kernels.
  constexpr int min_row_blocks(Access access) const {
    const bool sums_exp_of_doubles =
        element_bytes == 8 && follows_lead &&
        (access == Access::kShortRows || sums_twice);
    return access == Access::kStridedRows || epilogue_uses_position ||
                   sums_exp_of_doubles
               ? 1
               : 0;
  }

  // The kind of row kernel that has the largest blocks.
  constexpr Access widest_access() const {
    return is_general ? Access::kStridedRows : Access::kLongRows;
  }

  // The packs in a tile of the column kernel, which a thread has in flight
  // together; and below, the blocks that fit a multiprocessor without spills.
  constexpr int column_packs() const {
    if (is_general) {
      const bool has_many_inputs = reads.data > 1 && reads.coefficients > 0;
      return element_bytes == 8 || has_many_inputs ? 1 : 2;
    }
    return element_bytes == 1 || (element_bytes == 2 && rereads) ? 2 : 4;
  }
  constexpr int column_blocks() const {
    if (is_general) return is_crowded() ? 1 : 2;
    if (epilogue_uses_position && element_bytes == 4) return 2;
    if (element_bytes == 4) return num_passes == 1 ? 4 : 3;
    return element_bytes == 8 && rereads ? 2 : 3;
  }

  // The most tiles in a slice. On the tree, each doubling costs a thread one
  // more state. Bytes need long slices, to leave few partial states.
  constexpr int column_tiles_log2() const {
    return is_general && !needs_tree ? 8 : 5;
  }
};

// What the passes of a reducer come to, its own included.
struct Passes {
  int largest_state_bytes = 0;
  int all_states_bytes = 0;
  int certain = 0;  // Those that no row skips.
  bool needs_tree = false;
};

template <class R>
constexpr Passes PassesOf() {
  Passes prior;
  if constexpr (HasPrior<R>) prior = PassesOf<typename R::Prior>();
  constexpr int kBytes = sizeof(typename R::State);
  return {std::max(prior.largest_state_bytes, kBytes),
          prior.all_states_bytes + kBytes,
          prior.certain + (IsConditional<R> || FindsLead<R> ? 0 : 1),
          prior.needs_tree || R::kTraits.needs_tree};
}

// Whether a pass before R's is sure to have read the row.
template <class R>
inline constexpr bool kFollowsARead = false;
template <HasPrior R>
inline constexpr bool kFollowsARead<R> =
    PassesOf<typename R::Prior>().certain > 0;

template <class R>
inline constexpr EpilogueTraits kEpilogueTraitsOf = {};
template <WritesElements R>
inline constexpr EpilogueTraits kEpilogueTraitsOf<R> = R::Epilogue::kTraits;

// The V of a reducer, which on CUDA is a plain number.
template <class R>
struct NumberOfReducer;
template <template <class> class R, class V>
struct NumberOfReducer<R<V>> {
  using Type = V;
};
template <class R>
using NumberOf = typename NumberOfReducer<R>::Type;

template <class R>
concept HasShortcut = requires { typename R::Shortcut; };

template <class R, class T>
inline constexpr Workload kWorkloadOf = {
    .is_general = kIsGeneral<T>,
    .element_bytes = sizeof(std::conditional_t<kIsGeneral<T>, NumberOf<R>, T>),
    .reads = kAllReads<R>,
    .state_bytes = PassesOf<R>().largest_state_bytes,
    .all_states_bytes = PassesOf<R>().all_states_bytes,
    .num_passes = kNumPasses<R>,
    .needs_tree = PassesOf<R>().needs_tree,
    .writes_elements = WritesElements<R>,
    .epilogue_uses_position = kEpilogueTraitsOf<R>.uses_position,
    .follows_lead = FollowsLead<R>,
    .sums_twice = HasShortcut<R>,
    .rereads = WritesElements<R> || PassesOf<R>().certain > 1};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_WORKLOAD_H_

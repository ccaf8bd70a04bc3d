// A shard is folded in pieces: the largest subtrees that cover it, at most two
// of each size. If a pass needs no tree, the whole shard is one piece.

#ifndef TREEFOLD_KERNELS_REDUCE_SHARD_PIECES_H_
#define TREEFOLD_KERNELS_REDUCE_SHARD_PIECES_H_

#include <cstdint>

#include "kernels/inline.h"

namespace treefold {

struct ShardPiece {
  int number;     // Within its shard.
  int64_t first;  // Within the whole row.
  int64_t length;
};

// Calls visit(piece) along the shard [first, end).
TREEFOLD_INLINE void ForEachPiece(int64_t first, int64_t end, bool needs_tree,
                                  const auto& visit) {
  TREEFOLD_ROLLED
  for (int number = 0; first < end; ++number) {
    int64_t length = end - first;
    if (needs_tree) {
      int64_t subtree = 1;
      while ((first & subtree) == 0 && subtree <= length / 2) subtree *= 2;
      length = subtree;
    }
    visit(ShardPiece{number, first, length});
    first += length;
  }
}

// Where `position` lies in a row that is numbered from its lead. All that is
// before the lead lies at 0.
TREEFOLD_INLINE int64_t PastLead(int64_t position, int64_t lead) {
  return position > lead ? position - lead : 0;
}

// The pieces of a row arrive in order, and build its total on a stack.
struct PieceStack {
  // Goes on from the pieces before `position`, which are on the stack already.
  TREEFOLD_INLINE void Resume(int64_t position) {
    depth = position > 0 ? 1 : 0;
    if (!needs_tree || position == row_length) return;
    TREEFOLD_ROLLED
    for (; (position &= position - 1) != 0; ++depth) {
    }
  }

  // A piece's state goes on top, at `depth`, and joins the entry under it this
  // many times. The last leaves the total alone on the stack.
  TREEFOLD_INLINE int Push(ShardPiece piece) {
    int joins = depth;
    if (needs_tree && piece.first + piece.length < row_length) {
      joins = 0;
      while ((piece.first >> joins & piece.length) != 0) ++joins;
    }
    depth += 1 - joins;
    return joins;
  }

  int64_t row_length;
  bool needs_tree;
  int depth = 0;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_SHARD_PIECES_H_

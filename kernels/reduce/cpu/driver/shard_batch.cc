#include "kernels/reduce/cpu/driver/shard_batch.h"

#include <utility>

#include "kernels/reduce/cpu/driver/batch_worker.h"
#include "kernels/reduce/cpu/driver/row_operands.h"
#include "kernels/reduce/shard/pieces.h"

namespace treefold::cpu {

ShardBatch::ShardBatch(const ShardStep& step, const Job& job,
                       const BatchWork& work)
    : step_(step),
      job_(job),
      work_(work),
      facts_(ReadRowFacts(job, work.batch, work.workspace)),
      reducers_(work.workspace + job.schedule.workspace.reducers[0]),
      spare_(work.workspace + job.schedule.workspace.reducers[1]) {
  facts_.length = shard().row_length;
}

void ShardBatch::Fold(int pass, size_t partial_at) {
  Recall(pass);
  Start(pass);
  work_.fold(job_.routines.passes[pass], reducers_);
  states(pass).Store(stack(0), shard().partials + partial_at);
}

void ShardBatch::FindLeads() {
  const int pass = shard().pass;
  Recall(pass);
  Start(pass);
  BatchWorker worker(job_, work_.batch, work_.workspace);
  const int64_t length = job_.plan.row_length;
  const bool any_masked =
      worker.FindLeads(job_.routines.passes[pass], reducers_, length) > 0;
  for (int64_t i = 0; i < facts_.rows; ++i) {
    const int64_t found = any_masked ? worker.leads()[i] : 0;
    LeadIn(shard().partials + layout().PieceAt(pass, 0), i) =
        found < length ? found : kNoneLive;
  }
}

void ShardBatch::FoldFromLeads() {
  const int pass = shard().pass;
  Recall(pass);
  Start(pass);
  BatchWorker worker(job_, work_.batch, work_.workspace);
  for (int64_t i = 0; i < facts_.rows; ++i) worker.leads()[i] = lead(pass, i);
  const int64_t first = shard().offset;
  const int64_t length = job_.plan.row_length;
  for (int number = 0; number < MaxPieces(length); ++number) {
    const auto piece_from = [&](int64_t lead) {
      Range found = {};
      ForEachPiece(PastLead(first, lead), PastLead(first + length, lead),
                   /*needs_tree=*/true, [&](ShardPiece piece) {
                     if (piece.number != number) return;
                     found = {piece.first + lead - first, piece.length};
                   });
      return found;
    };
    worker.FoldInGroups(job_.routines.passes[pass], reducers_, worker.leads(),
                        piece_from);
    states(pass).Store(stack(0),
                       shard().partials + layout().PieceAt(pass, number));
  }
}

int ShardBatch::Merge() {
  int pass = shard().pass;
  if (layout().traits(pass).finds_lead) {
    if (MergeLeads()) return pass + 1;
    MergePieces(pass + 1, layout().GuessedPieceAt(pass, 0), work_.batch, 0);
    return pass + 2;
  }
  const size_t first_piece = layout().PieceAt(pass, 0);
  if (layout().traits(pass).follows_lead) {
    for (int64_t i = 0; i < facts_.rows; ++i) {
      MergePieces(pass, first_piece, {RowNumber(i), 1}, lead(pass, i));
    }
  } else {
    MergePieces(pass, first_piece, work_.batch, 0);
  }
  ++pass;
  if (pass < layout().num_passes() && layout().traits(pass).is_conditional) {
    Recall(pass);
    while (pass < layout().num_passes() && !Start(pass)) ++pass;
  }
  return pass;
}

void ShardBatch::Finish() {
  if (facts_.label_elements != nullptr) {
    label_elements().Load(
        shard().totals,
        static_cast<std::byte*>(const_cast<void*>(facts_.label_elements)));
  }
  Recall(layout().num_passes());
  FinishRows(job_, work_.batch, facts_, reducers_, spare_, work_.workspace);
  if (job_.routines.footprint.writes_elements)
    work_.epilogue(reducers_, spare_);
}

bool ShardBatch::MergeLeads() {
  const int pass = shard().pass;
  bool any = false;
  for (int64_t i = 0; i < facts_.rows; ++i) {
    int64_t found = kNoneLive;
    int64_t first = 0;
    std::byte* partial = shard().partials + layout().PieceAt(pass, 0);
    for (const int64_t length : shard().lengths) {
      if (length > 0 && LeadIn(partial, i) < length) {
        found = first + LeadIn(partial, i);
        break;
      }
      first += length;
      partial += shard().partial_bytes;
    }
    LeadIn(shard().totals + layout().TotalAt(pass), i) = found;
    any |= lead(pass + 1, i) != 0;
  }
  return any;
}

void ShardBatch::MergePieces(int pass, size_t first_piece, Batch rows,
                             int64_t lead) {
  const PlainStates plain(job_, rows, layout().traits(pass));
  PieceStack pieces = {shard().row_length - lead,
                       layout().traits(pass).needs_tree};
  const std::byte* partial = shard().partials + first_piece;
  int64_t first = 0;
  for (const int64_t length : shard().lengths) {
    ForEachPiece(
        PastLead(first, lead), PastLead(first + length, lead),
        pieces.needs_tree, [&](ShardPiece piece) {
          int top = pieces.depth;
          plain.Load(partial + piece.number * layout().ArrayBytes(pass),
                     stack(top), piece.first);
          for (int joins = pieces.Push(piece); joins > 0; --joins, --top) {
            job_.routines.passes[pass].merge(stack(top - 1), stack(top),
                                             rows.rows);
          }
        });
    first += length;
    partial += shard().partial_bytes;
  }
  plain.Store(stack(0), shard().totals + layout().TotalAt(pass));
}

bool ShardBatch::Start(int pass) {
  std::swap(reducers_, spare_);
  return job_.routines.passes[pass].start(spare_, stack(0), facts_, reducers_);
}

void ShardBatch::Recall(int end) {
  for (int pass = 0; pass < end; ++pass) {
    if (!Start(pass) || layout().traits(pass).finds_lead) continue;
    states(pass).Load(shard().totals + layout().TotalAt(pass), stack(0));
  }
}

}  // namespace treefold::cpu

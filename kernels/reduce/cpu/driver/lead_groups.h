// A routine folds the same positions of all its rows, so a batch whose rows
// have different leads is folded in groups.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_LEAD_GROUPS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_LEAD_GROUPS_H_

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/reduce/cpu/routines.h"

namespace treefold::cpu {

// Neighbouring rows that are folded from `lead`. The totals of those that have
// another lead are not wanted.
struct LeadGroup {
  int64_t first;
  int64_t rows;
  int64_t lead;
};

// Calls visit(group) until each row has been in a group with its own lead. A
// group starts at a multiple of `lanes` rows or, in kRows only, lies within one
// vector of rows.
void ForEachLeadGroup(std::span<const int64_t> leads, Layout layout,
                      int64_t lanes, const auto& visit) {
  const int64_t rows = std::ssize(leads);
  for (int64_t first = 0; first < rows;) {
    const int64_t vector_end = std::min((first & -lanes) + lanes, rows);
    const int64_t limit = first % lanes == 0 ? rows : vector_end;
    int64_t end = first + 1;
    while (end < limit && leads[end] == leads[first]) ++end;
    if (layout == kColumns && end < rows) end &= -lanes;
    if (end > first) {
      visit(LeadGroup{first, end - first, leads[first]});
      first = end;
      continue;
    }
    // In kColumns one lane costs as much as all, so fold the whole vector once
    // for each distinct lead.
    const auto vector = leads.subspan(first, vector_end - first);
    for (auto lead = vector.begin(); lead != vector.end(); ++lead) {
      if (std::find(vector.begin(), lead, *lead) != lead) continue;
      visit(LeadGroup{first, std::ssize(vector), *lead});
    }
    first = vector_end;
  }
}

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_LEAD_GROUPS_H_

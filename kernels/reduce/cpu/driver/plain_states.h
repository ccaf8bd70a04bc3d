// Moves a batch's totals between the target's vectors and a plain array, which
// has a state for each row of the call, as a CUDA thread would hold it.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_PLAIN_STATES_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_PLAIN_STATES_H_

#include <cstddef>
#include <cstdint>

#include "kernels/reduce/cpu/driver/job.h"
#include "kernels/reduce/shard/pass_traits.h"

namespace treefold::cpu {

class PlainStates {
 public:
  PlainStates(const Job& job, Batch batch, const PassTraits& traits)
      : job_(job), batch_(batch), traits_(traits) {}

  void Store(const std::byte* vectors, std::byte* plain) const;

  // Adds `shift` to any position.
  void Load(const std::byte* plain, std::byte* vectors,
            int64_t shift = 0) const;

 private:
  // Whether the batch's part of a plain array is just like its vectors.
  bool IsDense() const;

  // Calls visit(a lane's integer type, offset in the plain array, offset in the
  // vectors, bytes in a vector) for each row's first field.
  void ForEachRow(const auto& visit) const;

  const Job& job_;
  Batch batch_;
  PassTraits traits_;
};

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_DRIVER_PLAIN_STATES_H_

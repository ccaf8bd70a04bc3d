#include "tests/support/device/lender.h"

#include <numeric>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/support/data/random.h"
#include "tests/support/device/float_mode.h"

namespace treefold::test {

DeviceMemory Poisoned(size_t bytes, Guard guard) {
  DeviceMemory memory(backend::Allocate(bytes, guard == Guard::kBefore));
  backend::Upload(memory.get(), std::vector(bytes, kPoison).data(), bytes);
  return memory;
}

void Lender::InFloatMode(auto body) {
  const ScopedFloatMode mode(call_.odd_float_mode);
  body();
  if (!mode.IsAsSet()) changed_float_mode_ = true;
}

void* Lender::GetScratch(void* context, size_t bytes) {
  Lender& self = *static_cast<Lender*>(context);
  ++self.scratch_requests_;
  self.scratch_bytes_ = bytes;
  self.scratch_ = Poisoned(bytes, self.call_.guard);
  return self.scratch_.get();
}

void Lender::ParallelFor(void* context, int64_t num_tasks,
                         void (*task)(void*, int64_t), void* argument) {
  Lender& self = *static_cast<Lender*>(context);
  std::vector<int64_t> order(num_tasks);
  std::iota(order.begin(), order.end(), 0);
  Random(num_tasks).Shuffle(order);
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    for (int64_t i = next++; i < num_tasks; i = next++) {
      self.InFloatMode([&] { task(argument, order[i]); });
    }
  };
  if (self.call_.pool == Pool::kInTurn) {
    work();
    return;
  }
  std::vector<std::jthread> threads(self.call_.threads);
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

absl::Status Lender::Run(const treefold_call& call) {
  const bool own_pool = call_.pool != Pool::kLibrary;
  const treefold_resources resources = {
      .context = this,
      .get_scratch = GetScratch,
      .parallel_for = own_pool ? ParallelFor : nullptr,
      .num_threads = call_.threads,
      .stream = backend::Stream()};
  size_t foreseen = 0;
  bool ok = false;
  InFloatMode([&] {
    ok = (own_pool || treefold_set_num_threads(call_.threads) == TREEFOLD_OK) &&
         treefold_scratch_bytes(&call, &resources, &foreseen) == TREEFOLD_OK &&
         treefold_run(&call, &resources) == TREEFOLD_OK;
  });
  if (!ok) return absl::UnknownError(treefold_last_error());
  if (changed_float_mode_) {
    return absl::InternalError("a thread's floating-point mode was changed");
  }
  if (scratch_bytes_ != foreseen ||
      scratch_requests_ != (foreseen > 0 ? 1 : 0)) {
    return absl::InternalError(absl::StrFormat(
        "%d bytes of scratch were foreseen, and %d asked for in %d requests",
        foreseen, scratch_bytes_, scratch_requests_));
  }
  return absl::OkStatus();
}

}  // namespace treefold::test

// A libFuzzer target over the C ABI. docs/testing.md says what it checks.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "absl/log/check.h"
#include "backend/api/treefold.h"
#include "tests/backend/failing_allocation.h"
#include "tests/fuzz/buffer.h"
#include "tests/fuzz/choices.h"
#include "tests/fuzz/drawn_call.h"
#include "tests/support/device/backend.h"

namespace treefold::fuzz {
namespace {

// Lends a call any number of threads, which take turns, and guarded scratch.
class Lender {
 public:
  explicit Lender(Choices& choices)
      : choices_(choices),
        resources_{
            .context = this,
            .get_scratch = choices.OneIn(2) ? GetScratch : nullptr,
            .parallel_for = choices.OneIn(2) ? ParallelFor : nullptr,
            .num_threads = choices.Pick({1, 2, 3, 64, 0, -1, INT32_MAX})} {}

  const treefold_resources* resources() const { return &resources_; }

  bool denied_scratch() const { return denied_scratch_; }

  void CheckScratch(size_t foreseen) const {
    if (!scratch_.has_value()) return;
    CHECK_EQ(scratch_->bytes().size(), foreseen);
    CHECK(scratch_->MarginIsUntouched());
  }

 private:
  static void* GetScratch(void* context, size_t bytes) {
    Lender& self = *static_cast<Lender*>(context);
    CHECK(!self.scratch_.has_value()) << "scratch was asked for twice";
    self.denied_scratch_ = bytes > Buffer::kMaxBytes || self.choices_.OneIn(16);
    if (self.denied_scratch_) return nullptr;
    self.scratch_.emplace(bytes, Buffer::Fill::kNoise, self.choices_);
    return self.scratch_->bytes().data();
  }

  static void ParallelFor(void* /*context*/, int64_t num_tasks,
                          void (*task)(void*, int64_t), void* argument) {
    while (num_tasks > 0) task(argument, --num_tasks);
  }

  Choices& choices_;
  treefold_resources resources_;
  std::optional<Buffer> scratch_;
  bool denied_scratch_ = false;
};

void UseSomeTarget(Choices& choices) {
  test::backend::UseTarget(choices.Among(test::backend::Targets()));
}

// Leaves a message that no call does, so that a stale one is told from a new.
std::string MarkLastError() {
  treefold_set_cpu_target(nullptr);
  return treefold_last_error();
}

std::string WrittenBy(const DrawnCall& call) {
  std::string copy;
  for (const Buffer& buffer : call.tensors().written()) {
    copy.append(reinterpret_cast<const char*>(buffer.bytes().data()),
                buffer.bytes().size());
  }
  return copy;
}

void CheckRefusal(const DrawnCall& call, treefold_status status,
                  std::string_view stale_message) {
  const std::string_view message = treefold_last_error();
  CHECK_NE(status, TREEFOLD_INTERNAL_ERROR) << message;
  CHECK(!message.empty() && message != stale_message) << "no cause was named";
  CHECK(std::ranges::all_of(call.tensors().written(), &Buffer::IsUntouched))
      << "the call wrote, and then failed: " << message;
}

// Another target and other threads must write the same bytes.
void CheckResult(const DrawnCall& call, Choices& choices) {
  const std::list<Buffer>& written = call.tensors().written();
  CHECK(std::ranges::all_of(written, &Buffer::MarginIsUntouched));
  // A step's totals and partials are made up here, so its bits mean nothing.
  if (call.abi().shard != nullptr) return;
  const std::string first = WrittenBy(call);
  std::ranges::for_each(written, &Buffer::Reset);
  UseSomeTarget(choices);
  CHECK_EQ(treefold_run(&call.abi(), nullptr), TREEFOLD_OK)
      << treefold_last_error();
  CHECK(WrittenBy(call) == first) << "the bits depend on the target or threads";
}

void Check(Choices& choices) {
  UseSomeTarget(choices);
  const DrawnCall call(choices);
  const Lender lender(choices);
  size_t scratch_bytes = 0;
  const bool may_be_valid =
      treefold_scratch_bytes(&call.abi(), lender.resources(), &scratch_bytes) ==
          TREEFOLD_OK &&
      choices.fault().empty();
  if (may_be_valid && choices.is_too_large()) return;

  const std::string stale_message = MarkLastError();
  const bool limits_memory = choices.OneIn(16);
  test::FailingAllocation allocation(limits_memory ? choices.Between(0, 3)
                                                   : INT32_MAX);
  const treefold_status status = treefold_run(&call.abi(), lender.resources());
  const bool lacked_memory = allocation.End() || lender.denied_scratch();

  lender.CheckScratch(scratch_bytes);
  CHECK(std::ranges::all_of(call.tensors().read(), &Buffer::IsUntouched));
  if (lacked_memory) CHECK_EQ(status, TREEFOLD_OUT_OF_MEMORY);
  if (status == TREEFOLD_OK) {
    CHECK(may_be_valid) << "an invalid call ran: " << choices.fault();
    CheckResult(call, choices);
  } else {
    CHECK(choices.is_spoiled() || choices.is_too_large() || lacked_memory)
        << "a valid call was refused: " << treefold_last_error();
    CheckRefusal(call, status, stale_message);
  }
}

}  // namespace
}  // namespace treefold::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // With no other thread, an input takes the same path every time.
  CHECK_EQ(treefold_set_num_threads(1), TREEFOLD_OK);
  treefold::fuzz::Choices choices(data, size);
  treefold::fuzz::Check(choices);
  return 0;
}

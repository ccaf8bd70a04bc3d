#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_CALL_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_CALL_H_

#include <torch/csrc/stable/c/shim.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <string>
#include <vector>

#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

inline constexpr int kMaxResults = 4;

// Where an overload puts its results: `exp`, `exp.out` and `exp_`.
enum class Form : uint8_t { kFunctional, kOut, kInPlace };

// One call of an overridden operator. It owns the tensors that are made for it.
class Call {
 public:
  Call(int32_t op, Form form, std::span<const StableIValue> outs,
       size_t num_results)
      : op_(op),
        form_(form),
        outs_(outs),
        num_results_(static_cast<int>(num_results)) {}

  // The id of the op that the operator's row names.
  int32_t op() const { return op_; }
  int num_results() const { return num_results_; }

  Form form() const { return form_; }

  // The caller's tensors that the call writes: its `out`, or else in place, its
  // first argument.
  bool has_outs() const { return !outs_.empty(); }
  Tensor out(int number) const;

  // Allocates a result on the device of `x`. One that is never made is None.
  Tensor Result(int number, const Tensor& x, const Ints& shape, DType dtype,
                Format format = Format::kContiguous);
  Tensor Result(int number, const Tensor& x, const Ints& shape, DType dtype,
                const Ints& strides);
  Tensor SetResult(int number, OwnedHandle handle);
  std::span<OwnedHandle> results() {
    return std::span(results_).first(num_results_);
  }

  // Contiguous, on the device of `x`, and freed when the call ends. Only the
  // second can be given to torch's operators; the first is cheaper on the CPU.
  Tensor Temporary(const Tensor& x, const Ints& shape, DType dtype);
  Tensor TorchTemporary(const Tensor& x, const Ints& shape, DType dtype);
  Tensor Keep(OwnedHandle handle);

  // Leaves the call to the stock kernel, and counts it under the first reason
  // given. Run and RunMap do nothing from then on, so a server need not return
  // early. But it must check is_declined before any other write to a caller's
  // tensor.
  void Decline(const char* reason) {
    if (!is_declined()) reason_ = reason;
  }
  void DeclineUnless(bool condition, const char* otherwise) {
    if (!condition) Decline(otherwise);
  }
  bool is_declined() const { return !reason_.empty(); }
  const std::string& reason() const { return reason_; }

  // For a call that treefold does not promise to serve, or that is known to be
  // invalid. Unlike Decline, this is neither counted nor an error in strict
  // mode.
  void PassToStock() { is_passed_ = true; }
  bool is_passed() const { return is_passed_; }

 private:
  int32_t op_;
  Form form_;
  std::span<const StableIValue> outs_;
  int num_results_;
  bool is_passed_ = false;
  std::string reason_;
  std::array<OwnedHandle, kMaxResults> results_;
  std::array<std::byte, 4096> buffer_;
  std::pmr::monotonic_buffer_resource memory_{buffer_.data(), buffer_.size()};
  std::vector<OwnedHandle> temporaries_;
};

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_CALL_H_

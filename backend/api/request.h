#ifndef TREEFOLD_BACKEND_API_REQUEST_H_
#define TREEFOLD_BACKEND_API_REQUEST_H_

#include <array>

#include "absl/status/status.h"
#include "backend/api/treefold.h"
#include "ops/call.h"

namespace treefold {

// Fails unless `call` is one of this ABI version, for an op that exists.
absl::Status CheckHeader(const treefold_call* call);

// Translates a treefold_call that has passed that, and owns the views.
class Request {
 public:
  explicit Request(const treefold_call& given)
      : given_(given), call_(Catalog()[given.op]) {}
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  // Reads and checks all but the outputs. `stream` says where managed memory is
  // to be read, if no input does.
  absl::Status ReadArguments(void* stream = nullptr);

  // Comes after that. A step of a sharded call has none until it finishes.
  absl::Status ReadOutputs();

  const Call& call() const { return call_; }

 private:
  absl::Status ReadInputs(void* stream);
  absl::Status ReadAxes();
  absl::Status ReadAttributes();
  absl::Status ReadAttribute(const treefold_attribute& attribute);

  const treefold_call& given_;
  Call call_;
  std::array<TensorView, kMaxInputs> inputs_;
  std::array<TensorView, kMaxOutputs> outputs_;
};

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_API_REQUEST_H_

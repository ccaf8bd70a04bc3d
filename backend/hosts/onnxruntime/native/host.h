// ONNX Runtime's API, which arrives as a table of functions: nothing links to
// it. Inside the provider, errors are Ort::Exceptions.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_HOST_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_HOST_H_

#include <onnxruntime_cxx_api.h>

#include <exception>
#include <string>

namespace treefold::ort {

inline constexpr char kProviderName[] = "TreefoldExecutionProvider";

// The domain of the host's own operators.
inline constexpr char kMicrosoft[] = "com.microsoft";

// The domain of ONNX's operators for classical machine learning.
inline constexpr char kMachineLearning[] = "ai.onnx.ml";

[[noreturn]] inline void Refuse(const std::string& cause) {
  throw Ort::Exception(cause, ORT_INVALID_ARGUMENT);
}

// For the functions that the host calls, which must not throw.
OrtStatus* Guarded(auto action) noexcept {
  try {
    action();
    return nullptr;
  } catch (const Ort::Exception& error) {
    return Ort::Status(error).release();
  } catch (const std::exception& error) {
    return Ort::Status(error).release();
  }
}

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_HOST_H_

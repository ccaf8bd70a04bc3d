// Preloaded in place of ONNX Runtime. At a program's first call to it, prints
// the telemetry setting and ends the program.

#include <cstdio>
#include <cstdlib>

extern "C" [[gnu::visibility("default")]] const void* OrtGetApiBase() {
  const char* setting = std::getenv("ORT_DISABLE_TELEMETRY");
  std::puts(setting == nullptr ? "unset" : setting);
  std::exit(0);
}

// The benchmark's measure of how fast memory can be read at all.

#include <cstdint>

namespace {

constexpr int64_t kLineBytes = 64;

// One load brings a whole line into the nearest cache, so no vector code could
// read faster.
void Touch(const volatile char* lines, int64_t line) {
  [[maybe_unused]] const char byte = lines[line * kLineBytes];
}

template <int64_t kStreams>
void ReadInStreams(const char* lines, int64_t count) {
  const int64_t length = count / kStreams;
#pragma GCC unroll 4
  for (int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
    for (int64_t stream = 0; stream < kStreams; ++stream) {
      Touch(lines, stream * length + i);
    }
  }
  for (int64_t i = length * kStreams; i < count; ++i) Touch(lines, i);
}

}  // namespace

// Reads `count` cache lines, `passes` times, at 1, 2 or 4 places at once. Which
// suits the hardware's prefetchers depends on the level that holds the lines.
extern "C" __attribute__((visibility("default"))) void ReadLines(
    const char* lines, int64_t count, int64_t streams, int64_t passes) {
  const auto read = streams == 1   ? ReadInStreams<1>
                    : streams == 2 ? ReadInStreams<2>
                                   : ReadInStreams<4>;
  for (int64_t pass = 0; pass < passes; ++pass) read(lines, count);
}

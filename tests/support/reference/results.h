#ifndef TREEFOLD_TESTS_SUPPORT_REFERENCE_RESULTS_H_
#define TREEFOLD_TESTS_SUPPORT_REFERENCE_RESULTS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/support/data/call.h"
#include "tests/support/data/formats.h"

namespace treefold::test {

// Gathers an op's results, row after row, and rounds each to its output's type.
// A row gives them in the order of the outputs.
class Results {
 public:
  explicit Results(const Call& call) : call_(call) {}

  void StartRow() { next_ = 0; }

  // Of the call's type.
  void Value(double value);
  void Value(Integer value);

  // The same, except that integers have 64 bits unless a dtype is asked for.
  void Total(double value) { Value(value); }
  void Total(Integer value);

  // Of the accumulator's type, unless a dtype is asked for.
  void Statistic(double value);

  void Int64(int64_t value) { AddInteger(kInt64, value); }
  void Truth(bool value) { AddInteger(kBool, value ? 1 : 0); }

  void Elements(const auto& values) {
    Column& column = NextColumn(call_.format(), /*for_each_element=*/true);
    for (const double x : values)
      column.bits.push_back(column.format.Encode(x));
  }

  // Keeps the outputs' types.
  void Clear();

  Outputs ToTensors() const;

 private:
  struct Column {
    Format format;
    bool for_each_element;
    std::vector<uint64_t> bits;
  };

  Column& NextColumn(const Format& format, bool for_each_element = false);
  void AddFloat(const Format& usual, double value);
  void AddInteger(const Format& usual, Integer value);

  const Call& call_;
  std::vector<Column> columns_;
  size_t next_ = 0;
};

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_REFERENCE_RESULTS_H_

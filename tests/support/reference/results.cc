#include "tests/support/reference/results.h"

namespace treefold::test {

void Results::Value(double value) { AddFloat(call_.format(), value); }

void Results::Value(Integer value) { AddInteger(call_.format(), value); }

void Results::Total(Integer value) {
  const Format& wide = call_.format().code == kDLUInt ? kUInt64 : kInt64;
  AddInteger(call_.dtype.value_or(wide), value);
}

void Results::Statistic(double value) {
  AddFloat(call_.dtype.value_or(call_.format().accumulator()), value);
}

void Results::Clear() {
  for (Column& column : columns_) column.bits.clear();
}

Outputs Results::ToTensors() const {
  const Shape& shape = call_.input.shape();
  Outputs outputs;
  for (const auto& [format, for_each_element, bits] : columns_) {
    if (for_each_element) {
      outputs.emplace_back(format, shape).Write(bits, call_.axes);
    } else if (!columns_.front().for_each_element ||
               std::ssize(outputs) < call_.max_outputs) {
      outputs.emplace_back(format, RowShape(shape, call_.axes, call_.keepdims))
          .Write(bits);
    }
  }
  return outputs;
}

Results::Column& Results::NextColumn(const Format& format,
                                     bool for_each_element) {
  if (next_ == columns_.size()) columns_.push_back({format, for_each_element});
  return columns_[next_++];
}

void Results::AddFloat(const Format& usual, double value) {
  Column& column = NextColumn(call_.RowFormat(usual));
  column.bits.push_back(column.format.Encode(value));
}

void Results::AddInteger(const Format& usual, Integer value) {
  Column& column = NextColumn(call_.RowFormat(usual));
  column.bits.push_back(column.format.Wrap(value));
}

}  // namespace treefold::test

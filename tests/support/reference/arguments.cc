#include "tests/support/reference/arguments.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

namespace treefold::test {
namespace {

using Role = Signature::Role;

Integer Truncate(double x) {
  if (std::isnan(x)) return 0;
  return std::min<Integer>(static_cast<Integer>(std::clamp(x, -0x1p63, 0x1p63)),
                           std::numeric_limits<int64_t>::max());
}

template <class T>
std::vector<T> Numbers(std::span<const uint64_t> bits, const Format& from,
                       const Format& to) {
  std::vector<T> numbers(bits.size());
  std::ranges::transform(bits, numbers.begin(), [&](uint64_t x) {
    if (from != to) x = Convert(x, from, to);
    if constexpr (std::is_same_v<T, Integer>) {
      return to.DecodeInteger(x);
    } else {
      return static_cast<T>(to.Decode(x));
    }
  });
  return numbers;
}

// The numbers of an input after the first, row after row.
template <class T>
std::vector<T> ReadOther(const Call& call, size_t number,
                         const Signature::Input& wanted) {
  const Shape& whole = call.input.shape();
  const bool for_each_element = wanted.is_for_each_element();
  const Shape shape =
      for_each_element ? whole : RowShape(whole, call.axes, call.keepdims);
  if (number >= call.others.size() || !call.others[number].has_value()) {
    return std::vector(NumElements(shape),
                       static_cast<T>(wanted.if_absent.value()));
  }
  const Tensor& tensor = *call.others[number];
  const Format& format = wanted.role == Role::kData ? call.format()
                         : wanted.role == Role::kLabels
                             ? kInt64
                             : call.format().accumulator();
  return Numbers<T>(
      tensor.BroadcastTo(shape).Read(for_each_element ? call.axes : Axes{}),
      tensor.format(), format);
}

}  // namespace

uint64_t Convert(uint64_t bits, const Format& from, const Format& to) {
  if (to == kBool) return from.Decode(bits) != 0 ? 1 : 0;
  if (from.is_integer()) {
    const Integer x = from.DecodeInteger(bits);
    if (to.is_integer()) return to.Wrap(x);
    return to.Encode(to == kFloat64 ? static_cast<double>(x)
                                    : static_cast<float>(x));
  }
  const double x = from.Decode(bits);
  if (to.is_integer()) return to.Wrap(Truncate(x));
  return to.Encode(to.accumulator().Round(x));
}

template <class T>
int64_t Arguments<T>::CountNonzero() const {
  return std::ranges::count_if(
      given, [&](uint64_t bits) { return given_format->Decode(bits) != 0; });
}

template <class T>
void ForEachRow(const Call& call, const Signature& signature,
                absl::FunctionRef<void(const Arguments<T>&)> visit) {
  const Tensor& input = call.input;
  const Format& format = call.format().part();
  const std::vector<uint64_t> given = input.Read(call.axes);
  std::vector<std::vector<T>> inputs = {
      Numbers<T>(given, input.format().part(), format)};
  std::vector<Integer> labels;
  for (size_t i = 0; i < signature.others.size(); ++i) {
    const Signature::Input& wanted = signature.others[i];
    if (wanted.role == Role::kLabels && i < call.others.size() &&
        call.others[i].has_value()) {
      labels = ReadOther<Integer>(call, i, wanted);
    }
    inputs.push_back(ReadOther<T>(call, i, wanted));
  }

  const double parameter = call.parameter.value_or(
      signature.parameters.empty() ? 0 : signature.parameters.front());
  Arguments<T> row = {.inputs = std::vector<Row<T>>(inputs.size()),
                      .parameter = static_cast<T>(parameter),
                      .has_labels = !labels.empty(),
                      .given_format = &input.format()};
  const int64_t length = RowLength(input.shape(), call.axes);
  const int64_t rows = NumElements(RowShape(input.shape(), call.axes, false)) *
                       input.format().num_parts();
  for (int64_t r = 0; r < rows; ++r) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int64_t count = std::ssize(inputs[i]) / rows;
      const auto first = inputs[i].begin() + r * count;
      row.inputs[i].assign(first, first + count);
    }
    row.given = std::span(given).subspan(r * length, length);
    row.label.reset();
    if (!labels.empty() && static_cast<double>(labels[r]) != parameter) {
      row.label = labels[r];
    }
    visit(row);
  }
}

template struct Arguments<float>;
template void ForEachRow(const Call&, const Signature&,
                         absl::FunctionRef<void(const Arguments<float>&)>);
template struct Arguments<double>;
template void ForEachRow(const Call&, const Signature&,
                         absl::FunctionRef<void(const Arguments<double>&)>);
template struct Arguments<Integer>;
template void ForEachRow(const Call&, const Signature&,
                         absl::FunctionRef<void(const Arguments<Integer>&)>);

}  // namespace treefold::test

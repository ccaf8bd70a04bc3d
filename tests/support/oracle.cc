#include "tests/support/oracle.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/log/log.h"
#include "tests/support/definitions.h"
#include "tests/support/formats.h"

namespace treefold::test {
namespace {

using definition::Row;

// Gathers an op's results, row after row, and rounds them.
class Results {
 public:
  explicit Results(const Call& call) : call_(call) {}

  void StartRow() { next_ = 0; }

  void Value(double value) {
    const Format& format = call_.input.format();
    Add(call_.wide ? format.accumulator() : format, std::array{value});
  }

  void Index(size_t index) {
    Add(kInt64, std::array{static_cast<double>(index)});
  }

  void Elements(const auto& values) {
    for_each_element_ = true;
    Add(call_.input.format(), values);
  }

  // Keeps the outputs' types.
  void Clear() {
    for (Column& column : columns_) column.bits.clear();
  }

  Outputs ToTensors() const {
    Outputs outputs;
    for (const Column& column : columns_) {
      outputs.emplace_back(column.format, OutputShape())
          .Write(column.bits, for_each_element_ ? call_.axes : Axes{});
    }
    return outputs;
  }

 private:
  struct Column {
    Format format;
    std::vector<uint64_t> bits;
  };

  void Add(const Format& format, const auto& values) {
    if (next_ == columns_.size()) columns_.push_back({format});
    std::vector<uint64_t>& bits = columns_[next_++].bits;
    for (const double value : values) bits.push_back(format.Encode(value));
  }

  Shape OutputShape() const {
    const Shape& input = call_.input.shape();
    if (for_each_element_) return input;
    Shape shape;
    for (const int64_t axis : AllAxes(input)) {
      if (!Reduces(call_.axes, input, axis)) {
        shape.push_back(input[axis]);
      } else if (call_.keepdims) {
        shape.push_back(1);
      }
    }
    return shape;
  }

  const Call& call_;
  std::vector<Column> columns_;
  size_t next_ = 0;
  bool for_each_element_ = false;
};

enum class Takes : uint8_t {
  kAnything,
  kNoEmptyRows,
  kOneAxisOrAllAndNoEmptyRows
};

template <class T>
struct Op {
  std::string_view name;
  Takes takes;
  void (*apply)(const Row<T>& x, Results& out);
};

template <class T>
std::span<const Op<T>> Ops() {
  using namespace definition;  // NOLINT(google-build-using-namespace)
  using enum Takes;
  using X = const Row<T>&;
  using Greater = std::greater<>;
  using Less = std::less<>;
  static constexpr auto kOps = std::to_array<Op<T>>({
      {"sum", kAnything, [](X x, Results& out) { out.Value(Tree(x)); }},
      {"mean", kAnything, [](X x, Results& out) { out.Value(Mean(x)); }},
      {"max", kNoEmptyRows,
       [](X x, Results& out) { out.Value(Best<Greater>(x)); }},
      {"min", kNoEmptyRows,
       [](X x, Results& out) { out.Value(Best<Less>(x)); }},
      {"argmax", kOneAxisOrAllAndNoEmptyRows,
       [](X x, Results& out) { out.Index(ArgBest<Greater>(x)); }},
      {"argmin", kOneAxisOrAllAndNoEmptyRows,
       [](X x, Results& out) { out.Index(ArgBest<Less>(x)); }},
      {"max_with_index", kOneAxisOrAllAndNoEmptyRows,
       [](X x, Results& out) {
         out.Value(Best<Greater>(x));
         out.Index(ArgBest<Greater>(x));
       }},
      {"min_with_index", kOneAxisOrAllAndNoEmptyRows,
       [](X x, Results& out) {
         out.Value(Best<Less>(x));
         out.Index(ArgBest<Less>(x));
       }},
      {"sum_exp", kAnything,
       [](X x, Results& out) {
         const ExtendedSum sum(x);
         out.Value(sum.max);
         out.Value(sum.s);
       }},
      {"logsumexp", kAnything,
       [](X x, Results& out) { out.Value(LogSumExp(x)); }},
      {"softmax", kAnything,
       [](X x, Results& out) { out.Elements(Softmax(x)); }},
      {"log_softmax", kAnything,
       [](X x, Results& out) { out.Elements(LogSoftmax(x)); }},
  });
  return kOps;
}

template <class T>
const Op<T>& FindOp(std::string_view name) {
  const std::span<const Op<T>> ops = Ops<T>();
  const auto op = std::ranges::find(ops, name, &Op<T>::name);
  if (op == ops.end()) LOG(FATAL) << "the oracle does not define " << name;
  return *op;
}

template <class T>
Outputs Evaluate(const Call& call) {
  const Op<T>& op = FindOp<T>(call.op);
  Results results(call);
  op.apply({0}, results);  // Shows the outputs' types, even with no rows.
  results.Clear();

  const Shape& shape = call.input.shape();
  Axes kept = AllAxes(shape);
  std::erase_if(kept,
                [&](int64_t axis) { return Reduces(call.axes, shape, axis); });
  const std::vector<double> values = call.input.Values(call.axes);
  auto next = values.begin();
  Row<T> row(RowLength(shape, call.axes));
  for (int64_t rows = RowLength(shape, kept); rows > 0; --rows) {
    for (T& x : row) x = static_cast<T>(*next++);
    results.StartRow();
    op.apply(row, results);
  }
  return results.ToTensors();
}

}  // namespace

std::vector<std::string_view> OracleOps() {
  std::vector<std::string_view> names;
  for (const Op<float>& op : Ops<float>()) names.push_back(op.name);
  return names;
}

bool IsDefined(std::string_view op, const Shape& shape, const Axes& axes) {
  const Takes takes = FindOp<float>(op).takes;
  if (takes == Takes::kAnything) return true;
  return RowLength(shape, axes) > 0 &&
         (takes == Takes::kNoEmptyRows || axes.size() == 1 ||
          axes.size() == shape.size());
}

Outputs Oracle(const Call& call) {
  return call.input.format() == kFloat64 ? Evaluate<double>(call)
                                         : Evaluate<float>(call);
}

}  // namespace treefold::test

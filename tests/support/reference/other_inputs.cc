#include "tests/support/reference/other_inputs.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "tests/support/data/values.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {
namespace {

using Role = Signature::Role;

class Drawer {
 public:
  Drawer(const Case& c, Call& call, Random& random)
      : call_(call),
        layout_(c.input),
        pattern_(c.pattern == nullptr ? kOrdinary : *c.pattern),
        random_(random),
        whole_(call.input.shape()),
        coefficient_shape_(c.coefficients.value_or(CoefficientShape())),
        coefficient_format_(FloatFormat()) {}

  std::optional<Tensor> Draw(const Signature::Input& input) {
    if (input.if_absent.has_value() && random_.OneIn(4)) return std::nullopt;
    switch (input.role) {
      case Role::kData:
        return Data();
      case Role::kCoefficient:
        // A weight and a bias are seldom unlike.
        return Floats(
            random_.OneIn(6) ? FloatFormat() : coefficient_format_,
            random_.OneIn(6) ? CoefficientShape() : coefficient_shape_);
      case Role::kLabels:
        return Labels();
      default:
        return Floats(
            random_.OneIn(3) ? FloatFormat() : call_.format().accumulator(),
            ShapeForRows());
    }
  }

 private:
  // Sizes become 1 where `drops` says so, and leading ones may be left out.
  Shape Shrunk(Shape shape, auto drops) {
    for (const int64_t axis : AllAxes(shape)) {
      if (drops(axis)) shape[axis] = 1;
    }
    while (!shape.empty() && shape.front() == 1 && !random_.OneIn(4)) {
      shape.erase(shape.begin());
    }
    return shape;
  }

  Shape SomeOf(const Shape& shape) {
    return Shrunk(shape, [&](int64_t /*axis*/) { return random_.OneIn(2); });
  }

  // Along the row, as in a layer norm; for each row, as in a batch norm; or in
  // pieces, as in a group norm.
  Shape CoefficientShape() {
    if (random_.OneIn(3)) return SomeOf(whole_);
    const bool for_each_row = random_.OneIn(3);
    return Shrunk(whole_, [&](int64_t axis) {
      return Reduces(call_.axes, whole_, axis) == for_each_row;
    });
  }

  Shape ShapeForRows() {
    const Shape shape = RowShape(whole_, call_.axes, call_.keepdims);
    return random_.OneIn(6) ? SomeOf(shape) : shape;
  }

  Format FloatFormat() {
    const Format& format = call_.format();
    return random_.Pick(
        {format, format, format.accumulator(), random_.Among(kFloatFormats)});
  }

  Layout OwnLayout(const Format& format, const Shape& shape) {
    Layout layout;
    if (random_.OneIn(4)) layout = DrawLayout(shape, 0, random_);
    // Not every device takes data that is not aligned to its elements.
    const bool may_misalign = layout_.offset % call_.input.format().bytes != 0;
    if (layout_.offset != 0) {
      layout.offset =
          random_.Between(0, 15) * (may_misalign ? 1 : format.bytes);
    }
    return layout;
  }

  Tensor Data() {
    const Format& format = call_.dtype.has_value() && random_.OneIn(2)
                               ? random_.Among(kRealFormats)
                               : call_.input.format();
    const Shape shape = random_.OneIn(8) ? SomeOf(whole_) : whole_;
    const bool alike =
        shape == whole_ && format == call_.input.format() && !random_.OneIn(3);
    Tensor tensor(format, shape, alike ? layout_ : OwnLayout(format, shape));
    Fill(tensor, shape == whole_ ? call_.axes : AllAxes(shape),
         shape == whole_ && random_.OneIn(2) ? pattern_ : kOrdinary, random_);
    return tensor;
  }

  Tensor Floats(const Format& format, const Shape& shape) {
    Tensor tensor(format, shape, OwnLayout(format, shape));
    // One unusual number hides a whole row, so there must be others.
    const bool unusual =
        &pattern_ == &kMixed && tensor.size() > 8 &&
        shape == RowShape(whole_, call_.axes, call_.keepdims) &&
        random_.OneIn(2);
    Fill(tensor, unusual ? Axes{} : AllAxes(shape),
         unusual ? kMixed : kOrdinary, random_);
    return tensor;
  }

  Tensor Labels() {
    const Format& format =
        random_.OneIn(2) ? kInt64 : random_.Among(kIntegerFormats);
    double ignored =
        call_.parameter.value_or(SignatureOf(call_.op).parameters.front());
    if (ignored < 0 && format.code == kDLUInt) call_.parameter = ignored = 1;
    const auto classes = static_cast<int64_t>(
        std::min<Integer>(RowLength(whole_, call_.axes), format.highest()));
    const Shape shape = ShapeForRows();
    std::vector<uint64_t> bits(NumElements(shape));
    for (uint64_t& label : bits) {
      label = classes == 0 || random_.OneIn(8)
                  ? format.Encode(ignored)
                  : random_.Pick({classes - 1, random_.Below(classes),
                                  random_.Below(classes)});
    }
    Tensor tensor(format, shape, OwnLayout(format, shape));
    tensor.Write(bits);
    return tensor;
  }

  Call& call_;
  const Layout& layout_;
  const Pattern& pattern_;
  Random& random_;
  const Shape& whole_;
  Shape coefficient_shape_;
  Format coefficient_format_;
};

}  // namespace

void DrawOtherInputs(const Case& c, Call& call, Random& random) {
  Drawer drawer(c, call, random);
  for (const Signature::Input& input : SignatureOf(call.op).others) {
    call.others.push_back(drawer.Draw(input));
  }
}

}  // namespace treefold::test

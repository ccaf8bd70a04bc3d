#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "backend/api/treefold.h"
#include "backend/python/native/bindings.h"
#include "backend/python/native/dtypes.h"
#include "backend/python/native/op.h"

namespace treefold::python {
namespace {

namespace nb = nanobind;

using Operand = treefold_operand_info;

nb::tuple Operands(std::span<const Operand> operands) {
  nb::list list;
  for (const Operand& operand : operands) list.append(Operand(operand));
  return nb::tuple(list);
}

nb::tuple AttributeNames(const Op& op) {
  nb::list names;
  for (int32_t i = 0; i < op.signature.num_attributes; ++i) {
    names.append(op.signature.attributes[i].name);
  }
  return nb::tuple(names);
}

nb::tuple ReadAttributes(const Op& op, const nb::tuple& given) {
  nb::list values;
  for (int32_t i = 0; i < op.signature.num_attributes; ++i) {
    const treefold_attribute attribute = static_cast<size_t>(i) < given.size()
                                             ? op.ReadAttribute(i, given[i])
                                             : op.signature.attributes[i];
    if (attribute.type == TREEFOLD_REAL) {
      values.append(attribute.value.real);
    } else if (attribute.type == TREEFOLD_INTEGER) {
      values.append(attribute.value.integer);
    } else {
      values.append(attribute.value.integer != 0);
    }
  }
  return nb::tuple(values);
}

nb::list DTypes(const Op& op) {
  nb::list names;
  for (const NamedDType& known : kDTypes) {
    if (op.Takes(known.type)) names.append(known.name);
  }
  return names;
}

}  // namespace

void BindOps(nb::module_& module) {
  nb::set names;
  for (const NamedDType& known : kDTypes) names.add(known.name);
  module.attr("DTYPES") = names;

  nb::class_<Operand>(module, "Operand")
      .def_prop_ro("name", [](const Operand& each) { return each.name; })
      .def_prop_ro("is_optional",
                   [](const Operand& each) { return each.is_optional != 0; })
      .def_prop_ro("is_for_each_row", [](const Operand& each) {
        return each.is_for_each_row != 0;
      });

  nb::class_<Op>(module, "Op")
      .def(nb::init<const char*, nb::tuple, const std::optional<std::string>&,
                    bool, bool>(),
           nb::arg("name"), nb::kw_only(), nb::arg("choices") = nb::tuple(),
           nb::arg("for_integers").none() = nb::none(),
           nb::arg("pairs_vectors") = false, nb::arg("takes_one_axis") = false)
      .def_prop_ro("name", [](const Op& op) { return op.info.name; })
      .def_prop_ro("num_inputs",
                   [](const Op& op) { return op.info.num_inputs; })
      .def_prop_ro(
          "inputs",
          [](const Op& op) {
            return Operands(
                std::span(op.signature.inputs).first(op.info.num_inputs));
          })
      .def_prop_ro(
          "outputs",
          [](const Op& op) {
            return Operands(
                std::span(op.signature.outputs).first(op.info.num_outputs));
          })
      .def_prop_ro("attribute_names", AttributeNames)
      .def_prop_ro("dtypes", DTypes)
      .def_prop_ro("writes_elements",
                   [](const Op& op) { return op.info.writes_elements != 0; })
      .def_ro("num_results", &Op::num_results)
      .def_ro("is_map", &Op::is_map)
      .def_ro("reads_integers_as_floats", &Op::reads_integers_as_floats)
      .def_ro("for_integers", &Op::for_integers)
      .def_ro("pairs_vectors", &Op::pairs_vectors)
      .def_ro("takes_one_axis", &Op::takes_one_axis)
      .def("read_attributes", ReadAttributes);
}

}  // namespace treefold::python

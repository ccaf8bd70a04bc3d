#include "backend/python/native/op.h"

#include <string_view>

#include "backend/python/native/errors.h"

namespace treefold::python {
namespace {

bool TakesIntegers(std::string_view name) {
  struct Search {
    std::string_view name;
    bool found = false;
  } search = {name};
  Check(treefold_list_kernels(
      [](void* context, const char* op, const char* dtype,
         const char* /*device*/) {
        auto& [name, found] = *static_cast<Search*>(context);
        found |= op == name && dtype == std::string_view("int64");
      },
      &search));
  return search.found;
}

}  // namespace

Op::Op(const char* name, const std::optional<std::string>& for_integers,
       bool takes_one_axis, bool pairs_vectors)
    : id(treefold_find_op(name)),
      id_for_integers(treefold_find_op(for_integers.value_or(name).c_str())),
      reads_integers_as_floats(!TakesIntegers(for_integers.value_or(name))),
      takes_one_axis(takes_one_axis),
      pairs_vectors(pairs_vectors) {
  Check(treefold_describe_op(id, &info));
}

}  // namespace treefold::python

"""What the generated sources of maps have in common."""

load("//kernels:generate.bzl", "includes")

_STRUCT = """\
struct {name}Op {{
  static constexpr int kInputs = {inputs}, kAttributes = {attributes}, kOutputs = {outputs};
  TREEFOLD_INLINE static auto Apply(auto... arguments) {{ return {name}(arguments...); }}
}};
"""

def structs(functions):
    """Includes the functions, and defines `map::<name>Op` for each, as functions/function.h says."""
    texts = [_STRUCT.format(name = each.name, inputs = each.num_inputs, attributes = each.num_attributes, outputs = each.num_outputs) for each in functions]
    return "%snamespace treefold::map {\n%s}\n" % (includes(functions), "".join(texts))

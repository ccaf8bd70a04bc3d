"""Writes generated files."""

def _write_impl(ctx):
    ctx.actions.write(ctx.outputs.out, ctx.attr.text)

_write = rule(_write_impl, attrs = {"out": attr.output(), "text": attr.string()})

def source(name, text, **kwargs):
    """Declares a file of this package with this text, and returns its name."""
    _write(name = "write_" + name, out = name, text = text, **kwargs)
    return name

def constant(name):
    """The C++ enumerator for a name of the catalog: scaled_sum becomes kScaledSum."""
    camel = "".join([word.capitalize() for word in name.split("_")])
    return "k" + camel.replace("Bfloat", "BFloat").replace("Uint", "UInt")

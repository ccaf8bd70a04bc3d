"""Writes the small sources that instantiate kernels and list them."""

def _write_impl(ctx):
    ctx.actions.write(ctx.outputs.out, ctx.attr.text)

_write = rule(_write_impl, attrs = {"out": attr.output(), "text": attr.string()})

def source(name, text):
    """Declares a file of this package with this text, and returns its name."""
    _write(name = "write_" + name, out = name, text = text)
    return name

def kernel_list(function, header, parts):
    """The text of a source that joins lists of kernels.

    Args:
      function: to define, as `KernelList function()`.
      header: that declares it.
      parts: the names of functions `void name(KernelList&)`, in namespace treefold.

    Returns:
      The text.
    """
    return '#include "%s"\nnamespace treefold {\n%sKernelList %s() {\n  KernelList list;\n%s  return list;\n}\n}\n' % (
        header,
        "".join(["void %s(KernelList&);\n" % part for part in parts]),
        function,
        "".join(["  %s(list);\n" % part for part in parts]),
    )

"""The list of reducers, from which both devices generate their kernels."""

# The catalog's name for a reducer: (its class template, its header).
REDUCERS = {
    "arg_max": ("ArgMax", "arg_extreme.h"),
    "arg_min": ("ArgMin", "arg_extreme.h"),
    "exp_sum": ("ExpSum", "exp_sum.h"),
    "log_softmax": ("LogSoftmax", "softmax.h"),
    "max": ("Max", "extreme.h"),
    "mean": ("Mean", "mean.h"),
    "min": ("Min", "extreme.h"),
    "softmax": ("Softmax", "softmax.h"),
    "sum": ("Sum", "sum.h"),
}

def _write_impl(ctx):
    ctx.actions.write(ctx.outputs.out, ctx.attr.text)

_write = rule(_write_impl, attrs = {"out": attr.output(), "text": attr.string()})

def reducer_sources(name, template, extension):
    """Writes one source file for each reducer, so that they compile in parallel.

    Args:
      name: the folder for the files.
      template: a file's text after the reducer's header; {reducer} is its class template.
      extension: of the files.

    Returns:
      The files.
    """
    files = []
    for key, (reducer, header) in REDUCERS.items():
        files.append("%s/%s%s" % (name, key, extension))
        text = '#include "kernels/reducers/%s"\n%s' % (header, template.replace("{reducer}", reducer))
        _write(name = "%s_%s" % (name, key), out = files[-1], text = text)
    return files

def reducer_list(name):
    """Writes `<name>.inc`, which has TREEFOLD_REDUCER("name", Template) for each reducer."""
    lines = ['TREEFOLD_REDUCER("%s", %s)\n' % (key, reducer) for key, (reducer, _) in REDUCERS.items()]
    _write(name = name, out = name + ".inc", text = "".join(lines))

def reducer_includes(name):
    """Writes `<name>.h`, which includes every reducer."""
    lines = {'#include "kernels/reducers/%s"\n' % header: None for _, header in REDUCERS.values()}
    _write(name = name, out = name + ".h", text = "".join(lines.keys()))

"""What a row of the catalog says, for each kind of op.

The library's table of ops, the kernels of both devices, Python's wrappers and docs/ops.md are all
generated from the rows. A row that breaks a rule here fails the build.
"""

NARROW_FLOATS = ["float16", "bfloat16", "float32"]
WIDE_FLOATS = ["float32", "float64"]
FLOATS = NARROW_FLOATS + ["float64"]
INTEGERS = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
COMPLEX = ["complex64", "complex128"]  # Reduced part by part.

INFINITY = float("inf")

# An op's inputs come in this order.
_ROLES = ["data", "coefficient", "labels", "row"]

# The type of an attribute is that of its default.
_ATTRIBUTE_TYPES = {"bool": "boolean", "float": "real", "int": "integer"}

def _input(name, role, if_absent):
    return struct(name = name, role = role, if_absent = if_absent)

def data(name):
    """An input with a number for each element, which is read as the call's dtype."""
    return _input(name, "data", None)

def coefficient(name, if_absent = None):
    """Likewise, of any float type and often broadcast. With `if_absent`, it may be left out."""
    return _input(name, "coefficient", if_absent)

def labels(name, if_absent = None):
    """A position in each row, of any integer type. Absent labels pick nothing and ignore no row."""
    return _input(name, "labels", if_absent)

def per_row(name, if_absent = None):
    """An input with one number for each row, of any float type."""
    return _input(name, "row", if_absent)

def _function(kind, name, header, unit, **fields):
    path = header if "/" in header else "kernels/%s/functions/%s" % (kind, header)
    stem = path.rpartition("/")[2].removesuffix(".h")
    return struct(key = kind + "::" + name, name = name, header = path, unit = unit or stem, **fields)

def reducer(name, header, unit = None, cpu = WIDE_FLOATS, cuda = [], wraps = False):
    """The arithmetic of a reduction. Types without a kernel are converted as they are read.

    Args:
      name: its class template.
      header: in kernels/reduce/functions, or else a path from the root.
      unit: reducers that name the same one share a CPU source, and so the code of the passes that
        they have in common. By default, the header's name.
      cpu: the dtypes that have a CPU kernel. CUDA has a general one for each of their accumulators.
      cuda: those that also have tuned CUDA kernels.
      wraps: whether its integer results wrap, so that one kernel can serve signed and unsigned.

    Returns:
      A struct of these.
    """
    return _function("reduce", name, header, unit, cpu = cpu, cuda = cuda, wraps = wraps)

def method(function, when = 0, reads_as_bool = False, rejects_empty_rows = False):
    """One way to compute an op. Among several, the op's first attribute picks one by `when`."""
    return struct(function = function, when = when, reads_as_bool = reads_as_bool, rejects_empty_rows = rejects_empty_rows)

def python_function(
        notes = "",
        example = None,
        input_names = None,
        axis = None,
        takes_dtype = True,
        for_integers = None,
        pairs_vectors = False,
        rejects_all_nan = False,
        in_jax = True):
    """How an op appears as `treefold.<op>` and `treefold.jax.<op>`, if not in the usual way.

    Args:
      notes: what the docstring says after the op's summary.
      example: (a call's arguments, its result as lists), for the docstring. The tests run it in
        float64 and in float32, so the result must be exact.
      input_names: of the required inputs, in place of the row's.
      axis: a reduction's default.
      takes_dtype: whether it has that argument.
      for_integers: the op that serves integer input in its place.
      pairs_vectors: whether `axis` counts in each of its two inputs, which are equally long there.
      rejects_all_nan: whether a direct call raises where the op gives an index of -1.
      in_jax: whether treefold.jax has it too.

    Returns:
      A struct of these.
    """
    return struct(
        notes = notes,
        example = example,
        input_names = input_names,
        axis = axis,
        takes_dtype = takes_dtype,
        for_integers = for_integers,
        pairs_vectors = pairs_vectors,
        rejects_all_nan = rejects_all_nan,
        in_jax = in_jax,
    )

def _op(name, inputs, attributes, python, **fields):
    roles = [_ROLES.index(each.role) for each in inputs]
    if roles[:1] != [0] or roles != sorted(roles):
        fail("%s must list data first, and its other inputs in the order %s" % (name, _ROLES))
    typed = [struct(name = key, type = _ATTRIBUTE_TYPES[type(value)], default = value) for key, value in attributes.items()]
    python = None if "_backward" in name else python
    return struct(name = name, inputs = inputs, attributes = typed, python = python, **fields)

def reduce_op(
        name,
        summary,
        reducer = None,
        methods = None,
        dtypes = FLOATS,
        inputs = [data("x")],
        attributes = {},
        outputs = ["value"],
        returns = "input_type",
        one_axis_or_all = False,
        python = python_function(),
        **options):
    """An op that folds rows. A row is the elements along the call's axes.

    Args:
      name: the op's.
      summary: one sentence.
      reducer: what computes it.
      methods: in place of `reducer`, if the attribute picks one.
      dtypes: of the calls that it takes.
      inputs: those with a number for each element broadcast together, to the call's shape. The
        others broadcast to the shape of a result for each row.
      attributes: {name: default}. At most one, which the reducer reads as `parameter()`.
      outputs: the results to return, from ops/result.h. "elements" can only come first, and a call
        may then leave out the others.
      returns: the type of a result for each row, from Op::Returns in ops/catalog.h.
      one_axis_or_all: whether it refuses any other set of axes.
      python: None keeps it out of Python's public names, as "_backward" in its name does.
      **options: for the `method` of its one reducer.

    Returns:
      The row.
    """
    if len(attributes) > 1 or (methods and not attributes):
        fail("%s may have one attribute, and needs one to pick among methods" % name)
    if "elements" in outputs[1:]:
        fail("%s has elements after its first output" % name)
    return _op(
        kind = "reduce",
        name = name,
        summary = summary,
        methods = methods or [method(reducer, **options)],
        dtypes = dtypes,
        inputs = inputs,
        attributes = attributes,
        outputs = [struct(name = each, result = each) for each in outputs],
        returns = returns,
        one_axis_or_all = one_axis_or_all,
        python = python,
    )

def map_op(
        name,
        summary,
        function,
        header,
        ulp,
        cost,
        domain = "all",
        dtypes = NARROW_FLOATS,
        tuned = ["bfloat16"],
        inputs = ["x"],
        attributes = {},
        outputs = ["y"],
        python = python_function()):
    """An op that computes each element of its outputs from the same element of its inputs.

    Args:
      name: the op's.
      summary: one sentence.
      function: a function template over lanes. It takes the inputs and then the attributes, and
        returns one output, or a std::array of them.
      header: in kernels/map/functions, or else a path from the root. A header is compiled as one.
      ulp: the bound on the error of a float32 result, which the tests hold it to.
      cost: the time for an element, in units of an addition's. It decides when threads pay.
      domain: the inputs for which the bound holds, in words.
      dtypes: of the calls that it takes. Each of their accumulators gets a kernel on each device.
      tuned: the 16-bit types that get a CPU loop of their own. Others are converted in cache.
      inputs: their names. They broadcast together, and may have any real type.
      attributes: {name: default}.
      outputs: their names.
      python: as for `reduce_op`.

    Returns:
      The row.
    """
    accumulators = [each for each in WIDE_FLOATS if each in dtypes]
    counts = dict(num_inputs = len(inputs), num_attributes = len(attributes), num_outputs = len(outputs))
    return _op(
        kind = "map",
        name = name,
        summary = summary,
        methods = [method(_function("map", function, header, None, cost = cost, accumulators = accumulators, cpu = tuned + accumulators, **counts))],
        dtypes = dtypes,
        inputs = [data(each) for each in inputs],
        attributes = attributes,
        outputs = [struct(name = each, result = "elements") for each in outputs],
        returns = "input_type",
        one_axis_or_all = False,
        ulp = ulp,
        domain = domain,
        python = python,
    )

def units_of(ops, kind):
    """Groups the functions of some ops by the source that compiles them.

    Args:
      ops: rows of the catalog.
      kind: rows of any other are passed over.

    Returns:
      {a unit's name: its functions}.
    """
    functions = {}
    for op in ops:
        for each in op.methods if op.kind == kind else []:
            if functions.setdefault(each.function.key, each.function) != each.function:
                fail("%s describes %s differently from an earlier op" % (op.name, each.function.name))
    units = {}
    for function in functions.values():
        units.setdefault(function.unit, []).append(function)
    return units

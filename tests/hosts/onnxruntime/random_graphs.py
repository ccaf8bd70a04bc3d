"""Seeded graphs of the operators that treefold serves, among element-wise and shape operators."""

import functools
import math

import numpy as np
import textbook
from ort_checks import onnx_type
from textbook import exact, rounded
from tracked_graph import TrackedGraph

EPSILON = 2.0**-10
# Each type's squares underflow at the first, and overflow at the last.
MAGNITUDES = {
    "float16": [1e-4, 1, 1, 10, 300],
    "float32": [1e-25, 1e-3, 1, 1, 1, 1e4, 1e25],
    "float64": [1e-200, 1, 1, 1e8, 1e200],
}
BINARY = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
EXACT_UNARY = {"Neg": np.negative, "Abs": np.abs, "Relu": lambda x: np.maximum(x, 0)}


class RandomGraph(TrackedGraph):
    """Each step adds nodes after a value, and returns their result, or None if it cannot."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        super().__init__(self.choose(11, 13, 17, 18, 21, 23, 23), self.random)
        self.shapes = self.choose("static", "static", "dynamic", "dynamic", None)
        sizes = [1, 2, 3, 4, 6, 8] + [0] * self.chance(0.15)
        shape = [self.choose(*sizes) for _ in range(self.choose(0, 1, 2, 2, 3, 3, 3, 4, 4))]
        if shape and self.chance(0.3):
            shape[self.axis(len(shape))] = self.choose(33, 70, 200)
        self.values = [self.input(shape, self.choose("float16", "float32", "float32", "float64"))]

        served = [
            *[self.reduce] * 4,
            *[self.softmax, self.norm, self.spelled_norm] * 2,
            self.skip_norm,
            self.pool,
            self.unit_rows,
            self.channel_norm,
            self.mean_variance_norm,
            self.loss,
        ]
        others = [*[self.binary] * 3, self.unary, self.root, self.product, self.cast]
        others += [self.transpose, self.flatten, self.concat, self.gather]
        for _ in range(self.choose(1, 2, 3, 4, 6, 9)):
            x = self.values[-1] if self.chance(0.8) else self.choose(*self.values)
            if result := self.choose(*self.choose(served, others))(x):
                self.values.append(result)
        read = {name for node in self.graph.nodes for name in node.input}
        self.outputs = [one for one in self.values[1:] if one.name not in read or self.chance(0.1)]
        self.indices = [self.arg_extreme(self.choose(*self.values))] if self.chance(0.2) else []

    def choose(self, *options):
        return options[self.random.integers(len(options))]

    def chance(self, probability):
        return bool(self.random.random() < probability)

    def axis(self, rank):
        return int(self.random.integers(-rank, rank))

    def axes(self, x):
        chosen = {self.axis(x.rank) % x.rank for _ in range(self.choose(1, 1, 2, 3))}
        return tuple(axis - self.choose(0, x.rank) for axis in sorted(chosen))

    def input(self, shape, dtype):
        numbers = self.random.standard_normal(shape) + self.choose(0, 0, 0, 3, 30)
        if self.chance(0.15):
            numbers = np.round(numbers)  # For ties, zeros and constant rows.
        numbers = np.asarray(numbers * self.choose(*MAGNITUDES[np.dtype(dtype).name]), dtype)
        if self.chance(0.05):
            numbers[self.random.random(shape) < 0.2] = -np.inf
        return self.given(numbers, self.shapes)

    def weights(self, shape, dtype):
        numbers = np.asarray(self.random.uniform(0.5, 2, shape), dtype)
        return self.given(numbers, "static", constant=self.chance(0.8))

    def number(self, number, dtype):
        return self.given(np.array(number, dtype), constant=True)

    # The operators that treefold serves.

    def reduction(self, op, x, axes, keepdims=1):
        def formula(x):
            results = textbook.REDUCTIONS[op](x, axes or tuple(range(x.ndim)))
            results = np.broadcast_arrays(*results)
            return results if keepdims else [np.squeeze(one, axes) for one in results]

        name = self.graph.reduce(op, x.name, axes and list(axes), keepdims=keepdims)
        return self.track(name, formula, x)

    def reduce(self, x):
        axes = self.axes(x) if x.rank and self.chance(0.85) else None
        return self.reduction(self.choose(*textbook.REDUCTIONS), x, axes, self.choose(0, 1, 1))

    def arg_extreme(self, x):
        """The name of the indices, what they are the places of the maximum in, and its axis."""
        x = x if x.rank else self.flatten(x)
        op, axis = self.choose("ArgMax", "ArgMin"), self.axis(x.rank)
        last = {"select_last_index": self.choose(0, 1)} if self.graph.opset > 11 else {}
        name = self.graph.node(op, x.name, axis=axis, **last)
        return name, x if op == "ArgMax" else self.track(name, lambda x: exact(-x), x), axis

    def softmax(self, x):
        if x.rank == 0:
            return None
        op, formula = self.choose(
            ("Softmax", textbook.softmax), ("LogSoftmax", textbook.log_softmax)
        )
        axis = self.axis(x.rank)
        axes = (axis,) if self.graph.opset >= 13 else tuple(range(axis % x.rank, x.rank))
        return self.node(op, lambda x: formula(x, axes), x, axis=axis)

    def norm(self, x):
        if x.rank == 0 or 0 in x.shape[1:]:  # Stock can crash on an empty row.
            return None
        axis = self.choose(-1, self.axis(x.rank))
        settings = {"axes": tuple(range(axis % x.rank, x.rank)), "epsilon": EPSILON}
        inputs = [x, self.weights(x.shape[axis:], x.dtype)]
        op = "RMSNormalization" if self.graph.opset >= 23 else "SimplifiedLayerNormalization"
        formula = textbook.rms_norm
        if self.chance(0.6):
            op, formula = "LayerNormalization", textbook.layer_norm
            inputs.append(self.weights(x.shape[axis:], x.dtype))
        formula = functools.partial(formula, **settings)
        return self.node(op, formula, *inputs, axis=axis, epsilon=EPSILON)

    def spelled_norm(self, x):
        if x.rank == 0:
            return None
        dtype, axes, centered = x.dtype, self.choose((-1,), self.axes(x)), self.chance(0.5)
        if self.chance(0.4):
            x = self.arithmetic("Add", x, self.input(x.shape, dtype))
        if dtype == np.float16 and self.chance(0.5):
            x = self.cast(x, np.float32)
        if centered:
            x = self.arithmetic("Sub", x, self.reduction("ReduceMean", x, axes))
        if self.chance(0.5):
            squares = self.arithmetic("Mul", x, x)
        else:
            squares = self.node("Pow", lambda x: rounded(x * x), x, np.array(2, x.dtype))
        mean = self.reduction("ReduceMean", squares, axes)
        x = self.arithmetic(
            "Div", x, self.sqrt(self.arithmetic("Add", mean, self.number(EPSILON, x.dtype)))
        )
        if x.dtype != dtype:
            x = self.cast(x, dtype)
        width = 5 if x.shape[-1] == 1 and self.chance(0.5) else x.shape[-1]
        for op in ["Mul", "Add"][: self.choose(0, 1, 1 + centered, 1 + centered)]:
            x = self.arithmetic(op, x, self.weights([width], dtype))
        return x

    def skip_norm(self, x):
        if x.rank != 3 or x.dtype == np.float64 or 0 in x.shape:
            return None
        skip = self.input([*self.choose([], [1], [2], x.shape[:1]), *x.shape[1:]], x.dtype)
        weight, bias, added = (self.weights(x.shape[-1:], x.dtype) for _ in range(3))
        op, formula, coefficients = self.choose(
            ("SkipLayerNormalization", textbook.layer_norm, [weight, bias]),
            ("SkipSimplifiedLayerNormalization", textbook.rms_norm, [weight]),
        )
        total = self.track("", lambda x, skip: rounded(x + np.resize(skip, x.shape)), x, skip)
        inputs = [x, skip, *coefficients]
        if self.chance(0.5):
            total = self.track("", lambda x, y: (x + y, 2 * (abs(x) + abs(y))), total, added)
            inputs.append(added)
        names = [one.name for one in inputs]
        name = self.graph.node(op, *names, epsilon=EPSILON, domain="com.microsoft")
        formula = functools.partial(formula, axes=(-1,), epsilon=EPSILON)
        return self.track(name, formula, total, *coefficients)

    def pool(self, x):
        if x.rank < 3 or x.dtype == np.float64:
            return None
        op, reduction, attributes = self.choose(
            ("GlobalAveragePool", "ReduceMean", {}),
            ("GlobalMaxPool", "ReduceMax", {}),
            ("GlobalLpPool", "ReduceL1", {"p": 1}),
            ("GlobalLpPool", "ReduceL2", {}),
        )
        axes = tuple(range(2, x.rank))
        return self.node(op, lambda x: textbook.REDUCTIONS[reduction](x, axes), x, **attributes)

    def unit_rows(self, x):
        if x.rank == 0:
            return None
        axis, order = self.axis(x.rank), self.choose(1, 2)
        formula = functools.partial(textbook.unit_rows, axes=(axis,), order=order)
        return self.node("LpNormalization", formula, x, axis=axis, p=order)

    def channel_norm(self, x):
        if x.rank < 3 or 0 in x.shape[1:]:  # Stock can crash on an empty row.
            return None
        channels, opset = x.shape[1], self.graph.opset
        inputs = [x, self.weights([channels], x.dtype), self.weights([channels], x.dtype)]
        if opset >= 15 and self.chance(0.3):
            running = [np.ones(channels, x.dtype)] * 2
            names = [*(one.name for one in inputs), *running]
            name, *_ = self.graph.BatchNormalization(
                *names, training_mode=1, epsilon=EPSILON, outputs=(1, 1, 1)
            )
            shape, axes = (channels, *[1] * (x.rank - 2)), (0, *range(2, x.rank))

            def batch_norm(x, weight, bias):
                weight, bias = weight.reshape(shape), bias.reshape(shape)
                return textbook.layer_norm(x, weight, bias, axes, EPSILON)

            return self.track(name, batch_norm, *inputs)
        op, groups, attributes = "InstanceNormalization", channels, {}
        if opset >= 21 and self.chance(0.7):
            groups = math.gcd(channels, self.choose(1, 2, 3))
            op, attributes = "GroupNormalization", {"num_groups": groups}
        formula = functools.partial(textbook.group_norm, groups=groups, epsilon=EPSILON)
        y = self.node(op, formula, *inputs, epsilon=EPSILON, **attributes)
        # Stock inlines a group norm, with casts that do round.
        return self.track(y.name, rounded, y, precision=y.dtype) if attributes else y

    def mean_variance_norm(self, x):
        if x.rank == 0 or x.dtype == np.float64:
            return None
        axes = self.axes(x)
        # In float16 it may be left to stock, whose result for a constant row is NaN.
        least = np.finfo(np.float32).smallest_subnormal if x.dtype == np.float32 else 0
        formula = functools.partial(textbook.layer_norm, weight=1, bias=0, axes=axes, epsilon=least)
        return self.node("MeanVarianceNormalization", formula, x, axes=axes)

    def loss(self, x):
        if x.rank < 2 or x.shape[1] == 0 or self.graph.opset < 13:
            return None
        logits, classes = self.chance(0.6), x.shape[1]
        attributes = {"reduction": self.choose("none", "sum", "mean")}
        shape, dtype = (x.shape[0], *x.shape[2:]), self.choose(np.int32, np.int64)
        labels = self.random.integers(-classes, classes, shape, dtype)
        if self.chance(0.5):
            attributes["ignore_index"] = self.choose(-1000, -1, 0)
            labels[self.random.random(shape) < 0.3] = attributes["ignore_index"]
        weights = [self.weights([classes], x.dtype)] if self.chance(0.5) else []

        def formula(x, weights=np.ones(classes)):  # noqa: B008
            return textbook.loss(x, labels, weights, logits=logits, **attributes)

        op = "SoftmaxCrossEntropyLoss" if logits else "NegativeLogLikelihoodLoss"
        return self.node(op, formula, x, self.graph.input(labels), *weights, **attributes)

    # Their neighbours.

    def arithmetic(self, op, x, y):
        return self.node(op, lambda x, y: rounded(BINARY[op](x, y)), x, y)

    def binary(self, x):
        def fits(y):
            sizes = zip(x.shape[::-1], y.shape[::-1], strict=False)
            return y.dtype == x.dtype and all(1 in pair or pair[0] == pair[1] for pair in sizes)

        y = self.choose(*filter(fits, self.values))
        if self.chance(0.3):
            y = self.choose(self.input, self.weights)(x.shape[self.choose(0, -1) :], x.dtype)
        return self.arithmetic(self.choose(*BINARY, "Add"), *self.choose((x, y), (y, x)))

    def unary(self, x, op=None):
        op = op or self.choose(*EXACT_UNARY)
        return self.node(op, lambda x: exact(EXACT_UNARY[op](x)), x)

    def sqrt(self, x):
        return self.node("Sqrt", lambda x: rounded(np.sqrt(x)), x)

    def root(self, x):
        return self.sqrt(self.unary(x, "Abs"))

    def product(self, x):
        if x.rank < 2:
            return None
        width = x.shape[-1]
        matrix = self.weights([width, 4], x.dtype)
        return self.node("MatMul", lambda x, y: (x @ y, width * abs(x) @ abs(y)), x, matrix)

    def cast(self, x, dtype=None):
        dtype = np.dtype(dtype or self.choose(np.float16, np.float32, np.float32, np.float64))
        name = self.graph.Cast(x.name, to=onnx_type(dtype))
        formula = rounded if dtype.itemsize < x.dtype.itemsize else exact
        return self.track(name, formula, x, dtype=dtype, precision=dtype)

    def transpose(self, x):
        if x.rank < 2:
            return None
        order = self.random.permutation(x.rank).tolist()
        return self.node("Transpose", lambda x: exact(x.transpose(order)), x, perm=order)

    def flatten(self, x):
        axis = int(self.random.integers(x.rank + 1))
        shape = math.prod(x.shape[:axis]), math.prod(x.shape[axis:])
        return self.node("Flatten", lambda x: exact(x.reshape(shape)), x, axis=axis)

    def concat(self, x):
        if x.rank == 0:
            return None
        axis = self.axis(x.rank)
        y = self.choose(*(y for y in self.values if (y.shape, y.dtype) == (x.shape, x.dtype)))
        return self.node("Concat", lambda *both: exact(np.concatenate(both, axis)), x, y, axis=axis)

    def gather(self, x):
        if x.rank == 0 or 0 in x.shape:
            return None
        axis = self.axis(x.rank)
        places = self.random.integers(x.shape[axis], size=self.choose(1, 3, 4))
        return self.node("Gather", lambda x: exact(x.take(places, axis)), x, places, axis=axis)

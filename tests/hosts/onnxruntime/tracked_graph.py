"""A graph that knows what each of its values should be, and how far off it may be."""

import dataclasses

import numpy as np
from ort_checks import Graph

# A value is computed once with no error. In each further trial, every node errs by its whole bound,
# up or down at random, which shows what the later nodes make of those errors.
TRIALS = 16


@dataclasses.dataclass(eq=False)
class Value:
    name: str
    dtype: np.dtype
    trials: list  # In long double. NaN where there is no right answer.

    @property
    def exact(self):
        return self.trials[0]

    @property
    def shape(self):
        return self.exact.shape

    @property
    def rank(self):
        return self.exact.ndim

    def allowance(self):
        """Twice the worst of the trials, since they are only a sample."""
        errors = [
            np.where(trial == self.exact, 0, abs(trial - self.exact)) for trial in self.trials
        ]
        return 2 * np.max(errors, axis=0)


class TrackedGraph:
    def __init__(self, opset, random):
        self.graph, self.random = Graph(opset), random

    def given(self, array, shape=None, *, constant=False):
        name = self.graph.name_of(array) if constant else self.graph.input(array, shape)
        return Value(name, array.dtype, [array.astype(np.longdouble)] * (1 + TRIALS))

    def track(self, name, formula, *inputs, dtype=None, precision=None):
        """`formula` is like those of textbook.py. float16 is computed in float32, as in stock."""
        dtype = np.dtype(dtype or inputs[0].dtype)
        limits = np.finfo(precision or np.result_type(dtype, np.float32))
        trials = []
        for arguments in zip(*(value.trials for value in inputs), strict=True):
            result, bound = formula(*arguments)
            result = np.where(2 * abs(result) < limits.smallest_subnormal, 0, result)
            if trials and np.any(bound):
                error = bound * (limits.eps / 2) + limits.smallest_subnormal
                signs = 2 * self.random.integers(2, size=np.shape(result)) - 1
                result = np.where(np.isfinite(result), result + error * signs, result)
            overflows = np.isfinite(result) & (abs(result) > limits.max)
            trials.append(np.where(overflows, np.nan, result))
        return Value(name, dtype, trials)

    def node(self, op, formula, *inputs, **attributes):
        """Arrays among `inputs` are constants that `formula` does not get."""
        names = [one.name if isinstance(one, Value) else one for one in inputs]
        values = [one for one in inputs if isinstance(one, Value)]
        return self.track(self.graph.node(op, *names, **attributes), formula, *values)

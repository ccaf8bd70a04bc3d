import numpy as np
import pytest

from treefold.bench import recipes, spot_check
from treefold.bench.cases import draw_cases
from treefold.bench.devices import Cpu
from treefold.bench.operands import Operands


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("op", "right", "wrong"),
    [
        ("sum", np.sum, np.mean),
        ("sum", np.sum, lambda x, axis: np.sum(x[::-1], axis)),
        ("max", np.max, lambda x, axis: np.max(x, axis) * np.nan),
        ("argmax", np.argmax, lambda x, axis: np.argmax(x, axis) + 1),
        ("logsumexp", recipes.logsumexp, np.max),
        ("softmax", recipes.softmax, lambda x, axis: recipes.softmax(x, 0)),
        ("softmax", recipes.softmax, lambda x, axis: np.zeros_like(x)),
        ("log_softmax", recipes.log_softmax, recipes.softmax),
    ],
)
def test_tells_the_op_from_another(op, right, wrong, dtype):
    (case,) = draw_cases(families=["rows"], ops=[op], dtypes=[dtype])
    operands = Operands(Cpu()).of(case)
    x, expected = operands["x"], spot_check.expected_sample(case, operands)

    def verdict(function):
        sample = spot_check.sample(case, function(x.astype(np.float32), 1))
        return spot_check.disagreement(case, sample, expected)

    assert verdict(right) is None
    assert "wrong result" in verdict(wrong)


def test_tells_a_layer_from_another():
    (case,) = draw_cases(families=["decoding"], ops=["layer_norm"], dtypes=["float32"])
    operands = Operands(Cpu()).of(case)
    x, weight, bias = operands.values()
    expected = spot_check.expected_sample(case, operands)

    def verdict(result):
        return spot_check.disagreement(case, spot_check.sample(case, result), expected)

    assert verdict(recipes.layer_norm(x, weight, bias)) is None
    assert "wrong result" in verdict(recipes.layer_norm(x, bias, weight))
    assert "wrong result" in verdict(recipes.rms_norm(x, weight) + bias)

"""The differential suite sees a harm in each of its contexts."""

import pytest
import torch
from contexts import CONTEXTS
from outcomes import on_stock
from programs import Program
from verdicts import harms

import treefold.torch

pytestmark = pytest.mark.filterwarnings("ignore")


def program_with(fault):
    """Applies `fault` to its input while the plugin is on."""

    def function(x):
        return [(fault(x) if treefold.torch.is_enabled() else x).softmax(-1)]

    return Program("softmax", function, [torch.linspace(-2, 2, 8).requires_grad_()])


# The others run their forward pass with the plugin off.
@pytest.mark.parametrize("name", [name for name, each in CONTEXTS.items() if each.states[0]])
def test_stock_runs_the_context_and_a_harm_is_seen(name):
    context, harmless = CONTEXTS[name], program_with(lambda x: x)
    (results,) = on_stock(context, [harmless])
    assert isinstance(results, list)
    assert results
    assert len(harms(context, [harmless, program_with(lambda x: x * 1.001)])) == 1


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda x: x.sum(1), "only the plugin raises IndexError"),
        (lambda x: x.double(), "torch.float64"),
        (lambda x: x[None], "(1, 8)"),
        (lambda x: x.half().float(), "result 0 is off"),
        (lambda x: x / 0, "result 0 is off by inf"),
        (lambda x: x.detach() + 1.001 * (x - x.detach()), "result 1 is off"),
    ],
)
def test_each_kind_of_harm_is_named(fault, words):
    (harm,) = harms(CONTEXTS["eager"], [program_with(fault)])
    assert words in harm

"""Pretrained models, unchanged and under strict mode, against stock."""

import io
import re

import hugging_face
import pytest
from hugging_face import distance
from rich.console import Console

import treefold
import treefold.torch


@pytest.fixture(scope="module")
def distilgpt2():
    return hugging_face.predict_text()


@pytest.fixture(scope="module")
def resnet():
    return hugging_face.classify_photographs()


def on_treefold(step):
    """The step's result, and the number of calls of each op that treefold served."""
    treefold.reset_stats()
    with treefold.torch.enabled(strict=True):
        result = step()
    assert treefold.stats()["declined"] == {}
    return result, treefold.stats()["served"]


def test_distilgpt2_scores_text_with_stocks_perplexity(distilgpt2):
    perplexity, served = on_treefold(distilgpt2.perplexity)
    assert perplexity == pytest.approx(distilgpt2.perplexity(), rel=1e-4)
    assert served["layer_norm"] == 13
    assert served["cross_entropy"] == 1


def test_distilgpt2_trains_with_stocks_gradients(distilgpt2):
    """Most of the distance between the two is stock's own rounding, so float64 is the judge."""
    exact = distilgpt2.in_float64().gradients()
    stock_error = distance(distilgpt2.gradients(), exact)
    gradients, served = on_treefold(distilgpt2.gradients)
    assert distance(gradients, exact) < 2 * stock_error < 1e-2
    assert served["layer_norm"] == 13
    assert served["softmax"] == 6


def test_resnet_trains_with_stocks_gradients(resnet):
    gradients, served = on_treefold(resnet.gradients)
    # A last bit can switch one of the 100,000 ReLUs of a layer, and move its gradient by 0.3%.
    assert distance(gradients, resnet.gradients()) < 1e-2
    assert served["batch_norm"] == 20


def test_resnet_trains_with_stocks_gradients_in_float64(resnet):
    task = resnet.in_float64()
    gradients, served = on_treefold(task.gradients)
    assert distance(gradients, task.gradients()) < 1e-12
    assert served["batch_norm"] == 20


def test_the_example_prints_both_times_and_what_was_served(resnet):
    output = io.StringIO()
    hugging_face.show(Console(file=output, width=100), "ResNet", resnet, rounds=1)
    assert len(re.findall(r"\d ms +[\d,.]+ ms +[\d.]+x", output.getvalue())) == 2
    assert re.search(r"treefold served: .*cross_entropy", output.getvalue())
    assert not treefold.torch.is_enabled()

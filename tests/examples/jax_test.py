import ast
import re
import subprocess
import sys


def output_of(example, *options):
    return subprocess.check_output([sys.executable, f"examples/{example}", *options], text=True)


def test_the_classifier_learns_on_treefold():
    _, reductions, accuracy, last = output_of("jax_digits.py").splitlines()
    assert reductions == "treefold: 0 of 64 sums change with the layout; max with a NaN is nan"
    assert float(accuracy.partition("%")[0]) > 90
    stats = ast.literal_eval(last)
    assert {"sum", "max", "argmax", "layer_norm", "cross_entropy_backward"} <= set(stats["served"])
    assert stats["declined"] == {}


def test_the_cost_of_lost_fusion_is_measured():
    table = output_of("jax_fusion.py", "--shapes=300x800", "--rounds=1")
    assert len(re.findall(r"300x800(?: +[\d,]+ µs){3}\n", table)) == 4

from pathlib import Path

import pytest
from commands import command, script, section

SCRIPT = Path(__file__).with_name("audited_script.py")

VARYING = {
    "convolution": "convolution",
    "convolution_backward": "convolution",
    "_scaled_dot_product_flash_attention_for_cpu": "attention",
    "_scaled_dot_product_flash_attention_for_cpu_backward": "attention",
    "mm": "matrix product",
    "gelu": "transcendental",
    "gelu_backward": "transcendental",
    "logcumsumexp": "scan",
    "index_add": "scatter",
    "linalg_vector_norm": "did not serve",  # Declined.
    "trace": "did not serve",  # Not overridden.
    "prod": "did not serve",  # While the plugin was off.
    "native_batch_norm": "no reduction",
    "sub": "alpha",
    "div": "reciprocal",
    "sinc": "not known to be exact",
    "tan": "transcendental",  # Under vmap.
    "cosh": "transcendental",  # Under a label, in inference mode.
    "erf": "transcendental",  # On another thread.
    "atan": "transcendental",  # In a forked process.
    "randn": "random",
    "random": "random",
    "uniform": "random",
}


@pytest.fixture(scope="module")
def audited():
    result = command("run", "--audit", SCRIPT)
    assert result.returncode == 0, result.stderr
    return result


def test_it_lists_the_ops_that_vary_and_no_others(audited):
    listed = section(audited.stderr, "PyTorch ops whose bits can still vary")
    assert set(listed) == set(VARYING)
    assert [op for op, (_, reason) in listed.items() if VARYING[op] not in reason] == []


def test_it_counts_each_call_once(audited):
    listed = section(audited.stderr, "PyTorch ops whose bits can still vary")
    once = ["convolution", "linalg_vector_norm", "sub", "div", "tan", "erf", "atan", "prod"]
    assert {op: listed[op][0] for op in [*once, "mm"]} == dict.fromkeys(once, 1) | {"mm": 2}


def test_it_says_where_it_had_to_stop(audited):
    assert "The audit is incomplete: it stopped at the first nested" in audited.stderr


def test_it_changes_no_result_and_nothing_that_is_served(audited):
    plain = command("run", SCRIPT)
    assert (plain.returncode, plain.stdout) == (0, audited.stdout)
    for title in ("Served", "Declined"):
        assert section(plain.stderr, title) == section(audited.stderr, title)
    assert {"rms_norm", "nanmean", "vecdot", "norm_backward"} <= set(
        section(plain.stderr, "Served")
    )
    assert audited.stderr.partition("\ntreefold")[0] == plain.stderr.partition("\ntreefold")[0]


def test_it_knows_what_whole_model_mode_serves(tmp_path):
    program = """
        import torch
        from torch.nn import functional

        x = torch.ones(4, 8, requires_grad=True)
        y = functional.gelu(x).sub(x, alpha=0.1).div(3).div(x) ** 1.5
        y = functional.celu(2 - y.half()) + 0.1
        torch.nn.BatchNorm1d(8).eval()(functional.logsigmoid(y.float())).sum().backward()
        torch._foreach_addcmul_([x.grad], [x.grad], [x.grad], 0.5)
        x.double().exp(), x.tan()
    """
    result = command("run", "--whole-model", "--audit", script(tmp_path, program))
    assert result.returncode == 0, result.stderr
    assert {"gelu", "gelu_backward", "normalize"} <= set(section(result.stderr, "Served"))
    assert set(section(result.stderr, "PyTorch ops whose bits can still vary")) == {"exp", "tan"}

"""Many threads in each host, also while the plugin is switched. torch/ has more of the last."""

import concurrent.futures
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import assert_same_bits, run_python, sample, served
from interfaces import each_interface, onnx_model
from process_checks import meanwhile

import treefold.jax
import treefold.torch


@each_interface
def test_calls_from_many_threads(interface):
    matrices = list(sample((16, 3, 70_001)))
    expected = [treefold.sum(x, axis=1) for x in matrices]
    with interface("sum", matrices[0]) as sums, concurrent.futures.ThreadPoolExecutor(16) as pool:
        with served("sum"):
            results = list(pool.map(sums, 20 * matrices))
        assert treefold.stats()["served"] == {"sum": 320}
    assert_same_bits(np.stack(results), np.stack(20 * expected))


@pytest.mark.parametrize("plugin", [treefold.torch, treefold.jax])
def test_blocks_that_end_out_of_order_restore_the_first_state(plugin):
    first, second = plugin.enabled(), plugin.enabled()  # As on two threads.
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert plugin.is_enabled()
    second.__exit__(None, None, None)
    assert not plugin.is_enabled()


def test_switching_jax_while_other_threads_compute():
    x = jnp.ones((8, 1000))
    total = jax.jit(jnp.sum)

    def compute():
        assert (total(x), x.max()) == (8000, 1)

    with meanwhile(compute, compute):
        for on in 4 * [True, False]:
            (treefold.jax.enable if on else treefold.jax.disable)()
            treefold.reset_stats()
            compute()
            assert not on or set(treefold.stats()["served"]) == {"sum", "max"}


@pytest.mark.parametrize("stage", ["jaxpr_trace", "jaxpr_to_mlir_module", "backend_compile"])
@pytest.mark.parametrize("total", [jnp.sum, jax.jit(lambda x: x.sum())], ids=["eager", "jit"])
def test_jax_drops_what_it_was_compiling_during_a_switch(total, stage):
    x = np.ones(5, "float32")
    reached, switched = threading.Event(), threading.Event()

    def pause(event, *_, **__):
        if event.endswith(f"{stage}_duration") and not reached.is_set():
            reached.set()
            switched.wait(60)

    jax.clear_caches()
    jax.monitoring.register_event_duration_secs_listener(pause)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        earlier = pool.submit(total, x)
        assert reached.wait(60)
        with treefold.jax.enabled():
            switched.set()
            assert earlier.result() == 5
            with served("sum"):
                assert total(x) == 5
    jax.monitoring.unregister_event_duration_listener(pause)


def test_threads_enable_onnxruntime_while_a_session_runs():
    program = """
        import concurrent.futures, sys, numpy as np, onnxruntime, treefold.onnxruntime

        model, feeds = bytes.fromhex(sys.argv[1]), {"input0": np.ones((1, 50_000), "float32")}

        def twenty_sums(number):
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            if number % 2:
                treefold.onnxruntime.enable(options)
            session = onnxruntime.InferenceSession(model, options)
            return sum(session.run(None, feeds)[0].item() for _ in range(20))

        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            print(set(pool.map(twenty_sums, range(32))), treefold.stats()["served"])
    """
    result = run_python(program, onnx_model("sum", sample((1, 1))).hex())
    assert (result.stdout, result.stderr) == ("{1000000.0} {'sum': 320}\n", "")

"""Turning the plugin on and off, and programs that outlive the switch."""

import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import assert_same_bits, run_python, sample
from jax.experimental import pallas
from jax_checks import fused

import treefold
import treefold.jax


def served_by(function):
    treefold.reset_stats()
    function(np.ones(5, "float32")).block_until_ready()
    return treefold.stats()["served"]


def test_the_switch_reaches_a_function_that_has_run():
    total = jax.jit(jnp.sum)
    assert (served_by(total), treefold.jax.is_enabled()) == ({}, False)
    treefold.jax.enable()
    treefold.jax.enable()
    assert (served_by(total), treefold.jax.is_enabled()) == ({"sum": 1}, True)
    treefold.jax.disable()
    assert (served_by(total), treefold.jax.is_enabled()) == ({}, False)


def test_a_block_restores_the_earlier_state():
    with treefold.jax.enabled():
        with pytest.raises(RuntimeError, match="strict"), treefold.jax.enabled(strict=True):
            jnp.ones(3, "complex64").prod()
        assert jnp.ones(3, "complex64").prod() == 1
        assert served_by(jnp.max) == {"max": 1}
    assert served_by(jnp.max) == {}


def test_the_persistent_cache_follows_the_switch(tmp_path):
    program = """
        import jax, numpy as np, treefold.jax

        events = []
        jax.monitoring.register_event_listener(lambda name, **_: events.append(name))
        mesh = jax.sharding.Mesh(jax.devices("cpu"), "rows")
        x = jax.device_put(np.ones((4, 9), "float32"), jax.NamedSharding(mesh, jax.P("rows")))
        for switch in (treefold.jax.disable, treefold.jax.enable):
            switch()
            assert jax.jit(lambda x: x.sum(1))(x).tolist() == [9] * 4
            print(treefold.stats()["served"], events.count("/jax/compilation_cache/cache_hits"))
    """
    env = os.environ | {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_NUM_CPU_DEVICES": "2",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    cold, warm = (run_python(program, env=env) for _ in range(2))
    assert cold.stdout == "{} 0\n{'sum': 2} 0\n", cold.stderr
    assert warm.stdout == "{} 1\n{'sum': 2} 2\n", warm.stderr


def test_an_export_keeps_xla_s_reductions():
    x = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rows, 5"), "float32")
    export = jax.export.export(jax.jit(lambda x: x.sum(1)), platforms=["cpu"])
    treefold.reset_stats()
    with treefold.jax.enabled():
        assert "custom_call @treefold" not in export(x).mlir_module()
    assert treefold.stats()["declined"] == {
        "sum": {"an exported program must run without treefold": 1}
    }
    with treefold.jax.enabled(strict=True), pytest.raises(RuntimeError, match="exported"):
        export(x)


def test_a_fused_op_is_exported_only_on_request():
    function = jax.jit(lambda x: treefold.jax.layer_norm(x, x[0]))
    any_x = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rows, columns"), "float32")
    with pytest.raises(ValueError, match="treefold"):
        jax.export.export(function, platforms=["cpu"])(any_x)
    allowed = [jax.export.DisabledSafetyCheck.custom_call("treefold")]
    exported = jax.export.export(function, platforms=["cpu"], disabled_checks=allowed)(any_x)
    x = sample((3, 70))
    with fused("cpu", "layer_norm"):
        result = exported.call(x)
    assert_same_bits(result, treefold.layer_norm(x, x[0]))


def lowered_for(platform, function):
    x = jax.ShapeDtypeStruct((8, 128), "float32")
    return jax.jit(function).trace(x).lower(lowering_platforms=(platform,)).as_text()


def test_another_platform_is_not_taken_over():
    with treefold.jax.enabled():
        assert "custom_call @treefold" not in lowered_for("tpu", jnp.sum)


def test_a_fused_op_names_the_platform_that_it_lacks():
    with pytest.raises(NotImplementedError, match=r"softmax for cpu.*not for tpu"):
        lowered_for("tpu", treefold.jax.softmax)


def test_a_compiled_pallas_kernel_keeps_its_own_reductions():
    def call_with(reduction):
        def kernel(x, y):
            y[...] = x[...] - reduction(x[...], axis=1, keepdims=True)

        return pallas.pallas_call(kernel, jax.ShapeDtypeStruct((8, 128), "float32"))

    with treefold.jax.enabled(strict=True):
        assert "custom_call @treefold" not in lowered_for("tpu", call_with(jnp.sum))
    with pytest.raises(NotImplementedError, match=r"Pallas.*treefold"):
        lowered_for("tpu", call_with(treefold.jax.mean))


@pytest.mark.parametrize(
    ("prelude", "found"),
    [
        ("sys.modules['jax'] = None", ": pip install 'treefold[jax]'"),
        ("sys.modules['jax'] = types.SimpleNamespace(__version__='0.8.2')", ", and found 0.8.2"),
    ],
)
def test_a_missing_or_old_jax_is_named(prelude, found):
    result = run_python(f"import sys, types; {prelude}; import treefold.jax")
    assert f"Error: treefold.jax needs jax 0.9 or later{found}" in result.stderr

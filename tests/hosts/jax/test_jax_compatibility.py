"""Programs that an earlier treefold exported, and releases of JAX that lack a private name."""

import re
from pathlib import Path

import jax
import numpy as np
from host_checks import assert_same_bits, run_python, sample
from jax_checks import fused

import treefold
import treefold.jax


def released_call(result, *operands, **attributes):
    """The custom call as treefold 0.1.0 wrote it: six attributes, and none by name."""
    arrays = {
        name: np.array(attributes.get(name, []), np.int64) for name in ("axes", "inputs", "order")
    }
    arrays["parameter"] = np.array(attributes["parameter"], np.float64)
    call = jax.ffi.ffi_call("treefold", jax.ShapeDtypeStruct(result.shape, result.dtype))
    return call(*operands, op=attributes["op"], dtype=attributes.get("dtype", ""), **arrays)


def test_an_export_of_the_first_release_still_runs():
    x, bias = sample((3, 70), "bfloat16"), sample(70, seed=1)
    expected = (
        treefold.layer_norm(x, bias=bias, eps=0.5),
        treefold.var(x, axis=0, dtype="float32"),
    )

    def program(x, bias):
        return (
            released_call(
                expected[0],
                x,
                bias[None],
                op="layer_norm",
                axes=[1],
                inputs=[0, 2],
                parameter=[0.5],
            ),
            released_call(
                expected[1], x, op="var", axes=[0], inputs=[0], parameter=[], dtype="float32"
            ),
        )

    allowed = [jax.export.DisabledSafetyCheck.custom_call("treefold")]
    exported = jax.export.export(jax.jit(program), disabled_checks=allowed)(x, bias)
    with fused("cpu", "layer_norm", "var"):
        results = exported.call(x, bias)
    assert_same_bits(results, expected)


def test_private_names_stand_in_one_module():
    private = re.compile(r"jax\._src|\b(?:jax|jnp|lax|mlir|ad|xla|batching)\._[a-z]")
    for path in Path(treefold.jax.__file__).parent.glob("*.py"):
        text = path.read_text().replace("treefold.jax._", "")
        assert bool(private.search(text)) == (path.name == "_private.py"), path.name


def test_a_missing_private_name_is_a_clear_error():
    name = "lower_jaxpr_to_module"
    program = f"""
        from jax._src.interpreters import mlir
        del mlir.{name}
        import treefold.jax
    """
    message = run_python(program).stderr.splitlines()[-1]
    assert message.startswith(f"ImportError: treefold.jax cannot work with JAX {jax.__version__}")
    assert name in message

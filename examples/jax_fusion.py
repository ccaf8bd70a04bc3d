"""Measures what a JAX program loses when XLA cannot fuse arithmetic into its reduction."""

import argparse
import math
import timeit
from collections.abc import Callable

import jax
from jax import Array

import treefold.jax

Program = Callable[[Array], Array]

# Each program, and the fused op that does its work.
PROGRAMS: dict[str, tuple[Program, Program]] = {
    "(x * x).sum(1)": (
        lambda x: (x * x).sum(1),
        lambda x: treefold.jax.vector_norm(x, axis=1) ** 2,
    ),
    "abs(x).max(1)": (
        lambda x: abs(x).max(1),
        lambda x: treefold.jax.vector_norm(x, axis=1, ord=math.inf),
    ),
    "x.var(1)": (lambda x: x.var(1), lambda x: treefold.jax.var(x, axis=1)),
    "jax.nn.softmax(x)": (jax.nn.softmax, lambda x: treefold.jax.softmax(x, axis=1)),
}


def microseconds(programs: list[Program], x: Array, rounds: int) -> list[float]:
    """The programs take turns, so that a slow spell of the machine falls on them all."""

    def best(program: Program) -> float:
        calls = max(2, 4_000_000 // x.size)
        return min(timeit.repeat(lambda: program(x).block_until_ready(), number=1, repeat=calls))

    times = [[best(program) for program in programs] for _ in range(rounds)]
    return [1e6 * min(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=["300x800", "6000x4000"], metavar="MxN")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    print(f"{'float32':<32}{'stock':>12}{'enabled':>12}{'fused op':>12}")
    for shape in options.shapes:
        x = jax.random.normal(jax.random.key(0), tuple(map(int, shape.split("x"))))
        for name, (program, fused) in PROGRAMS.items():
            stock = jax.jit(program).lower(x).compile()
            with treefold.jax.enabled(strict=True):  # What is compiled keeps its state.
                ours = [jax.jit(f).lower(x).compile() for f in (program, fused)]
            times = microseconds([stock, *ours], x, options.rounds)
            print(f"{name:<20}{shape:<12}" + "".join(f"{time:>9,.0f} µs" for time in times))


if __name__ == "__main__":
    main()

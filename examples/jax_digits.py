"""JAX on treefold: unchanged reductions, and then a classifier trained through the fused ops."""

import jax
import jax.numpy as jnp
from jax import Array
from sklearn.datasets import load_digits

import treefold
import treefold.jax

Parameters = dict[str, Array]


def check_reductions(name: str) -> None:
    x = jax.random.normal(jax.random.key(0), (64, 4096))
    differing = int((x.sum(1) != x.T.sum(0)).sum())
    maximum = x[0].at[1234].set(jnp.nan).max()
    print(f"{name}: {differing} of 64 sums change with the layout; max with a NaN is {maximum:.3}")


def predict(parameters: Parameters, images: Array) -> Array:
    return treefold.jax.layer_norm(images, parameters["gain"]) @ parameters["weights"]


@jax.jit
def step(parameters: Parameters, images: Array, labels: Array) -> Parameters:
    def loss(parameters: Parameters) -> Array:
        return treefold.jax.cross_entropy(predict(parameters, images), labels)

    gradients = jax.grad(loss)(parameters)
    return {name: value - gradients[name] for name, value in parameters.items()}


def main() -> None:
    check_reductions("stock")
    treefold.jax.enable()
    check_reductions("treefold")

    images, labels = map(jnp.asarray, load_digits(return_X_y=True))
    parameters = {"gain": jnp.ones(64), "weights": jnp.zeros((64, 10))}
    for _ in range(100):
        parameters = step(parameters, images[::2], labels[::2])
    right = predict(parameters, images[1::2]).argmax(1) == labels[1::2]
    print(f"{right.mean():.1%} of unseen digits are right")
    print(treefold.stats())


if __name__ == "__main__":
    main()

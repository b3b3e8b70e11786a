"""The layers that networks are made of. Call them inside `Network.features`, where flax keeps their parameters."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.arrays import select, short_sum


def product(x: Array, matrix: Array) -> Array:
    """`x @ matrix` as one matrix product: XLA's CPU backend is slow on more axes."""
    return (x.reshape(-1, x.shape[-1]) @ matrix).reshape(*x.shape[:-1], -1)


def dense(x: Array, width: int, scale: float = 1.0, name: str | None = None) -> Array:
    """A linear layer over the last axis, flattened as in `product`."""
    layer = nn.Dense(width, kernel_init=nn.initializers.variance_scaling(scale**2, "fan_in", "uniform"), name=name)
    return layer(x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], width)


@jax.custom_vjp
def softmax(scores: Array) -> Array:
    """Over a short last axis. It and its gradient add slices, as in `short_sum`."""
    powers = jnp.exp(scores - functools.reduce(jnp.maximum, jnp.unstack(scores, axis=-1))[..., None])
    return powers / short_sum(powers)[..., None]


softmax.defvjp(lambda scores: (softmax(scores),) * 2, lambda w, grad: (w * (grad - short_sum(w * grad)[..., None]),))


class Parameter(nn.Module):
    """One array, for a layer that is applied several times or in parts."""

    shape: tuple[int, ...]
    initialiser: Any = nn.initializers.lecun_uniform()

    @nn.compact
    def __call__(self) -> Array:
        return self.param("kernel", self.initialiser, self.shape)


def gru(x: Array, memory: Array, first: Array) -> Array:
    """A gated recurrent unit (Cho et al. 2014) over `x`, `[time, ..., features]`: the memory after each step."""
    # The inputs' share of the gates needs no recurrence, so it is computed outside the scan. Each gate has its
    # own matrices, because XLA's CPU backend does not vectorise over slices of a joint product.
    width, gates = memory.shape[-1], ("reset", "keep", "new")
    inputs = [dense(x, width, name=f"input_{gate}") for gate in gates]
    kernels = [Parameter((width, width), name=f"memory_{gate}")() for gate in gates]

    def cell(memory: Array, step: tuple[list[Array], Array]) -> tuple[Array, Array]:
        (x_reset, x_keep, x_new), first = step
        memory = select(first, jnp.zeros_like(memory), memory)
        h_reset, h_keep, h_new = (product(memory, kernel) for kernel in kernels)
        new = jnp.tanh(x_new + nn.sigmoid(x_reset + h_reset) * h_new)
        memory = new + nn.sigmoid(x_keep + h_keep) * (memory - new)
        return memory, memory

    return jax.lax.scan(cell, memory, (inputs, first))[1]


def convolution(image: Array, planes: int, stride: int) -> Array:
    """A 3 x 3 convolution without padding, of `[..., rows, columns, planes]`.

    Each row of the result is one product of three rows of the image with a banded matrix. On views as small as a
    grid game's, that trains 5 to 10 times as fast on a CPU as XLA's own convolution.
    """
    *batch, height, width, depth = image.shape
    kernel, bias = Parameter((3, 3, depth, planes))(), Parameter((planes,), nn.initializers.zeros)()
    tops, lefts = range(0, height - 2, stride), range(0, width - 2, stride)
    banded = jnp.stack([jnp.pad(kernel, ((0, 0), (left, width - 3 - left), (0, 0), (0, 0))) for left in lefts], 3)
    flat, row = image.reshape(-1, height * width * depth), width * depth
    bands = jnp.stack([flat[:, top * row : (top + 3) * row] for top in tops], 1, dtype=jnp.float32)
    result = product(bands, banded.reshape(3 * row, -1)) + jnp.tile(bias, len(lefts))
    return result.reshape(*batch, len(tops), len(lefts), planes)

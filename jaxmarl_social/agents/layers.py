"""The layers that networks are made of. Call them inside `Network.features`, where flax keeps their parameters.

Their arrays are `[features, ..., batch]`. With one long axis last, a CPU's vector lanes are full however narrow a
layer is, and the gradient of a matrix needs no transposed copy. XLA cancels a `batch_first` against the next
`batch_last`, so arrays cross between networks in the usual order for nothing.
"""

import functools
import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.lib.stride_tricks import sliding_window_view

from jaxmarl_social.core.arrays import look_up, short_sum
from jaxmarl_social.core.backend import on_cpu, scan
from jaxmarl_social.core.fusion import kept, row_major


class _Weights(nn.Module):
    def weight(self, name: str, initialiser: Any, shape: tuple[int, ...]) -> Array:
        """`param`, which would trace the initialiser on every call just to learn the shape."""
        stored: Any = self.get_variable("params", name)
        known = stored is not None and stored.shape == shape
        return stored if known else self.param(name, initialiser, shape, jnp.float32)


class Parameter(_Weights):
    """One array, for a layer that is applied several times or in parts."""

    shape: tuple[int, ...]
    initialiser: Any = nn.initializers.lecun_uniform()

    @nn.compact
    def __call__(self) -> Array:
        return self.weight("kernel", self.initialiser, self.shape)


class Dense(_Weights):
    """The kernel `[inputs, width]` and the bias of a linear layer, whose outputs spread by about `scale`."""

    width: int
    scale: float = 1.0

    @nn.compact
    def __call__(self, inputs: int) -> tuple[Array, Array]:
        uniform = nn.initializers.variance_scaling(self.scale**2, "fan_in", "uniform")
        kernel = self.weight("kernel", uniform, (inputs, self.width))
        return kernel, self.weight("bias", nn.initializers.zeros, (self.width,))


def batch_last(x: Array, rank: int = 1) -> Array:
    """`[*batch, *item]` to `[*reversed(item), batch]`, for items of `rank` axes."""
    return x.reshape(-1, *x.shape[x.ndim - rank :]).T


def batch_first(x: Array, batch: tuple[int, ...]) -> Array:
    """The inverse of `batch_last`."""
    return x.T.reshape(*batch, *x.shape[-2::-1])


def side_by_side(parts: list[Array]) -> Array:
    """Their features joined, as float32. Each part is computed first, as a join that computes is not vectorised."""
    parts = [part.astype(jnp.float32) for part in parts]
    return jnp.concatenate(kept(parts)) if len(parts) > 1 else parts[0]


def linear(x: Array, kernel: Array, bias: Array | None = None) -> Array:
    """`[inputs, ...]` to `[width, ...]`, as one matrix product: XLA's CPU backend is slow on more axes."""
    # XLA would rewrite the product with a single column, and its gradient, into slower forms.
    rows = kernel.T if kernel.shape[1] > 1 else jnp.pad(kernel.T, ((0, 1), (0, 0)))
    # In a layer that narrows, XLA may transpose the kernel's gradient, and so repack the outputs and not the inputs.
    narrows = 8 <= len(rows) < len(x) / 2
    y = kept((rows if narrows else kept(rows)) @ kept(x.reshape(len(x), -1)))[: kernel.shape[1]]
    return (y if bias is None else y + bias[:, None]).reshape(len(y), *x.shape[1:])


def dense(x: Array, width: int, scale: float = 1.0, name: str | None = None) -> Array:
    return linear(x, *Dense(width, scale, name=name)(len(x)))


def relu(x: Array) -> Array:
    """As a select, which a CPU does three times as fast as XLA's maximum. It too passes NaN on."""
    return jnp.where(x <= 0, 0.0, x)


def gru(x: Array, memory: Array, first: Array, name: str = "") -> Array:
    """A gated recurrent unit (Cho et al. 2014) over `x`, `[features, ..., time x batch]`: the memory after each step.

    `memory`, `[width, ..., batch]`, is cleared before the steps that `first`, `[time, batch]`, marks.
    """
    width, gates = len(memory), ("reset", "keep", "new")
    kernels, biases = zip(*(Dense(width, name=f"{name}input_{gate}")(len(x)) for gate in gates), strict=True)
    from_input, bias = jnp.concatenate(kernels, 1), jnp.concatenate(biases)
    from_memory = jnp.concatenate([Parameter((width, width), name=f"{name}memory_{gate}")() for gate in gates], 1)

    # Computing the gates again is quicker than storing them. In an unrolled loop, XLA would store them all the same.
    @functools.partial(jax.checkpoint, prevent_cse=not on_cpu())
    def cell(memory: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        x, first = step
        memory = kept(jnp.where(first, 0.0, memory))
        x_reset, x_keep, x_new = jnp.split(linear(x, from_input, bias), 3)
        h_reset, h_keep, h_new = jnp.split(linear(memory, from_memory), 3)
        new = jnp.tanh(x_new + nn.sigmoid(x_reset + h_reset) * h_new)
        memory = kept(new + nn.sigmoid(x_keep + h_keep) * (memory - new))
        return memory, memory

    steps = jnp.moveaxis(x.reshape(*x.shape[:-1], *first.shape), -2, 0)
    memories = scan(cell, kept(memory), (steps, first))[1]
    return kept(jnp.moveaxis(memories, 0, -2).reshape(width, *x.shape[1:]))


def convolution(image: Array, planes: int, stride: int) -> Array:
    """A 3 x 3 convolution without padding, of `[rows, columns, planes, batch]`.

    It is one product with the stacked patches. On views as small as a grid game's, that trains far faster on a CPU
    than XLA's own convolution.
    """
    *view, batch = image.shape
    kernel, bias = Parameter((3, 3, view[-1], planes))(), Parameter((planes,), nn.initializers.zeros)()
    places = sliding_window_view(np.arange(math.prod(view)).reshape(view), (3, 3), (0, 1))[::stride, ::stride]
    patches = look_up(row_major(image.reshape(-1, batch)), places.transpose(3, 4, 2, 0, 1).ravel())
    patches = kept(patches).reshape(9 * view[-1], -1, batch)
    return jnp.moveaxis(linear(patches, kernel.reshape(-1, planes), bias), 0, 1).reshape(
        *places.shape[:2], planes, batch
    )


def softmax(scores: Array, axis: int) -> Array:
    """Over a short axis, by slices as in `short_sum`."""
    highest = functools.reduce(jnp.maximum, jnp.unstack(jax.lax.stop_gradient(scores), axis=axis))
    powers = jnp.exp(scores - jnp.expand_dims(highest, axis))
    return powers / jnp.expand_dims(short_sum(powers, axis), axis)

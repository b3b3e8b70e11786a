"""The layers that networks are made of. Call them inside `Network.features`, where flax keeps their parameters.

Their arrays are `[features, ..., batch]`. With one long axis last, a CPU's vector lanes are full however narrow a
layer is, and the gradient of a matrix needs no transposed copy. XLA cancels a `batch_first` against the next
`batch_last`, so arrays cross between networks in the usual order for nothing.

A layer multiplies in the dtype of its input, and its result has that dtype too. Parameters are always float32.
"""

import functools
import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import DTypeLike
from numpy.lib.stride_tricks import sliding_window_view

from jaxmarl_social.core.arrays import look_up, short_sum
from jaxmarl_social.core.xla.backend import either, on_cpu, recurrence
from jaxmarl_social.core.xla.fusion import barrier, row_major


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
    """The kernel `[inputs, width]` and the bias of a linear layer, whose outputs have a std of about `scale`."""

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


def side_by_side(parts: list[Array], dtype: DTypeLike | None = jnp.float32) -> Array:
    """Their features joined, as `dtype`. Each part is computed first, as a join that computes is not vectorised."""
    parts = [part.astype(dtype) for part in parts]
    return jnp.concatenate(barrier(parts)) if len(parts) > 1 else parts[0]


def linear(x: Array, kernel: Array, bias: Array | None = None, result: DTypeLike | None = None) -> Array:
    """`[inputs, ...]` to `[width, ...]`, as one matrix product: XLA's CPU backend is slow on more axes.

    With `result=float32`, the sums of a bfloat16 product are not rounded to bfloat16.
    """
    # XLA would rewrite the product with a single column, and its gradient, into slower forms.
    rows = (kernel.T if kernel.shape[1] > 1 else jnp.pad(kernel.T, ((0, 1), (0, 0)))).astype(x.dtype)
    # In a layer that narrows, XLA may transpose the kernel's gradient, and so repack the outputs and not the inputs.
    narrows = 8 <= len(rows) < len(x) / 2
    y = jnp.matmul(rows if narrows else barrier(rows), barrier(x.reshape(len(x), -1)), preferred_element_type=result)
    y = barrier(y)[: kernel.shape[1]]
    return (y if bias is None else biased(y, bias, 0)).reshape(len(y), *x.shape[1:])


def biased(y: Array, bias: Array, axis: int) -> Array:
    """`y` plus `bias` along `axis`. It adds in float32, as the bias's gradient is a sum over the whole batch."""
    shape = [1] * y.ndim
    shape[axis] = len(bias)
    return (y.astype(bias.dtype) + bias.reshape(shape)).astype(y.dtype)


def dense(x: Array, width: int, scale: float = 1.0, name: str | None = None, result: DTypeLike | None = None) -> Array:
    return linear(x, *Dense(width, scale, name=name)(len(x)), result)


def relu(x: Array) -> Array:
    """As a select, which a CPU does three times as fast as XLA's maximum. It too passes NaN on."""
    return jnp.where(x <= 0, 0.0, x)


def gru(x: Array, memory: Array, first: Array, name: str = "") -> Array:
    """A gated recurrent unit (Cho et al. 2014) over `x`, `[features, ..., time x batch]`: the memory after each step.

    `memory`, `[width, ..., batch]`, is cleared before the steps that `first`, `[time, batch]`, marks. The memory and
    the gates are float32 whatever `x` is, since bfloat16 would round a slow unit's change in one step to nothing.
    """
    width, gates = len(memory), ("reset", "keep", "new")
    kernels, biases = zip(*(Dense(width, name=f"{name}input_{gate}")(len(x)) for gate in gates), strict=True)
    from_input, bias = jnp.concatenate(kernels, 1), jnp.concatenate(biases)
    from_memory = jnp.concatenate([Parameter((width, width), name=f"{name}memory_{gate}")() for gate in gates], 1)

    def project(step: tuple[Array, Array]) -> tuple[Array, Array]:
        return linear(step[0], from_input), step[1]

    def cell(memory: Array, step: tuple[Array, Array]) -> Array:
        projected, first = step
        memory = barrier(jnp.where(first, 0.0, memory))
        x_reset, x_keep, x_new = jnp.split(biased(projected.astype(jnp.float32), bias, 0), 3)
        h_reset, h_keep, h_new = jnp.split(linear(memory.astype(x.dtype), from_memory).astype(jnp.float32), 3)
        new = jnp.tanh(x_new + nn.sigmoid(x_reset + h_reset) * h_new)
        return barrier(new + nn.sigmoid(x_keep + h_keep) * (memory - new))

    steps = jnp.moveaxis(x.reshape(*x.shape[:-1], *first.shape), -2, 0)
    memories = recurrence(project, cell, barrier(memory), (steps, first))
    return barrier(jnp.moveaxis(memories, 0, -2).reshape(width, *x.shape[1:]))


def patch_features(pixels: Array, side: int, width: int, dtype: DTypeLike | None) -> Array:
    """RGB `[..., height, breadth, 3]` to `[..., rows, columns, width]`: one linear layer over each square of pixels.

    It takes the image's mean square from each, so that the floor, which fills most of a view, gives features near 0.
    """
    *batch, height, breadth, channels = pixels.shape
    rows, columns = height // side, breadth // side
    kernel, bias = Dense(width, scale=4.0, name="patches")(side * side * channels)
    squares = row_major(pixels.reshape(-1, side, columns, side * channels).swapaxes(1, 2))
    features = barrier(squares.reshape(-1, len(kernel)).astype(dtype)) @ (kernel / 255).astype(dtype)
    features = features.reshape(*batch, rows, columns, width)
    return biased(features - features.mean((-3, -2), keepdims=True), bias, -1)


def convolution(image: Array, planes: int, stride: int) -> Array:
    """A 3 x 3 convolution without padding, of `[rows, columns, planes, batch]`."""
    kernel, bias = Parameter((3, 3, image.shape[2], planes))(), Parameter((planes,), nn.initializers.zeros)()
    return either(cpu=_product_with_patches, accelerator=_xla_convolution)(image, kernel, bias, stride)


def _product_with_patches(image: Array, kernel: Array, bias: Array, stride: int) -> Array:
    """On views as small as a grid game's, this trains far faster on a CPU than XLA's own convolution."""
    (*view, batch), planes = image.shape, len(bias)
    places = sliding_window_view(np.arange(math.prod(view)).reshape(view), (3, 3), (0, 1))[::stride, ::stride]
    patches = look_up(row_major(image.reshape(-1, batch)), places.transpose(3, 4, 2, 0, 1).ravel())
    patches = barrier(patches).reshape(9 * view[-1], -1, batch)
    return jnp.moveaxis(linear(patches, kernel.reshape(-1, planes), bias), 0, 1).reshape(
        *places.shape[:2], planes, batch
    )


def _xla_convolution(image: Array, kernel: Array, bias: Array, stride: int) -> Array:
    kernel, axes = kernel.astype(image.dtype), ("HWCN", "HWIO", "HWCN")
    y = jax.lax.conv_general_dilated(image, kernel, (stride, stride), "VALID", dimension_numbers=axes)
    return biased(y, bias, 2)


def softmax(scores: Array, axis: int) -> Array:
    """The softmax over a short axis."""
    return _softmax_by_slices(scores, axis) if on_cpu() else jax.nn.softmax(scores, axis)


def _softmax_by_slices(scores: Array, axis: int) -> Array:
    highest = functools.reduce(jnp.maximum, jnp.unstack(jax.lax.stop_gradient(scores), axis=axis))
    powers = jnp.exp(scores - jnp.expand_dims(highest, axis))
    return powers / jnp.expand_dims(short_sum(powers, axis), axis)

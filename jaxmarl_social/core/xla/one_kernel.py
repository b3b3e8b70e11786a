"""Long loops over a few numbers. A CPU spends ten times longer on calling their many kernels than inside them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from jax import Array, lax
from jax.custom_batching import sequential_vmap
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.fusion import compiling_for_cpu

T = TypeVar("T")


def in_one_kernel(function: Callable[[], T]) -> T:
    """`function()`, which a CPU compiles as one kernel, and under `vmap` calls for each item in turn.

    XLA does so by itself only for loops over less than a kilobyte. Such a kernel can hold arithmetic, gathers and
    `set_in_each`, but no scatter, sort or barrier.
    """
    if not compiling_for_cpu():
        return function()
    traced, shapes = jax.make_jaxpr(function, return_shape=True)()

    @sequential_vmap
    def kernel(inputs: Sequence[Any]) -> list[Array]:
        first, *rest = jax.jit(lambda inputs: jaxpr_as_fun(ClosedJaxpr(traced.jaxpr, inputs))())(inputs)
        # This marks the operation that made `first`, which is the whole call.
        return [set_xla_metadata(first, xla_cpu_small_call="true", inlineable="false"), *rest]

    return jax.tree.unflatten(jax.tree.structure(shapes), kernel(traced.consts))


def set_in_each(tables: Array, indices: Sequence[Array], values: Array) -> Array:
    """`tables` with one entry of each table set: `tables[i, indices[0][i], indices[1][i], ...] = values[i]`."""
    if not on_cpu():
        entries = tables.at[np.arange(len(tables)), *indices]
        return entries.set(values, mode="promise_in_bounds", unique_indices=True, wrap_negative_indices=False)
    for i, value in enumerate(values):
        start: list[Any] = [np.int32(i), *(index[i] for index in indices)]
        tables = lax.dynamic_update_slice(tables, value.reshape([1] * tables.ndim), start, allow_negative_indices=False)
    return tables

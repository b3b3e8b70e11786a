"""Where XLA's kernels should begin and end on a CPU, and the compiler's options that let it be told.

An accelerator would only launch more kernels, so there none of this does anything.
"""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import custom_vmap
from jax.experimental.layout import Layout, with_layout_constraint
from jax.typing import DTypeLike

from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.games_axis import sharing_devices

T = TypeVar("T")
_DROPS_BARRIERS = jax.__version_info__ < (0, 11)  # before it fuses, unless it has our options
_OUR_OPTIONS = jax.make_user_context(False)


def compiler_options(effort: int | None = None, threads: bool = True) -> dict[str, Any]:
    """For `jit`. An `effort` of 0 or 1 suits a program that runs too little to repay XLA's full one on a CPU.

    Without `threads` a device keeps to one core, which suits devices that would wait for each other.
    """
    if not on_cpu():
        return {}
    options: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}  # where the processor has such vectors
    if effort is not None:
        options["xla_backend_optimization_level"] = effort
    skipped = []
    if not threads:
        options["xla_cpu_multi_thread_eigen"] = False
        skipped.append("cpu-parallel-task-assigner")
    if _DROPS_BARRIERS:
        # The first pass drops them, and the second cannot compile a loop that still has one.
        skipped += ["cse_barrier_expander", "small-while-loop-hoisting"]
        options["xla_cpu_use_fusion_emitters"] = effort is None  # The older ones compile twice as fast.
    return options | ({"xla_disable_hlo_passes": ",".join(skipped)} if skipped else {})


def tracing_with_our_options() -> AbstractContextManager[None]:
    """For a program that will be compiled with `compiler_options`, as a user's own `jit` of a game is not."""
    return _OUR_OPTIONS(True)


def compiling_for_cpu() -> bool:
    """Inside `jit` or a loop, where even a constant is traced, as opposed to running one operation at a time."""
    return on_cpu() and isinstance(lax.iota(jnp.int32, 1), jax.core.Tracer)


def barrier(tree: T) -> T:
    """An optimisation barrier: XLA stores `tree`, where it would compute it again inside each use."""
    return lax.optimization_barrier(tree) if on_cpu() else tree


def row_major(x: Array) -> Array:
    """A `barrier` that also makes the last axis contiguous. XLA would otherwise transpose an array only in name."""
    # The compiler cannot split an array that has a layout, and would gather it on every device.
    if compiling_for_cpu() and _barriers_hold() and sharing_devices() == 1:
        x = with_layout_constraint(x, Layout(tuple(range(x.ndim))))
    return barrier(x)


def materialise(tree: T, games_axis: int = -1) -> T:
    """A `barrier` for one game's arrays or keys, which also holds in a user's own `jit`.

    Under `vmap`, the games are stored along `games_axis`. XLA otherwise repeats cheap work for every entry of a larger
    array that reads it, and loops over a game's few entries with its vector lanes empty.
    """

    def one(x: Any) -> Any:
        if not isinstance(x, jax.core.Tracer):
            return x
        if jnp.issubdtype(x.dtype, jax.dtypes.prng_key):
            return jax.random.wrap_key_data(one(jax.random.key_data(x)), dtype=x.dtype)
        return one(x.astype(jnp.uint8)) != 0 if x.dtype == bool else _storing(games_axis)(x)

    return jax.tree.map(one, tree) if compiling_for_cpu() else tree


def computed_apart(function: Callable[[Array], Array], x: Array) -> Array:
    """`function(x)` in kernels of its own, for a large result, which `materialise` would copy once more.

    XLA fuses nothing across a branch, and cannot tell that this one is always taken.
    """
    if not compiling_for_cpu():
        return function(x)
    result = jax.eval_shape(function, x)
    return lax.cond(lax.optimization_barrier(jnp.bool(True)), function, lambda _: jnp.zeros_like(result), x)


@functools.cache
def _storing(games_axis: int) -> Callable[[Array], Array]:
    def in_a_batch(games: int, batched: Any, x: Array) -> tuple[Array, bool]:
        return jnp.moveaxis(stored(jnp.moveaxis(x, 0, games_axis)), games_axis, 0), True

    stored = custom_vmap(_lasting_barrier)
    stored.def_vmap(in_a_batch)
    store = jax.custom_jvp(stored)  # `custom_vmap` has no gradient.
    store.defjvp(lambda primals, tangents: (store(*primals), *tangents))
    return store


def _barriers_hold() -> bool:
    return _OUR_OPTIONS.value or not _DROPS_BARRIERS


def _lasting_barrier(x: Array) -> Array:
    if _barriers_hold():
        return row_major(x)
    # XLA never fuses a division into a broadcast, and by the time it sees that these two do nothing, the kernels are
    # settled.
    x = lax.div(*lax.optimization_barrier((x, lax.full_like(x, 1))))
    return lax.index_in_dim(lax.optimization_barrier(lax.broadcast(x, (2,))), 0, keepdims=False)


def converted(x: Array, dtype: DTypeLike | None) -> Array:
    """`x.astype(dtype)`. XLA's CPU backend converts bytes slowly along a short last axis, and quickly in one row."""
    return barrier(barrier(x.ravel()).astype(dtype)).reshape(x.shape)

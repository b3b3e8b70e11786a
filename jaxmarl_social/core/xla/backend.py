"""The one place that knows what a program is compiled for. Either choice gives the same numbers, to rounding.

A CPU is bound by arithmetic, so it skips what it can. An accelerator is bound by launching kernels, and by waiting for
the host, which reads a value back for every branch and for every pass of a loop whose length is data.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.arrays import select

T = TypeVar("T")
UNROLLED_STEPS, LONGEST_BLOCK = 16, 1024
# Part of the key of JAX's caches, so that nothing traced for one kind of device is reused for the other.
_PLATFORM = jax.make_user_context(None)


def on_cpu() -> bool:
    return (_PLATFORM.value or jax.default_backend()) == "cpu"


@contextmanager
def tracing_for(platform: str) -> Iterator[None]:
    """Trace as if for "cpu" or "gpu", whatever is present: to compare the two, or to compile for an absent device."""
    with _PLATFORM(platform):
        yield


def either(*, cpu: T, accelerator: T) -> T:
    """One of two ways to compute the same thing, usually one that is written for a CPU and XLA's own."""
    return cpu if on_cpu() else accelerator


def branch(condition: Array, if_true: Callable[[], T], if_false: Callable[[], T]) -> T:
    """`lax.cond` on a CPU. Elsewhere both sides are computed."""
    return jax.lax.cond(condition, if_true, if_false) if on_cpu() else select(condition, if_true(), if_false())


def switch(index: Array, branches: Sequence[Callable[..., T]], *operands: Any) -> T:
    """`lax.switch` on a CPU. Elsewhere every branch is computed."""
    if on_cpu():
        return jax.lax.switch(index, branches, *operands)
    return jax.tree.map(partial(jax.lax.select_n, index), *(function(*operands) for function in branches))


def scan(step: Callable[[T, Any], tuple[T, Any]], start: T, xs: Any, **options: Any) -> tuple[T, Any]:
    """`lax.scan`, unrolled on an accelerator, where counting a pass and storing each of its results are launches."""
    return jax.lax.scan(step, start, xs, unroll=1 if on_cpu() else UNROLLED_STEPS, **options)


def recurrence(project: Callable[[Any], Any], cell: Callable[[T, Any], T], start: T, xs: Any) -> T:
    """The state after each step of `state = cell(state, project(x))`, over the leading axis of `xs`.

    An accelerator projects all steps at once, in one launch. A CPU does so step by step, which keeps the results in its
    cache. Both compute a cell again for its gradient, as that is quicker than storing what is inside it.
    """

    def step(state: T, x: Any) -> tuple[T, T]:
        state = cell(state, project(x) if on_cpu() else x)
        return state, state

    # In an unrolled loop, XLA would merge the two computations and store the results all the same.
    again = jax.checkpoint(step, prevent_cse=not on_cpu())
    return scan(again, start, xs if on_cpu() else jax.vmap(project)(xs))[1]


def loop(goes_on: Callable[[T], Array], step: Callable[[T], T], start: T, at_most: int) -> T:
    """`lax.while_loop` of `at_most` passes, for a `step` that does no harm after the end.

    An accelerator takes them all without asking `goes_on`, or if they are very many asks after each block of them.
    """
    if on_cpu():
        return jax.lax.while_loop(goes_on, step, start)
    block = partial(jax.lax.fori_loop, 0, min(at_most, LONGEST_BLOCK), lambda _, carry: step(carry))
    return block(start) if at_most <= LONGEST_BLOCK else jax.lax.while_loop(goes_on, block, start)


def each(function: Callable[[Any], T], items: Any) -> T:
    """`function` over the leading axis: in turn on a CPU, which keeps its branches, and else all at once."""
    return jax.lax.map(function, items) if on_cpu() else jax.vmap(function)(items)


def patched(rows: Array, stale: Array, fresh: Callable[[Array], Array], together: bool = True) -> Array:
    """`rows`, with `fresh(index)` for those that are `stale`. An accelerator computes all, if it may `together`."""
    indices = jnp.arange(len(rows))
    if together and not on_cpu():
        return select(stale, jax.vmap(fresh)(indices), rows)
    return jax.lax.map(lambda row: branch(row[0], lambda: fresh(row[1]), lambda: row[2]), (stale, indices, rows))

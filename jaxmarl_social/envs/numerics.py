"""Games compute alike whether or not JAX is set to 64-bit mode or to strict rank promotion."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax
import numpy as np

T = TypeVar("T")
P = ParamSpec("P")
_NARROWER = {"float64": np.float32, "int64": np.int32, "uint64": np.uint32}


def in_32_bits(tree: T) -> T:
    """`tree` with the dtypes that its arrays would have outside JAX's 64-bit mode."""

    def narrowed(x: Any) -> Any:
        dtype = _NARROWER.get(str(getattr(x, "dtype", None)))
        return x if dtype is None else x.astype(dtype)

    return jax.tree.map(narrowed, tree) if jax.config.read("jax_enable_x64") else tree


def default_numerics(function: Callable[P, T]) -> Callable[P, T]:
    """A decorator for rules that broadcast as NumPy does. Their results have 32 bits, so a state keeps its dtypes."""

    @functools.wraps(function)
    def decorated(*args: P.args, **kwargs: P.kwargs) -> T:
        with jax.numpy_rank_promotion("allow"):
            return in_32_bits(function(*args, **kwargs))

    return decorated

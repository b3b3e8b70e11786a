"""Finite gradients through an optimiser's step.

Adam and gradient clipping take the square root of a squared gradient. Where that is 0, as for a unit that was never
active, the root's slope is infinite, and a derivative through the step would be NaN although the step is constant.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, jaxprs_in_params

from jaxmarl_social.core.xla.jaxprs import bind, evaluate

T = TypeVar("T")


def with_finite_roots(function: Callable[[], T]) -> T:
    """The result of `function`, in which every square root of 0 has the derivative 0."""
    traced, shapes = jax.make_jaxpr(function, return_shape=True)()
    return jax.tree.unflatten(jax.tree.structure(shapes), _evaluate(traced))


def _evaluate(traced: ClosedJaxpr, *arguments: Any) -> list[Any]:
    return evaluate(traced, arguments, lambda constant: constant, _apply)


def _apply(equation: Any, values: list[Any]) -> Sequence[Any]:
    if equation.primitive is lax.sqrt_p:
        return [_root(*values)]
    options = {name: _rewritten(option) for name, option in equation.params.items()}
    return bind(equation.replace(params=options), *values)


def _rewritten(option: Any) -> Any:
    """An option of an equation, which may be the body of a loop or the branches of a `cond`."""
    if type(option) is tuple:
        return tuple(map(_rewritten, option))
    if isinstance(option, ClosedJaxpr) and _takes_roots(option.jaxpr):
        return jax.make_jaxpr(functools.partial(_evaluate, option))(*option.in_avals)
    return option


def _takes_roots(jaxpr: Any) -> bool:
    return any(
        equation.primitive is lax.sqrt_p or any(map(_takes_roots, jaxprs_in_params(equation.params)))
        for equation in jaxpr.eqns
    )


def _root(x: Array) -> Array:
    is_zero = x == 0
    return jnp.where(is_zero, 0, jnp.sqrt(jnp.where(is_zero, 1, x)))

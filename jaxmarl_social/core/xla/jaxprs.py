"""Evaluating a traced program one equation at a time, so that some of them can be computed in another way."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax.extend.core import Literal


def evaluate(
    traced: Any, arguments: Sequence[Any], constant: Callable[[Any], Any], apply: Callable[[Any, list[Any]], Any]
) -> list[Any]:
    """The results of a jaxpr, with `apply(equation, inputs)` for each equation and `constant(x)` for each constant."""
    jaxpr = opened(traced)
    known = dict(zip(jaxpr.constvars, map(constant, getattr(traced, "consts", ())), strict=True))
    known |= dict(zip(jaxpr.invars, arguments, strict=True))

    def read(variables: Sequence[Any]) -> list[Any]:
        return [constant(_value(x)) if isinstance(x, Literal) else known[x] for x in variables]

    for equation in jaxpr.eqns:
        known |= dict(zip(equation.outvars, apply(equation, read(equation.invars)), strict=True))
    return read(jaxpr.outvars)


def bind(equation: Any, *inputs: Any) -> Sequence[Any]:
    """The results of an equation as JAX computes it."""
    result = equation.primitive.bind(*inputs, **equation.primitive.get_bind_params(equation.params))
    return result if equation.primitive.multiple_results else [result]


def opened(traced: Any) -> Any:
    """A jaxpr without its constants."""
    return getattr(traced, "jaxpr", traced)


def _value(literal: Any) -> np.ndarray:
    return np.asarray(literal.val, literal.aval.dtype)

"""Counting the game steps that a function plays with `collect`, from its trace. Nothing is compiled or run."""

from typing import Any

from jax import Array
from jax.ad_checkpoint import checkpoint_name
from jax.extend.core import jaxprs_in_params

_MARK = "jaxmarl_social.played"


def marked_as_played(reward: Array) -> Array:
    """A rollout's rewards `[time, games, seats]`, unchanged but for a mark in the trace that compiles to nothing."""
    return checkpoint_name(reward, _MARK)


def rewards_played(jaxpr: Any) -> int:
    """How many marked rewards `jaxpr` makes. A `cond` counts as its largest branch, and a `while` as one pass."""
    total = 0
    for equation in jaxpr.eqns:
        primitive = equation.primitive.name
        inner = [rewards_played(body) for body in jaxprs_in_params(equation.params)]
        if primitive == "name" and equation.params["name"] == _MARK:
            total += equation.outvars[0].aval.size
        elif primitive == "scan":
            total += equation.params["length"] * sum(inner)
        elif primitive == "cond":
            total += max(inner)
        else:
            total += sum(inner)
    return total

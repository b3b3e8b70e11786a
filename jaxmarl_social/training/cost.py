"""A rough estimate of how long a function runs, from its trace alone."""

import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.extend.core import jaxprs_in_params

from jaxmarl_social.core.xla.backend import on_cpu

# The seconds for an operation, an element of its result, and a multiplication within a product of matrices.
# A core's are fitted to the experiments. An accelerator's are a guess.
_CORE, _ACCELERATOR = np.array([2e-8, 1e-10, 5e-11]), np.array([5e-7, 1e-12, 1e-13])


def seconds(function: Callable[..., Any], *arguments: Any, runs: int = 1) -> float:
    """To call it for so many runs, on all devices."""
    work, each = _work(jax.make_jaxpr(function)(*arguments).jaxpr), math.ceil(runs / jax.device_count())
    return float(_CORE @ work * each if on_cpu() else _ACCELERATOR @ (work * [1, each, each]))


def _work(jaxpr: Any) -> np.ndarray:
    """A loop whose length is data counts once, and a branch by its share."""
    total = np.zeros(3)
    for equation in jaxpr.eqns:
        if inner := list(jaxprs_in_params(equation.params)):
            name = equation.primitive.name
            passes = equation.params["length"] if name == "scan" else 1 / len(inner) if name == "cond" else 1
            total += passes * sum(map(_work, inner))
            continue
        elements, summed = sum(math.prod(getattr(output.aval, "shape", ())) for output in equation.outvars), 0
        if equation.primitive.name == "dot_general":
            (axes, _), _ = equation.params["dimension_numbers"]
            summed = math.prod(equation.invars[0].aval.shape[axis] for axis in axes)
        elif equation.primitive.name == "conv_general_dilated":
            kernel, outputs_axis = equation.invars[1].aval, equation.params["dimension_numbers"].rhs_spec[0]
            summed = kernel.size // kernel.shape[outputs_axis]
        total += 1, elements, elements * summed
    return total

"""Fast gradients of convolutions on a CPU.

XLA's fast CPU kernels need a convolution's axes in the order `[batch, *space, planes]`. It reorders the axes itself,
but not inside loops, where it falls back to a plain nested loop that is many times slower. JAX's gradient of a
convolution is another convolution with other axes, and all training happens inside loops.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, jaxprs_in_params

from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.jaxprs import bind, evaluate

T = TypeVar("T")


def with_fast_convolutions(function: Callable[..., T]) -> Callable[..., T]:
    """`function` with the same results and gradients. On a CPU it can only be differentiated in reverse mode."""
    if not on_cpu():
        return function
    fast = jax.custom_vjp(function)
    fast.defvjp(functools.partial(jax.vjp, function), _pull_back)
    return fast


def _pull_back(pullback: Callable[[Any], Any], cotangents: Any) -> Any:
    traced, shapes = jax.make_jaxpr(lambda: pullback(cotangents), return_shape=True)()
    return jax.tree.unflatten(jax.tree.structure(shapes), _evaluate_reordered(traced))


def _evaluate_reordered(traced: ClosedJaxpr, *arguments: Any) -> list[Any]:
    return evaluate(traced, arguments, lambda constant: constant, _apply_reordered)


def _apply_reordered(equation: Any, values: list[Any]) -> Sequence[Any]:
    if equation.primitive is lax.conv_general_dilated_p:
        return [_reordered_convolution(equation.params, *values)]
    options = dict(equation.params)
    for name, body in equation.params.items():
        if isinstance(body, ClosedJaxpr) and _convolves(body.jaxpr):  # such as a recurrent network's loop over time
            options[name] = jax.make_jaxpr(functools.partial(_evaluate_reordered, body))(*body.in_avals)
    return bind(equation.replace(params=options), *values)


def _convolves(jaxpr: Any) -> bool:
    return any(
        equation.primitive is lax.conv_general_dilated_p or any(map(_convolves, jaxprs_in_params(equation.params)))
        for equation in jaxpr.eqns
    )


def _reordered_convolution(options: dict[str, Any], image: Array, kernel: Array) -> Array:
    """Each of `dimension_numbers` lists the batch (or a kernel's output planes), the planes, and then the space."""
    image_axes, kernel_axes, result_axes = options["dimension_numbers"]
    image = lax.transpose(image, (image_axes[0], *image_axes[2:], image_axes[1]))
    kernel = lax.transpose(kernel, (*kernel_axes[2:], kernel_axes[1], kernel_axes[0]))
    last = image.ndim - 1
    planes_last = (0, last, *range(1, last))
    axes = lax.ConvDimensionNumbers(planes_last, (last, last - 1, *range(last - 1)), planes_last)
    result = lax.conv_general_dilated_p.bind(image, kernel, **options | {"dimension_numbers": axes})
    return lax.transpose(result, [planes_last[role] for role in np.argsort(result_axes)])

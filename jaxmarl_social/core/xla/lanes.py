"""`vmap` for many copies of a tiny program, such as a trial of two games.

`jax.vmap` puts the copies' axis first, so every kernel loops over a few entries with its vector lanes empty, and every
small matrix product is a call of its own. This keeps that axis last in every array, and writes such products out.
Whatever has no rule here is left to `jax.vmap`.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxmarl_social.core.xla import jaxprs
from jaxmarl_social.core.xla.fusion import barrier

SMALL_PRODUCT, FEW_TERMS = 2**13, 16  # multiplications for each copy; terms of a sum that is written out

_CALLS = {"jit", "closed_call", "remat2", "custom_jvp_call", "custom_vjp_call", "custom_vmap_call"}
_ELEMENTWISE = {
    *("abs", "add", "add_any", "and", "convert_element_type", "copy", "div", "eq", "erf_inv", "exp", "expm1", "ge"),
    *("gt", "integer_pow", "le", "log", "log1p", "logistic", "lt", "max", "min", "mul", "ne", "neg", "not", "or"),
    *("pow", "rem", "rsqrt", "select_n", "shift_right_logical", "sign", "sqrt", "square", "stop_gradient", "sub"),
    *("tanh", "xor"),
}
_ALONG_AXES = {"concatenate", "cumsum", "rev", "split", "squeeze", "stack", "unstack"}
_REDUCTIONS = {"reduce_sum": lax.add, "reduce_max": lax.max, "reduce_or": lax.bitwise_or}


def in_lanes(function: Callable[..., Any], *arguments: Any) -> Any:
    """`jax.vmap(function)(*arguments)`, to rounding. Its results cannot be differentiated by custom rules."""
    leaves = jax.tree.leaves(arguments)
    traced, shapes = jax.make_jaxpr(function, return_shape=True)(*jax.tree.map(lambda x: x[0], arguments))
    lanes = _Lanes(len(leaves[0]))
    results = lanes.run(traced, [jnp.moveaxis(x, 0, -1) for x in leaves])
    filled = (lanes.filled(x, like.shape) for x, like in zip(results, jax.tree.leaves(shapes), strict=True))
    return jax.tree.unflatten(jax.tree.structure(shapes), [jnp.moveaxis(x, -1, 0) for x in filled])


class _Lanes:
    """Evaluates a jaxpr. A value that differs between the copies has one more axis than its variable, the last."""

    def __init__(self, count: int) -> None:
        self.count = count

    def filled(self, x: Any, shape: Sequence[int]) -> Array:
        """With the copies' axis, for a variable of that shape."""
        return jnp.broadcast_to(x if jnp.ndim(x) > len(shape) else jnp.asarray(x)[..., None], (*shape, self.count))

    def run(self, closed: Any, arguments: Sequence[Any], varying: Sequence[bool] = ()) -> list[Any]:
        """The results that are `varying` get the axis even if they do not need it."""
        results = jaxprs.evaluate(closed, arguments, lambda x: x, self._equation)
        shapes = [variable.aval.shape for variable in jaxprs.opened(closed).outvars]
        return [self.filled(x, shapes[i]) if i < len(varying) and varying[i] else x for i, x in enumerate(results)]

    def _equation(self, equation: Any, values: list[Any]) -> Sequence[Any]:
        name, options = equation.primitive.name, equation.params
        shapes = [variable.aval.shape for variable in equation.invars]
        varying = [jnp.ndim(x) > len(shape) for x, shape in zip(values, shapes, strict=True)]

        bind = functools.partial(jaxprs.bind, equation)
        if name in _CALLS:
            return self.run(_body(equation), values)
        if name == "layout_constraint":
            return values
        if name == "optimization_barrier" or not any(varying):
            return bind(*values)
        if name == "scan":
            return self._scan(equation, values, varying)
        if name == "cond" and not varying[0]:
            wanted = _varies(equation, varying)
            branches = [functools.partial(self.run, branch, values[1:], wanted) for branch in options["branches"]]
            return lax.switch(values[0], branches)
        if name in _ALONG_AXES:
            # A join that computes its parts is not vectorised.
            return bind(*(barrier if len(values) > 1 else list)(list(map(self.filled, values, shapes))))
        shape = equation.outvars[0].aval.shape if equation.outvars else ()
        if name in _ELEMENTWISE:
            return bind(*(jnp.broadcast_to(x, (*shape, self.count)) for x in map(self.filled, values, shapes)))
        if name == "reshape" and options["dimensions"] is None:
            return [values[0].reshape(*shape, self.count)]
        if name == "transpose":
            return [values[0].transpose(*options["permutation"], len(shape))]
        if name == "broadcast_in_dim":
            return [
                lax.broadcast_in_dim(values[0], (*shape, self.count), (*options["broadcast_dimensions"], len(shape)))
            ]
        if name in _REDUCTIONS and values[0].size:
            terms = jnp.moveaxis(values[0], options["axes"], range(len(options["axes"])))
            return [_reduced(_REDUCTIONS[name], lambda x: x, terms.reshape(-1, *shape, self.count))]
        if name == "dot_general" and 0 < math.prod(shape) * _depth(equation) <= SMALL_PRODUCT:
            return [self._product(equation, *map(self.filled, values, shapes))]
        return jax.vmap(bind, [-1 if varies else None for varies in varying], -1)(*values)

    def _scan(self, equation: Any, values: list[Any], varying: list[bool]) -> Sequence[Any]:
        options, (fixed, carried) = equation.params, _scan_parts(equation)
        wanted, stop = _varies(equation, varying), fixed + carried

        def step(carry: list[Any], xs: list[Any]) -> tuple[list[Any], list[Any]]:
            results = self.run(options["jaxpr"], [*values[:fixed], *carry, *xs], wanted)
            return results[:carried], results[carried:]

        first = zip(values[fixed:stop], equation.invars[fixed:stop], wanted, strict=False)
        start = [self.filled(x, variable.aval.shape) if varies else x for x, variable, varies in first]
        carry, ys = lax.scan(step, start, values[stop:], **{x: options[x] for x in ("length", "reverse", "unroll")})
        return [*carry, *ys]

    def _product(self, equation: Any, left: Array, right: Array) -> Array:
        def arranged(x: Array, summed: Sequence[int], shared: Sequence[int]) -> Array:
            """`[summed, shared, free, copies]`"""
            free = [axis for axis in range(x.ndim - 1) if axis not in (*summed, *shared)]
            sizes = (math.prod(x.shape[axis] for axis in axes) for axes in (summed, shared, free))
            return x.transpose(*summed, *shared, *free, x.ndim - 1).reshape(*sizes, self.count).astype(wide)

        result = equation.outvars[0].aval
        wide = jnp.float32 if result.dtype == jnp.bfloat16 else result.dtype  # as XLA's own product sums
        left, right = map(arranged, (left, right), *equation.params["dimension_numbers"])
        total = _reduced(lax.add, lax.mul, left[:, :, :, None], right[:, :, None])
        return total.reshape(*result.shape, self.count).astype(result.dtype)


def _varies(equation: Any, varying: list[bool]) -> list[bool]:
    """Which of its results differ between the copies, as `_Lanes` will find."""
    name = equation.primitive.name

    def through(jaxpr: Any, inputs: list[bool]) -> list[bool]:
        return jaxprs.evaluate(jaxpr, inputs, lambda _: False, _varies)

    if name == "optimization_barrier":
        return varying
    if name in _CALLS:
        return through(_body(equation), varying)
    if name == "cond" and not varying[0]:
        by_branch = [through(branch, varying[1:]) for branch in equation.params["branches"]]
        return list(map(any, zip(*by_branch, strict=True)))
    if name != "scan":
        return [any(varying)] * len(equation.outvars)
    fixed, carried = _scan_parts(equation)
    results, before = through(equation.params["jaxpr"], varying), varying[fixed : fixed + carried]
    after = [one or other for one, other in zip(before, results, strict=False)]
    if after == before:
        return after + results[carried:]
    return _varies(equation, varying[:fixed] + after + varying[fixed + carried :])


def _scan_parts(equation: Any) -> tuple[int, int]:
    """How many inputs are fixed and how many carried. Ranks tell, where JAX's versions store it differently."""

    def whole(outer: Sequence[Any], inner: Sequence[Any]) -> int:
        return sum(one.aval.ndim == other.aval.ndim for one, other in zip(outer, inner, strict=True))

    body = jaxprs.opened(equation.params["jaxpr"])
    carried = whole(equation.outvars, body.outvars)
    return whole(equation.invars, body.invars) - carried, carried


def _body(equation: Any) -> Any:
    return next(equation.params[name] for name in ("jaxpr", "call_jaxpr", "call") if name in equation.params)


def _depth(equation: Any) -> int:
    return math.prod(equation.invars[0].aval.shape[axis] for axis in equation.params["dimension_numbers"][0][0])


def _reduced(combine: Callable[..., Array], term: Callable[..., Array], *factors: Array) -> Array:
    """Over the first axis of `term(*factors)`, by combining a few slices at a time."""
    size = -(-len(factors[0]) // FEW_TERMS)
    whole = len(factors[0]) // size * size
    total = functools.reduce(combine, (term(*(x[i : i + size] for x in factors)) for i in range(0, whole, size)))
    total = total[0] if size == 1 else _reduced(combine, lambda x: x, barrier(total))
    return combine(total, _reduced(combine, term, *(x[whole:] for x in factors))) if whole < len(factors[0]) else total

"""Dropout and batch norm in a user's network, made safe for learners that replay the steps that they played.

A network's params hold two entries that no gradient trains. Both change only between updates, so the same params
always give the same outputs for an observation, whatever else is in the batch.

- `STATISTICS` holds batch norm's running statistics, with which it always normalises.
- `DROPOUT_SEED` and a row's observation decide that row's dropout masks. Params without it drop nothing.
"""

import inspect
import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.encoders import as_rows, each_seat, row_shape
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import joined_axes, repeat, split_axis, take
from jaxmarl_social.core.xla.backend import scan
from jaxmarl_social.envs.observation import Observation

T = TypeVar("T")
STATISTICS, DROPOUT_SEED = "batch_stats", "dropout_seed"


def with_new_dropout(weights: T, key: Array) -> T:
    """Any pytree that holds networks' params, with new dropout seeds. Call it between updates."""

    def renewed(path: tuple, x: Array) -> Array:
        if DROPOUT_SEED not in _keys(path):
            return x
        return new_dropout_seed(jax.random.fold_in(key, next(counter)), x.shape)

    counter = itertools.count()
    return jax.tree.map_with_path(renewed, weights)


def new_dropout_seed(key: Array, shape: tuple[int, ...] = ()) -> Array:
    """It is a float, because `jax.grad` and optimisers take no other params."""
    return random.uniform(key, shape)


def without_dropout(tree: T) -> T:
    """Any pytree that holds networks' params, with their dropout switched off."""

    def has_seed(node: Any) -> bool:
        return isinstance(node, dict) and DROPOUT_SEED in node

    def unseeded(node: Any) -> Any:
        return {name: x for name, x in node.items() if name != DROPOUT_SEED} if has_seed(node) else node

    if not any(map(has_seed, jax.tree.leaves(tree, is_leaf=has_seed))):
        return tree
    return jax.tree.map(unseeded, tree, is_leaf=has_seed)


def with_layer_state_of(original: T, changed: T) -> T:
    """`changed`, with the statistics and dropout seeds of `original`, which weight decay or noise must not reach."""
    return jax.tree.map_with_path(lambda path, old, new: old if is_layer_state(path) else new, original, changed)


def is_layer_state(path: tuple) -> bool:
    """Whether the array at this path of a pytree is a running statistic or a dropout seed."""
    return any(key in (STATISTICS, DROPOUT_SEED) for key in _keys(path))


def drops_units(layer: nn.Module) -> bool:
    """Whether the pass that is calling `layer` has dropout switched on."""
    return layer.has_rng("dropout")


def gathers_statistics(layer: nn.Module) -> bool:
    """Whether the pass that is calling `layer` is the one that updates the running statistics."""
    return layer.is_mutable_collection(STATISTICS) and not layer.is_initializing()


def init_model(model: nn.Module, key: Array, *inputs: Any) -> tuple[Any, dict[str, Any]]:
    """The outputs of `model`, and its new variables by their collections."""
    with nn.intercept_methods(_set_mode):
        outputs, variables = model.init_with_output(key, *inputs)
    return outputs, dict(nn.meta.unbox(variables))


def apply_model(model: nn.Module, params: Any, *inputs: Any, dropout_key: Array | None = None) -> Any:
    """The outputs of `model`. Dropout is off unless it gets a key."""
    # A layer that asks for a stream of another name falls back on "params".
    rngs = None if dropout_key is None else {"dropout": dropout_key, "params": dropout_key}
    with nn.intercept_methods(_set_mode):
        return model.apply(_collections(params), *inputs, rngs=rngs)


def gathered_statistics(model: nn.Module, params: Any, *inputs: Any) -> Any:
    """The running statistics after one step of each layer's `momentum` towards those of `inputs`."""
    rngs = {"params": jax.random.key(0)}  # for a module that draws noise whenever it is told that it trains
    with nn.intercept_methods(_set_mode):
        return model.apply(_collections(params), *inputs, rngs=rngs, mutable=[STATISTICS])[1][STATISTICS]


def apply_with_dropout(model: nn.Module, params: Any, memory: Any, obs: Observation, first: Array) -> Any:
    """The `Pass` of a network's `model`. Each step of each seat runs alone, so that it can have a key to itself."""
    shape = row_shape(obs)

    def one_row(memory: Any, obs: Observation, first: Array) -> Any:
        inputs = repeat(memory, 1), repeat(obs, 1, 1), first[None]
        return take(apply_model(model, params, *inputs, dropout_key=_row_key(params[DROPOUT_SEED], obs)), (0, 0))

    def one_step(memory: Any, step: tuple[Observation, Array]) -> tuple[Any, Any]:
        passed = jax.vmap(one_row)(memory, *step)
        return passed.memories, passed

    steps = as_rows(obs), each_seat(first, shape)
    if memory is None:
        return split_axis(one_step(None, joined_axes(steps))[1], shape)
    return split_axis(joined_axes(scan(one_step, joined_axes(memory, len(shape) - 1), steps)[1]), shape)


def _row_key(seed: Array, obs: Observation) -> Array:
    """A hash of the seed and one observation. It is exact, so acting and replaying get the same key."""

    def words(x: Array) -> Array:
        return jax.lax.bitcast_convert_type(jax.lax.stop_gradient(x), jnp.uint32)

    def as_key(word: Array) -> Array:  # Only this kind of key draws the same numbers in any `vmap`.
        return jax.random.wrap_key_data(jnp.stack([words(seed), word]), impl="threefry2x32")

    key, features = as_key(jnp.uint32(0)), words(obs.flat())
    return as_key(random.hashed(key, features ^ random.bits(key, features.shape)).sum(dtype=jnp.uint32))


def _collections(params: Any) -> dict[str, Any]:
    trained = {name: x for name, x in params.items() if name not in (STATISTICS, DROPOUT_SEED)}
    if STATISTICS not in params:
        return {"params": trained}
    return {"params": trained, STATISTICS: jax.lax.stop_gradient(params[STATISTICS])}


def _set_mode(call: Callable[..., Any], args: tuple, kwargs: dict[str, Any], context: Any) -> Any:
    """Intercepts the calls of linen's layers, to tell dropout and batch norm what the present pass is for."""
    layer = context.module
    drops = isinstance(layer, nn.Dropout | nn.MultiHeadDotProductAttention)
    if context.method_name != "__call__" or not (drops or isinstance(layer, nn.BatchNorm)):
        return call(*args, **kwargs)
    arguments = inspect.signature(context.orig_method).bind(*args, **kwargs)
    flag = "deterministic" if drops else "use_running_average"
    if drops and (layer.deterministic or arguments.arguments.get(flag)):  # The user has switched it off.
        return call(*args, **kwargs)
    object.__setattr__(layer, flag, None)  # Flax refuses a flag that is both an attribute and an argument.
    arguments.arguments[flag] = not (drops_units(layer) if drops else gathers_statistics(layer))
    return call(*arguments.args, **arguments.kwargs)


def _keys(path: tuple) -> list[Any]:
    return [entry.key for entry in path if isinstance(entry, jax.tree_util.DictKey)]

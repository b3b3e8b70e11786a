"""Starting new episodes in a batch of games."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.arrays import select, take
from jaxmarl_social.envs.base import Env, TimeStep

Going = tuple[Any, TimeStep]  # a state, and the timestep to act on


def auto_reset(
    env: Env, key: Array, state: Any, actions: Array, axis_name: str | None = None
) -> tuple[Any, TimeStep, TimeStep]:
    """Step, and start a new episode if that step ended one.

    Returns the state to go on from, the step's own timestep (with the true final observation), and the timestep to
    act on next. Under `jax.vmap(..., axis_name=name)`, pass the name: resets then cost nothing until a game ends.
    """
    state, timestep = stepped = env.step(jax.random.fold_in(key, 0), state, actions)

    def restart() -> Going:
        return select(timestep.done, _reset(env, key), stepped)

    if axis_name is not None and env.ending_share < 0.25:
        state, upcoming = _restart_few(env, key, stepped, axis_name)
    else:
        any_done = timestep.done if axis_name is None else jax.lax.psum(timestep.done, axis_name) > 0
        state, upcoming = jax.lax.cond(any_done, restart, lambda: stepped)
    return state, timestep, upcoming


def _reset(env: Env, step_key: Array) -> Going:
    return env.reset(jax.random.fold_in(step_key, 1))


def _restart_few(env: Env, key: Array, stepped: Going, axis_name: str) -> Going:
    """Where some game ends in nearly every step, only those that did are reset, a small batch at a time."""
    done = stepped[1].done
    ended, keys = jax.lax.all_gather((done, jax.random.key_data(key)), axis_name)
    size = math.ceil(2 * env.ending_share * len(ended))
    queue = jnp.nonzero(ended, size=len(ended) + size)[0]
    own_batch, place = divmod(jnp.cumsum(ended)[jax.lax.axis_index(axis_name)] - 1, size)

    def reset(key_data: Array) -> Going:
        return _reset(env, jax.random.wrap_key_data(key_data, impl=jax.random.key_impl(key)))

    def restart(batch: Array, going: Going) -> Going:
        fresh = jax.vmap(reset)(keys[jax.lax.dynamic_slice_in_dim(queue, batch * size, size)])
        return select(done & (own_batch == batch), take(fresh, place), going)

    return jax.lax.fori_loop(0, -(-ended.sum() // size), restart, stepped)

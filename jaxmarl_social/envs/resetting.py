"""Starting new episodes in a batch of games.

An accelerator resets every game at every step, and keeps the resets that it needs. A CPU skips the others, for which it
has to see the whole batch: `custom_vmap` shows it that under any `jax.vmap`.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap

from jaxmarl_social.core.arrays import repeat, select
from jaxmarl_social.core.xla.fusion import compiling_for_cpu
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep

EnvOutput = tuple[Any, TimeStep]  # a state, and the timestep to act on


def auto_reset(env: Env, key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep, TimeStep]:
    """Takes one step of one game, and starts a new episode if that step ended one. Use `jax.vmap` for a batch of games.

    Args:
        env: The game.
        key: A random key, for both the step and any reset.
        state: The state before the step.
        actions: One action for each seat, as for `env.step`.

    Returns:
        state: The state to continue from. If the episode ended, it is the first state of a new one.
        after: The timestep of the step itself, with its rewards, its end flags and the true last observation. Learn
            from this one.
        upcoming: The timestep to act on next. If the episode ended, it shows the start of the new one.
    """
    _, timestep = stepped = env.step(random.split(key)[0], state, actions)
    if not compiling_for_cpu() or 0.25 <= env.ending_share < 1:
        restart = _restart_all
    else:
        restart = _restart_few if env.ending_share < 0.25 else _restart_if_any
    state, upcoming = restart(env, key, stepped)
    return state, timestep, upcoming


def _reset(env: Env, key: Array) -> EnvOutput:
    """It splits the key again, so that a step which resets no game never computes this half."""
    return env.reset(random.split(key)[1])


def _restart_all(env: Env, key: Array, stepped: EnvOutput) -> EnvOutput:
    state, upcoming = select(stepped[1].done, _reset(env, key), stepped)
    # Showing one state is cheaper than showing two and choosing, which a CPU does with branches that it mispredicts.
    shown = env.timestep_of(state)
    return state, upcoming if shown is None else shown


def _restart_if_any(env: Env, key: Array, stepped: EnvOutput) -> EnvOutput:
    return jax.lax.cond(in_any_game(stepped[1].done), lambda: _restart_all(env, key, stepped), lambda: stepped)


@custom_vmap
def in_any_game(done: Array) -> Array:
    """One answer for the whole batch, so that a branch on it stays a branch."""
    return done


in_any_game.def_vmap(lambda games, batched, done: (in_any_game(done.any()), False))


@jax.custom_jvp
def _restart_few(env: Env, key: Array, stepped: EnvOutput) -> EnvOutput:
    """Where some game ends in nearly every step, only those that did are reset."""
    restart = custom_vmap(_restart_all)
    restart.def_vmap(_restart_in_batches)
    return restart(env, key, stepped)


# Neither `custom_vmap` nor a loop of unknown length has a gradient.
_restart_few.defjvp(lambda primals, tangents: jax.jvp(_restart_all, primals, tangents))


def _restart_in_batches(
    games: int, batched: list[Any], env: Env, key: Array, stepped: EnvOutput
) -> tuple[EnvOutput, Any]:
    """The rule of `custom_vmap`. `batched` tells which leaves of the three arguments have an axis of games."""
    stepped = jax.tree.map(lambda x, mapped: x if mapped else repeat(x, games), stepped, batched[2])
    done, all_batched = stepped[1].done, jax.tree.map(lambda _: True, stepped)
    axes = jax.tree.map(lambda mapped: 0 if mapped else None, batched[:2])
    # Games cannot be picked out of a batch that is empty, of symbolic size, or spread over devices.
    if not isinstance(games, int) or games == 0 or any(jax.typeof(done).sharding.spec):
        return jax.vmap(_restart_all, (*axes, 0))(env, key, stepped), all_batched
    expected = env.ending_share * games
    size = min(8 * int((expected + 1.5 * math.sqrt(expected)) / 8 + 1), games)  # whole vectors, and seldom too few

    def restart(carry: tuple[Array, EnvOutput]) -> tuple[Array, EnvOutput]:
        ended, rows = jax.lax.top_k(carry[0].astype(jnp.float32), size)
        picked = jax.tree.map(lambda x, mapped: x[rows] if mapped else x, [env, key], batched[:2])
        fresh = jnp.zeros(size, bool), jax.vmap(_reset, axes, axis_size=size)(*picked)
        rows = jnp.where(ended, rows, games)
        return jax.tree.map(lambda x, new: x.at[rows].set(new, mode="drop", wrap_negative_indices=False), carry, fresh)

    return jax.lax.while_loop(lambda carry: carry[0].any(), restart, (done, stepped))[1], all_batched

"""The test that every game must pass, yours too."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.metrics import Rate
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.resetting import auto_reset
from jaxmarl_social.envs.spaces import Discrete


def random_play(env: Env, key: Array, games: int, steps: int) -> TimeStep:
    """The timesteps `[steps, games, ...]` of uniformly random legal play, with episodes restarting as they end."""

    def step(carry: tuple[Any, TimeStep], key: Array) -> tuple[tuple[Any, TimeStep], TimeStep]:
        state, upcoming = carry
        action_key, step_key = random.split(key)
        actions = env.action_space.sample(action_key, (env.num_agents,), upcoming.action_mask)
        state, timestep, upcoming = auto_reset(env, step_key, state, actions)
        return (state, upcoming), timestep

    def play(key: Array) -> TimeStep:
        reset_key, play_key = random.split(key)
        return jax.lax.scan(step, env.reset(reset_key), random.split(play_key, steps))[1]

    return jax.vmap(play, out_axes=1)(random.split(key, games))


def check_env(env: Env, games: int = 16, steps: int = 128) -> None:
    """Raise an `AssertionError` that names the broken rule unless `env` keeps the contract of `Env`.

    Shapes and dtypes stay fixed, a jitted step traces once, and the teams and strategies fit the game. In `steps`
    steps of random play in `games` games, every number is finite, masks are never empty, no episode outlasts the
    horizon, and the same key gives the same episodes.
    """
    key = jax.random.key(0)
    _check_layout(env, key)
    _check_single_trace(env, key)
    played = jax.device_get(jax.jit(lambda env, key: random_play(env, key, games, steps))(env, key))
    _check_play(env, played)
    # Traced afresh, which exposes randomness or state that lives outside the key and the state.
    again = jax.device_get(jax.jit(lambda env, key: random_play(env, key, games, steps))(env, key))
    same = jax.tree.map(np.array_equal, played, again)
    _require(all(jax.tree.leaves(same)), "the same key must give the same episode")


def _require(condition: Any, rule: str) -> None:
    if not condition:
        raise AssertionError(rule)


@contextmanager
def _rule(rule: str) -> Iterator[None]:
    """Names the broken rule in front of chex's account of the shapes."""
    try:
        yield
    except AssertionError as error:
        raise AssertionError(f"{rule}: {error}") from None


def _check_layout(env: Env, key: Array) -> None:
    seats, space = env.num_agents, env.action_space
    state, first = jax.eval_shape(env.reset, key)
    stepped = jax.eval_shape(env.step, key, state, space.sample(key, (seats,)))
    with _rule("shapes and dtypes must be the same after reset and step"):
        chex.assert_trees_all_equal_shapes_and_dtypes((state, first), stepped)

    _require(jax.tree.leaves(first.obs), "an observation needs at least one field")
    with _rule("observations need a leading seat axis"):
        chex.assert_tree_shape_prefix((first.obs, first.critic_obs), (seats,))
    fields: dict[str, tuple[tuple[int, ...], str]] = {
        "reward": ((seats,), "float32"),
        "raw_reward": ((seats,), "float32"),
        "active": ((seats,), "bool"),
        "terminated": ((), "bool"),
        "truncated": ((), "bool"),
    }
    if isinstance(space, Discrete):
        fields["action_mask"] = ((seats, *space.shape, space.choices), "bool")
    else:
        _require(first.action_mask is None, "action_mask must be None in a game with continuous actions")
    for name, (shape, dtype) in fields.items():
        with _rule(f"{name} must be {dtype} of shape {shape}"):
            chex.assert_trees_all_equal_shapes_and_dtypes(getattr(first, name), jax.ShapeDtypeStruct(shape, dtype))
    _require(all(isinstance(value, Rate) for value in first.metrics.values()), "metrics must be made with `rate`")
    _require(sorted(seat for team in env.teams for seat in team) == list(range(seats)), "each seat needs one team")

    for name, strategy in env.strategies.items():
        choice = jax.eval_shape(strategy.choose, env.observation_space, jnp.zeros(strategy.memory_size))
        wanted = (*space.shape, space.choices) if isinstance(space, Discrete) else space.shape
        if not isinstance(choice, tuple):
            with _rule(f"strategy {name} must return the shape {wanted}"):
                chex.assert_shape(choice, wanted)


def _check_single_trace(env: Env, key: Array) -> None:
    traces = 0

    @jax.jit
    def step(env: Env, state: Any, actions: Array) -> tuple[Any, TimeStep]:
        nonlocal traces
        traces += 1
        return env.step(key, state, actions)

    state, timestep = jax.jit(type(env).reset)(env, key)
    actions = env.action_space.sample(key, (env.num_agents,), timestep.action_mask)
    for _ in range(3):
        state, _ = step(env, state, actions)
    _require(traces == 1, f"step must trace once, but traced {traces} times: give the state's numbers explicit dtypes")


def _check_play(env: Env, played: TimeStep) -> None:
    _require(all(np.isfinite(x).all() for x in jax.tree.leaves(played)), "every number must be finite")
    _require(played.action_mask is None or played.action_mask.any(-1).all(), "an action mask must never be all false")
    if isinstance(space := env.action_space, Discrete):
        _require(not (played.action_mask & ~space.mask).any(), "an action mask must rule out a part's spare choices")
    _require(not (played.terminated & played.truncated).any(), "a step cannot both terminate and truncate")
    length = np.zeros(played.done.shape[1], int)
    for done in played.done:
        length += 1
        _require((done | (length < env.horizon)).all(), "an episode must end by the horizon")
        length[done] = 0

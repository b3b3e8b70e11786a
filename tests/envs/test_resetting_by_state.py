"""`auto_reset` shows a poker state once, and returns what stepping, resetting and choosing would."""

import functools

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import select
from jaxmarl_social.envs.poker import Kuhn

pytestmark = pytest.mark.usefixtures("unoptimised")
GAMES, STEPS = 64, 12


class WithTableFee(Kuhn):
    """Every step costs both seats a chip, which the state does not tell."""

    def step(self, key, state, actions):
        state, timestep = super().step(key, state, actions)
        return state, timestep._replace(reward=timestep.reward - 1)


def by_hand(env, key, state, actions):
    step_key, reset_key = random.split(key)
    _, after = stepped = env.step(step_key, state, actions)
    state, upcoming = select(after.done, env.reset(reset_key), stepped)
    return state, after, upcoming


@pytest.mark.parametrize(
    "make",
    [lambda: js.make("kuhn"), lambda: js.make("leduc"), lambda: js.make("leduc", horizon=3), WithTableFee],
    ids=["kuhn", "leduc", "leduc cut short", "a subclass that steps in its own way"],
)
def test_auto_reset_equals_stepping_resetting_and_choosing(make):
    env = make()

    def step(states, key):
        action_key, key = jax.random.split(key)
        inputs = jax.random.split(key, GAMES), states, env.action_space.sample(action_key, (GAMES, 2))
        ours, plain = (jax.vmap(functools.partial(function, env))(*inputs) for function in (js.auto_reset, by_hand))
        return plain[0], (ours, plain)

    def play(key):
        return jax.lax.scan(step, jax.vmap(env.reset)(jax.random.split(key, GAMES))[0], random.split(key, STEPS))[1]

    ours, plain = jax.jit(play)(jax.random.key(0))
    jax.tree.map(functools.partial(np.testing.assert_array_equal, strict=True), ours, plain)
    assert 0.1 < plain[1].done.mean() < 0.6


@pytest.mark.parametrize("game", ["coin_game", "kuhn", "leduc"])
def test_observations_take_a_byte_an_entry_and_a_wrapper_can_still_append_fractions(game):
    assert js.make(game).observation_space.vector.dtype == np.int8
    assert js.make(game, wrappers={"rusp": True}).observation_space.vector.dtype == np.float32

"""Checks that each game's tests share."""

import dataclasses

import jax
import numpy as np

import jaxmarl_social as js
from jaxmarl_social.envs.contract import random_play


def played(env, games=16, steps=32, seed=0):
    """Timesteps [steps, games, ...] of random play, as NumPy arrays."""
    return jax.device_get(jax.jit(random_play, static_argnums=(2, 3))(env, jax.random.key(seed), games, steps))


def assert_each_option_has_an_effect(name, changes, base=None, steps=32):
    """`changes` gives another value for every option, except the two that tests of all games cover."""
    env = js.make(name, **(base or {}))
    options = {field.name for field in dataclasses.fields(env) if field.init}
    assert set(changes) >= options - {"num_agents", "horizon"}, "every option needs a case"
    before = jax.tree.leaves(played(env, steps=steps))
    for option, value in changes.items():
        after = jax.tree.leaves(played(env.replace(**{option: value}), steps=steps))
        same = len(before) == len(after) and all(map(np.array_equal, before, after))
        assert not same, f"{option} changes nothing"

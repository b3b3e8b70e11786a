"""Scripted cooperators and defectors. They know only their own view, and none of them zaps."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.envs.commons import grid
from jaxmarl_social.envs.commons.engine import APPLES, OTHERS, WALLS, ZAPS
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.strategies import Strategy

WATER, WASTE, CLEANING = ZAPS + 1, ZAPS + 2, ZAPS + 3  # Clean Up's planes
SAFE_NEIGHBOURS = 6  # a restrained harvester leaves an apple that has fewer
CLEAN_ENOUGH, MEAL = 0.2, 30  # a cleaner leaves at this share of waste in view, for this many steps
FAR = 1000


def harvesters(window: grid.Window) -> dict[str, Strategy]:
    def restrained(obs: Observation, _: Array) -> Array:
        apples = _plane(obs, APPLES)
        safe = apples & (grid.neighbours(apples) >= SAFE_NEIGHBOURS)
        return _head_for(window, obs, safe, grid.ZAP + 1, avoid=apples & ~safe)

    greedy = Strategy(lambda obs, _: _head_for(window, obs, _plane(obs, APPLES), grid.ZAP + 1))
    return {"always_cooperate": Strategy(restrained), "always_defect": greedy}


def cleaners(window: grid.Window) -> dict[str, Strategy]:
    """A cleaner works until the river in view is clean, eats for a while, and goes back. A free rider only eats."""
    in_beam = (window.places[:, :, None] == grid.LANES.reshape(-1, 2)).all(-1).any(-1)

    def eat(obs: Observation, _: Array) -> Array:
        return _head_for(window, obs, _plane(obs, APPLES), grid.CLEAN + 1)

    def remember(obs: Observation, meal: Array) -> Array:
        waste, water = _plane(obs, WASTE).sum(), _plane(obs, WATER).sum()
        finished = (water >= 2 * window.side + 1) & (waste <= CLEAN_ENOUGH * (waste + water))
        return jnp.where(meal > 0, meal - 1, MEAL * finished)

    def work_then_eat(obs: Observation, meal: Array) -> Array:
        waste = _plane(obs, WASTE)
        approach = _head_for(window, obs, waste & (window.places[..., 0] > 0), grid.CLEAN + 1)
        work = jnp.where((waste & in_beam).any(), jax.nn.one_hot(grid.CLEAN, grid.CLEAN + 1), approach)
        return jnp.where(meal[0] > 0, eat(obs, meal), work)

    return {"always_cooperate": Strategy(work_then_eat, remember, memory_size=1), "always_defect": Strategy(eat)}


def _plane(obs: Observation, plane: int) -> Array:
    return obs.image[..., plane].astype(bool)


@default_numerics
def _head_for(window: grid.Window, obs: Observation, wanted: Array, choices: int, avoid: Array | bool = False) -> Array:
    """Weights of the actions: the free steps that come closest to a `wanted` cell, or with none in reach a stroll."""
    steps = np.array([(0, 0), *grid.STEPS.values()])
    blocked = (_plane(obs, WALLS) | _plane(obs, OTHERS) | avoid)[window.ahead - steps[:, 0], window.side + steps[:, 1]]
    distances = np.abs(window.places - steps[:, None, None]).sum(-1).reshape(len(steps), -1).astype(np.float32)
    nearest = jnp.where(wanted.ravel(), distances, FAR).min(-1)
    closer = ~blocked & (nearest < nearest[0])
    stroll = jnp.concatenate([~blocked * np.array([0, 12, 0, 1, 1]), jnp.ones(2)])
    return jnp.pad(jnp.where(closer.any(), jnp.pad(closer, (0, 2)), stroll), (0, choices - len(stroll)))

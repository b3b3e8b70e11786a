"""Playing given poker hands, and agents that follow a table of information states."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from jaxmarl_social.agents.base import Agent, Policy
from jaxmarl_social.agents.distributions import Categorical
from jaxmarl_social.envs.poker import PokerState


@functools.partial(jax.jit, static_argnums=0)
def _play(env, deals, actions):
    def hand(deal, actions):
        def step(state, action):
            state, timestep = env.step(jax.random.key(0), state, action)
            return state, timestep

        zero = jnp.int32(0)
        timesteps = jax.lax.scan(step, PokerState(zero, deal, zero), actions)[1]
        return jax.tree.map(
            lambda first, rest: jnp.concatenate([first[None], rest]), env.timestep_at(zero, deal), timesteps
        )

    return jax.vmap(hand)(deals, actions)


def play_hands(env, cards, moves, steps=8):
    """Timesteps [hands, 1 + steps, ...], from before the first move. `moves` lists each hand's (seat, action) pairs.

    The waiting seat always sends another action than the mover, and a board card that was never dealt is arbitrary.
    """
    deals = {tuple(deal[:shown]): row for row, deal in enumerate(env.deals().tolist()) for shown in (2, 3)}
    actions = np.zeros((len(moves), steps, 2), np.int32)
    for hand, line in enumerate(moves):
        for t, (seat, action) in enumerate(line):
            actions[hand, t] = np.where(np.arange(2) == seat, action, (action + 1) % env.choices)
    return jax.device_get(_play(env, np.array([deals[tuple(hand)] for hand in cards], np.int32), actions))


class TablePolicy(Policy):
    def __call__(self, params, memory, obs, mask):
        tensors, probabilities = params
        matches = obs.vector @ (2 * tensors - 1).T == tensors.sum(-1)
        return Categorical(probs=matches @ probabilities), None


def table_agent(tensors, probabilities, seats=(0, 1)):
    """Plays row i of `probabilities` on seeing exactly row i of `tensors`."""
    return Agent(policy=TablePolicy(), seats=seats, params=(np.float32(tensors), np.float32(probabilities)))

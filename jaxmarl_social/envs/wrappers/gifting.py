"""Gifts of reward, as in Wang et al. 2021 (arXiv 2105.06593)."""

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf
from jaxmarl_social.envs.observation import Observation, about_others, columns
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.wrappers.mechanism import GameStep, Mechanism, Settlement


class Gifting(Mechanism):
    """With its move, each seat gives nothing (0) or a gift (1), which the other seats share equally.

    A seat sees whether it gave in the last step, and the share of the others that did. The metric `gift_share` is the
    share of actions with a gift.

    Attributes:
        gift: The reward that a gift moves.
    """

    symmetric = True
    added_space = Discrete(choices=2)

    gift: float = leaf(10.0, at_least=0, tune=True)

    def initial_memory(self, key: Array) -> Array:
        return jnp.zeros(self.num_agents, jnp.float32)

    def observe(self, memory: Array) -> Observation:
        return Observation(vector=columns(memory, about_others(memory).mean(1)))

    def settle(self, key: Array, memory: Array, step: GameStep) -> Settlement:
        gives = step.choices.astype(jnp.float32)
        given = self.gift * gives
        metrics = {"gift_share": rate(gives.sum(), step.before.active.sum())}
        return Settlement(given, about_others(given).mean(1), gives, metrics)

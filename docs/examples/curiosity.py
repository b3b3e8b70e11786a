"""A count-based curiosity bonus: a reward transform with state.

    python -m jaxmarl_social.train --plugin curiosity.py env=coin_game algo=ppo 'algo.reward_transforms=[curiosity]'

Observations are counted by their SimHash code, as in Tang et al. 2017 (arXiv 1611.04717).
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

import jaxmarl_social as js


class Counts(NamedTuple):
    planes: jax.Array  # [features, bits]; a code says on which side of each an observation lies
    visits: jax.Array  # [seats, codes]


@js.register("curiosity")
class Curiosity(js.RewardTransform):
    """Pays each seat `weight / sqrt(n)` for reaching an observation that it has now seen n times."""

    weight: float = js.leaf(0.1, at_least=0)
    bits: int = js.static(12, at_least=1, at_most=20)

    def init(self, key: jax.Array, env: js.Env, num_envs: int) -> Counts:
        if env.observation_space.vector is None:
            raise js.ConfigError("curiosity needs a game that shows a vector.")
        planes = jax.random.normal(key, (env.observation_space.vector.size, self.bits))
        return Counts(planes, jnp.zeros((env.num_agents, 2**self.bits)))

    def __call__(self, steps: js.Steps, state: Counts) -> tuple[jax.Array, Counts, dict]:
        codes = (steps.after.obs.vector @ state.planes > 0) @ 2 ** jnp.arange(self.bits)  # [time, games, seats]
        seats = jnp.arange(len(state.visits))
        visits = state.visits.at[seats, codes].add(1)
        bonus = self.weight / jnp.sqrt(visits[seats, codes])
        metrics = {"bonus": bonus.mean(), "codes_seen": (visits > 0).sum(-1).mean()}
        return steps.after.reward + bonus, state._replace(visits=visits), metrics

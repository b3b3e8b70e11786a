"""Punishment by peers, in the form of Fehr and Gächter 2002."""

from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.observation import Observation, about_others, columns, other_seats
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.wrappers.conduct import RESTRAINT, JudgesConduct
from jaxmarl_social.envs.wrappers.mechanism import GameStep, Settlement


class Record(NamedTuple):
    """Of the last step, `[seats]` each."""

    contributions: Array
    punishable: Array
    punishers: Array  # how many punished the seat


class Punishment(JudgesConduct):
    """With its move, each seat may punish one other for the last step. It pays `cost`, and its target loses `fine`.

    The added action is 0 for nobody, and s + 1 for seat (i - 1 - s) mod N, as seen from seat i. A seat sees its own and
    the others' last contributions, and the share of the others that have just punished it. The metric
    `punishment_share` is the share of the opportunities to punish that were taken.

    Attributes:
        cost: What the punisher pays. A negative cost rewards it.
        fine: What the target loses.
        targets: With "offenders", only a seat that contributed nothing can be punished, or if the `conduct` is
            restraint, one that earned more than the mean. With "anyone", every seat can.
    """

    symmetric = True

    cost: float = leaf(1.0)
    fine: float = leaf(3.0, at_least=0)
    targets: Literal["offenders", "anyone"] = static("offenders")

    def validate(self) -> None:
        if self.plain_game.longest_episode < 2:
            raise ConfigError("needs episodes of at least 2 steps, as a move is punished in the step after it.")

    @property
    def added_space(self) -> Discrete:
        return Discrete(choices=self.env.num_agents)

    def initial_memory(self, key: Array) -> Record:
        zeros = jnp.zeros(self.num_agents, jnp.float32)
        return Record(zeros, zeros > 0, zeros)

    def observe(self, memory: Record) -> Observation:
        seen = jnp.arcsinh(memory.contributions)
        return Observation(vector=columns(seen, about_others(seen), memory.punishers / (self.num_agents - 1)))

    def legal(self, memory: Record) -> Array:
        return jnp.pad(about_others(memory.punishable), [(0, 0), (1, 0)])

    def settle(self, key: Array, memory: Record, step: GameStep) -> Settlement:
        seats = self.num_agents
        punishes = jax.nn.one_hot(step.choices - 1, seats - 1, dtype=jnp.float32)  # by the punisher's rows
        punishers = jnp.einsum("is,isj->j", punishes, np.eye(seats, dtype=np.float32)[other_seats(seats)])
        price = self.cost * punishes.sum(1)
        contributions = self.contributions(step.after)
        could_punish = step.before.active & about_others(memory.punishable).any(1)
        return Settlement(
            given=jnp.maximum(price, 0) + self.fine * punishers,
            received=jnp.maximum(-price, 0),
            memory=Record(contributions, self._punishable(contributions), punishers),
            metrics={"punishment_share": rate(punishes.sum(), could_punish.sum())},
        )

    def _punishable(self, contributions: Array) -> Array:
        if self.targets == "anyone":
            return jnp.ones(self.num_agents, bool)
        return contributions < contributions.mean() if self.conduct == RESTRAINT else contributions <= 0

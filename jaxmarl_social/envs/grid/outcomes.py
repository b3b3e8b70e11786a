"""The social outcome metrics of Perolat et al. 2017 (arXiv 1707.06600), from the game's own rewards."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.arrays import short_sum


class Tally(NamedTuple):
    """Each seat's episode so far."""

    returns: Array
    gains: Array  # the sum of its positive rewards
    times: Array  # the same, with each multiplied by its step, from 1

    @classmethod
    def start(cls, seats: int) -> "Tally":
        return cls(jnp.zeros(seats), jnp.zeros(seats), jnp.zeros(seats))

    def add(self, rewards: Array, t: Array) -> "Tally":
        gains = jnp.maximum(rewards, 0)
        return Tally(self.returns + rewards, self.gains + gains, self.times + t * gains)

    @property
    def equality(self) -> Array:
        """1 less the Gini coefficient of the returns, of which a negative one counts as 0; 1 if nobody has scored."""
        returns = jnp.maximum(self.returns, 0)
        gaps = short_sum(short_sum(jnp.abs(returns[:, None] - returns)))
        return 1 - _ratio(gaps, 2 * len(returns) * short_sum(returns))

    @property
    def sustainability(self) -> Array:
        """The mean, over the seats that have scored, of the mean step at which they did; 0 if none has."""
        return _ratio(short_sum(_ratio(self.times, self.gains)), short_sum(jnp.sign(self.gains)))


def _ratio(total: Array, cases: Array) -> Array:
    return total / jnp.where(cases > 0, cases, 1)

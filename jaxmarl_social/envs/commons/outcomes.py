"""The social outcome metrics of Perolat et al. 2017 (arXiv 1707.06600), from raw apples."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.arrays import short_sum
from jaxmarl_social.core.metrics import Metrics, rate


class Tally(NamedTuple):
    """Each seat's episode so far."""

    apples: Array
    times: Array  # the sum of the steps, from 1, at which it ate them

    @classmethod
    def start(cls, seats: int) -> "Tally":
        return cls(jnp.zeros(seats), jnp.zeros(seats))

    def add(self, eaten: Array, t: Array) -> "Tally":
        return Tally(self.apples + eaten, self.times + t * eaten)

    @property
    def equality(self) -> Array:
        """1 less the Gini coefficient; 1 if nobody has scored."""
        gaps = short_sum(short_sum(jnp.abs(self.apples[:, None] - self.apples)))
        return 1 - gaps / (2 * len(self.apples) * jnp.maximum(short_sum(self.apples), 1))

    @property
    def sustainability(self) -> Array:
        """The mean, over the seats that have scored, of the mean step at which they did; 0 if none has."""
        scorers = short_sum(jnp.sign(self.apples))
        return short_sum(self.times / jnp.maximum(self.apples, 1)) / jnp.maximum(scorers, 1)


def social_outcomes(tally: Tally, eaten: Array, present: Array, hit: Array, played: Array, done: Array) -> Metrics:
    """Of one step, which was not `played` if it is a reset."""
    return {
        "efficiency": rate(short_sum(eaten), played),
        "equality": rate(done * tally.equality, done),
        "sustainability": rate(done * tally.sustainability, done),
        "peace": rate(short_sum(present.astype(jnp.float32)), played),
        "zap_hits": rate(short_sum(hit.astype(jnp.float32)), done),
    }

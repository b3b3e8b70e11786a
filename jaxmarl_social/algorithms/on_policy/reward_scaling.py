"""Dividing rewards by a running estimate of the spread of returns, as in the PPO of OpenAI's Baselines."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

LIMIT = 10.0  # of a scaled reward


class RewardScaler(NamedTuple):
    """Each seat has its own statistics. No mean is subtracted, and no episode's end clears the sums."""

    sums: Array  # [games, seats], of discounted rewards
    mean: Array  # [seats], of all the sums so far
    variance: Array
    seen: Array  # how many there were

    @classmethod
    def start(cls, games: int, seats: int) -> "RewardScaler":
        return cls(jnp.zeros((games, seats)), jnp.zeros(seats), jnp.ones(seats), jnp.float32(1e-4))

    def __call__(self, rewards: Array, gamma: Any) -> tuple["RewardScaler", Array]:
        """Absorb `rewards`, `[time, games, seats]`, step by step, and scale each by the spread up to then."""

        def absorb(old: RewardScaler, reward: Array) -> tuple[RewardScaler, Array]:
            sums, seen = gamma * old.sums + reward, old.seen + len(reward)
            share, shift = len(reward) / seen, sums.mean(0) - old.mean
            variance = (1 - share) * (old.variance + share * shift**2) + share * sums.var(0)
            scaled = jnp.clip(reward / jnp.sqrt(variance + 1e-8), -LIMIT, LIMIT)
            return RewardScaler(sums, old.mean + share * shift, variance, seen), scaled

        return jax.lax.scan(absorb, self, rewards)

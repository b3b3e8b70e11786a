"""Two players divide a pool of items, by the rules of the Advantage Alignment programs (Duque et al. 2025)."""

import math
from typing import Any, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import select, short_sum
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.options import static
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Box, Discrete, Space
from jaxmarl_social.envs.strategies import Strategy

ITEMS = 3
MOST = 5  # the largest claim, and the largest quantity or utility that is drawn
OBSERVATION_SCALE = 10

Sampling = Literal["high_contrast", "high_contrast_no_sampling", "uniform", "no_sampling", "competitive", "cooperative"]


class Round(NamedTuple):
    """What is on the table until the claims are paid."""

    pool: Array  # [items]
    utilities: Array  # [2, items]
    first_pick: Array  # bool [2], a fair coin that only the strict game shows


class NegotiationState(NamedTuple):
    round: Round
    claims: Array  # [2, items], from the previous turn
    turn: Array  # turns already played in this round
    round_length: Array
    t: Array


class _Negotiation(Env):
    """Both seats claim items on every turn. The last turn of a round is paid, and then a new round is drawn.

    A seat sees the pool, its utilities, its last claim, the other's utilities and the other's last claim, all divided
    by 10.

    The metrics are taken over the paid turns. `efficiency` is the sum of both payoffs as a share of the best possible
    sum, and `greed` is a seat's mean claim on the items that the other seat values more, as a share of 5.

    Attributes:
        horizon: The number of turns in an episode, which spans many rounds.
        sampling: How each round's pool and utilities are drawn. In "high_contrast", there is one of each of the three
            items, which is worth 5 to a random seat and 1 to the other. "high_contrast_no_sampling" fixes those
            utilities at (5, 5, 1) and (1, 1, 5), so its seats are not symmetric. "uniform" draws every quantity and
            utility from 1 to 5, and "competitive" does so with the same utilities for both seats. "no_sampling" has
            four of each item, with the utilities (10, 3, 2) and (3, 10, 2). "cooperative" has four of each item, with
            the utilities (a, -b, 0) and (-a, b, 0), where a and b are drawn from 1 to 5.
        min_turns: The fewest turns that a round can last.
        mean_turns: The mean of the Poisson distribution from which the length of a round is drawn, before it is clipped
            to `min_turns` and `max_turns`. The length is drawn once for each episode, and is never shown.
        max_turns: The most turns that a round can last.
    """

    num_agents: Literal[2] = static(2)
    horizon: int = static(50, at_least=1, at_most=10_000_000)
    sampling: Sampling = static("high_contrast")
    min_turns: int = static(1, at_least=1)
    mean_turns: float = static(1.0, above=0)
    max_turns: int = static(1, at_least=1, at_most=10_000)

    def derive(self) -> dict[str, Any]:
        return {"symmetric": self.sampling != "high_contrast_no_sampling"}

    def validate(self) -> None:
        if self.min_turns > self.max_turns:
            raise ConfigError(f"must be at most max_turns ({self.max_turns}), got {self.min_turns}.", "min_turns")

    @property
    def ineffective_options(self) -> dict[str, str]:
        if self.min_turns < self.max_turns:
            return {}
        return {"mean_turns": f"min_turns and max_turns are both {self.max_turns}"}

    @property
    def action_space(self) -> Space:
        return Discrete(choices=MOST + 1, parts=ITEMS)

    @default_numerics
    def reset(self, key: Array) -> tuple[NegotiationState, TimeStep]:
        round_key, length_key = random.split(key)
        state = NegotiationState(
            round=_draw_round(round_key, self.sampling),
            claims=jnp.zeros((2, ITEMS), jnp.float32),
            turn=jnp.int32(0),
            round_length=self._draw_round_length(length_key),
            t=jnp.int32(0),
        )
        metrics = self._metrics(state.round, state.claims, paid=jnp.bool_(False))
        return state, self.timestep(self.observe(state), state.t, metrics=metrics)

    @default_numerics
    def step(self, key: Array, state: NegotiationState, actions: Array) -> tuple[NegotiationState, TimeStep]:
        """Claims `[2, items]` are clipped to 0..5, and NaN claims nothing."""
        claims = materialise(jnp.clip(jnp.nan_to_num(jnp.asarray(actions, jnp.float32)), 0, MOST))
        table, paid = state.round, state.turn + 1 >= state.round_length
        reward = jnp.where(paid, self._payoffs(table, claims) / self._reward_unit(table), 0)
        state = state._replace(
            round=select(paid, _draw_round(key, self.sampling), table),
            claims=claims,
            turn=jnp.where(paid, 0, state.turn + 1),
            t=state.t + 1,
        )
        return state, self.timestep(self.observe(state), state.t, reward, metrics=self._metrics(table, claims, paid))

    def describe(self, state: NegotiationState) -> dict[str, Any]:
        pool, utilities, _ = state.round
        facts = {"step": state.t, "turn": state.turn + 1, "pool": " ".join(f"{count:g}" for count in pool)}
        return facts | {"utilities": utilities, "last claims": state.claims.round(1)}

    def observe(self, state: NegotiationState) -> Observation:
        by_seat = jnp.concatenate([state.round.utilities, state.claims], axis=1)
        pool = jnp.broadcast_to(state.round.pool, (2, ITEMS))
        return Observation(vector=jnp.concatenate([pool, by_seat, by_seat[::-1]], axis=1) / OBSERVATION_SCALE)

    def _allocation(self, pool: Array, claims: Array) -> Array:
        """How much of each item each seat receives, `[2, items]`."""
        raise NotImplementedError

    def _reward_unit(self, table: Round) -> Array | float:
        raise NotImplementedError

    def _payoffs(self, table: Round, claims: Array) -> Array:
        return materialise(short_sum(self._allocation(table.pool, claims) * table.utilities))

    def _metrics(self, table: Round, claims: Array, paid: Array) -> Metrics:
        efficiency = short_sum(self._payoffs(table, claims)) / _best_joint_payoff(table)
        worth_more_to_other = paid & (table.utilities < table.utilities[::-1])
        return {
            "efficiency": rate(paid * efficiency, paid),
            "greed": rate(short_sum(worth_more_to_other * claims) / MOST, worth_more_to_other.sum(-1)),
        }

    def _draw_round_length(self, key: Array) -> Array:
        """By the inverse of the cumulative distribution: `jax.random.poisson` loops, and needs Threefry keys."""
        mean = self.mean_turns
        probs = [math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(self.max_turns)]
        at_most = np.cumsum(probs)[self.min_turns :]
        return self.min_turns + (random.uniform(key) >= at_most).sum(dtype=jnp.int32)

    def _whole_claim(self, obs: Observation) -> Array:
        """The claim that asks for all of each item."""
        return jnp.full(ITEMS, MOST, jnp.float32)

    def _claims_ties(self, obs: Observation) -> Array:
        """Whether a cooperator claims what both value alike. Two equal claims halve an item and waste nothing."""
        return jnp.bool_(True)

    @property
    def strategies(self) -> dict[str, Strategy]:
        def action(claim: Array) -> Array:
            return claim if isinstance(self.action_space, Box) else claim[:, None] == np.arange(MOST + 1)[None]

        def always_cooperate(obs: Observation, _: Array) -> Array:
            _, utilities, _, other_utilities, _ = _decode(obs)
            wanted = jnp.where(utilities == other_utilities, self._claims_ties(obs), utilities > other_utilities)
            return action(self._whole_claim(obs) * wanted)

        return super().strategies | {
            "always_cooperate": Strategy(always_cooperate),
            "always_defect": Strategy(lambda obs, _: action(self._whole_claim(obs))),
        }


class Negotiation(_Negotiation):
    """Two seats divide three kinds of item by claims that are real numbers from 0 to 5.

    A seat's reward is the utility of what it receives, divided by 15.

    Attributes:
        share: How an item is divided. With "capped", a claim of 5 asks for the whole item, claims that add up to more
            are scaled down, and what nobody asks for is lost. With "proportional", the item is divided in the ratio of
            the two claims.
    """

    share: Literal["capped", "proportional"] = static("capped")

    @property
    def action_space(self) -> Space:
        return Box(parts=ITEMS, low=0, high=MOST)

    def _allocation(self, pool: Array, claims: Array) -> Array:
        if self.share == "proportional":
            return _in_proportion(pool, claims)
        return pool * claims / jnp.maximum(MOST, claims[0] + claims[1])

    def _reward_unit(self, table: Round) -> float:
        return MOST * ITEMS


class _WholeNumberNegotiation(_Negotiation):
    """A negotiation whose claims are whole numbers from 0 to 5.

    Attributes:
        normalise: Whether a seat's reward is divided by its utility for the whole pool. Under "cooperative" sampling
            that utility can be zero, so the reward is divided by the best joint payoff instead.
    """

    normalise: bool = static(False)

    def _reward_unit(self, table: Round) -> Array | float:
        if not self.normalise:
            return 1.0
        return _best_joint_payoff(table) if self.sampling == "cooperative" else short_sum(table.pool * table.utilities)


class RatioNegotiation(_WholeNumberNegotiation):
    """A negotiation in which each item is divided in the ratio of the two claims, and is lost if nobody claims it.

    Claims are whole numbers from 0 to 5, and a seat's reward is the utility of what it receives.
    """

    def _allocation(self, pool: Array, claims: Array) -> Array:
        return _in_proportion(pool, claims)


class StrictNegotiation(_WholeNumberNegotiation):
    """A negotiation in which both seats get their claims if the pool covers them all, and otherwise get nothing.

    An odd quantity cannot be halved, so the observation ends with a fair coin: 1 for the seat that has first pick in
    this round, and 0 for the other. The coin binds nobody, but lets two equal players settle a tie. The metric
    `agreement` is the share of rounds in which the pool covered both claims.
    """

    sampling: Sampling = static("uniform")
    min_turns: int = static(2, at_least=1)
    mean_turns: float = static(3.0, above=0)
    max_turns: int = static(4, at_least=1, at_most=10_000)

    def observe(self, state: NegotiationState) -> Observation:
        return Observation(vector=jnp.column_stack([super().observe(state).vector, state.round.first_pick]))

    def _allocation(self, pool: Array, claims: Array) -> Array:
        return claims * _fits(pool, claims)

    def _metrics(self, table: Round, claims: Array, paid: Array) -> Metrics:
        return super()._metrics(table, claims, paid) | {"agreement": rate(paid & _fits(table.pool, claims), paid)}

    def _whole_claim(self, obs: Observation) -> Array:
        return _decode(obs)[0]

    def _claims_ties(self, obs: Observation) -> Array:
        return obs.vector[5 * ITEMS] > 0


def _draw_round(key: Array, sampling: Sampling) -> Round:
    """An item's random word gives its quantity and utilities as three digits in base 5, and then two random bits."""
    words = random.bits(key, (ITEMS,))
    pool, first, second = (1 + (words // MOST**digit % MOST).astype(jnp.float32) for digit in range(3))
    coins = words // MOST**3
    contrast = jnp.where(coins & 1, MOST, 1)
    opposed = first * np.array([1, -1, 0])
    quantity, utilities = {
        "high_contrast": (1, (contrast, MOST + 1 - contrast)),
        "high_contrast_no_sampling": (1, ((5, 5, 1), (1, 1, 5))),
        "uniform": (pool, (first, second)),
        "no_sampling": (4, ((10, 3, 2), (3, 10, 2))),
        "competitive": (pool, (first, first)),
        "cooperative": (4, (opposed, -opposed)),
    }[sampling]
    first_pick = (coins[0] >> 1 & 1) == np.arange(2)
    return Round(jnp.full(ITEMS, quantity, jnp.float32), jnp.array(utilities, jnp.float32), first_pick)


def _decode(obs: Observation) -> Array:
    """One seat's pool, utilities, claim, other's utilities and other's claim, `[5, items]`, as whole numbers."""
    return jnp.round(obs.vector[: 5 * ITEMS].reshape(5, ITEMS) * OBSERVATION_SCALE)


def _best_joint_payoff(table: Round) -> Array:
    # With `.sum()`, jaxlib 0.10.2 gives wrong sums on a CPU once a batch has some thousands of games.
    return short_sum(table.pool * jnp.maximum(*table.utilities))


def _in_proportion(pool: Array, claims: Array) -> Array:
    return pool * claims / (claims[0] + claims[1] + 1e-8)


def _fits(pool: Array, claims: Array) -> Array:
    return (claims[0] + claims[1] <= pool).all()

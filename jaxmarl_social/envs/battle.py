"""A duel of attacks, shields and charges, by the rules of vcvcvnvcvcvn/abstract_battle."""

import itertools
import math
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.solvable import StateTable
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy, always

ATTACK, SHIELD, CHARGE = 0, 1, 2
# One seat's action, with a draw that makes any shield hold (0) or fail (1).
RESOLUTIONS = ((ATTACK, 0), (SHIELD, 0), (SHIELD, 1), (CHARGE, 0))
MAX_TABLE_STATES = 500_000


class BattleState(NamedTuple):
    hp: Array  # [2]
    power: Array  # [2]
    streak: Array  # [2], how many shields in a row have held
    t: Array

    @property
    def shield_prob(self) -> Array:
        return 1.0 / (1 << self.streak)

    @property
    def score(self) -> Array:
        """1 for the only seat left standing and 0 for the other; otherwise 1/2 each."""
        down = (self.hp == 0).astype(jnp.float32)
        return (1 + down[::-1] - down) / 2


class Battle(Env):
    """A duel in which two seats move at once until one has no hit points left. The survivor gets 1 and the other -1.

    Action 0 strikes with the seat's power, which then returns to 1. Action 1 raises a shield, which turns a strike into
    healing if it holds. The probability that it holds starts at 1, and halves with each shield in a row that has held,
    whether or not a strike came. Action 2 adds 1 to the power.

    A seat sees `[hp / max_hp, power / max_hp, shield probability]` of the opponent, and then of itself.

    The metrics are shares of the finished episodes: each seat's `win_rate`, the `draw_rate`, and each seat's `score`,
    which is its wins plus half the draws. A double knock-out and a time limit both count as draws.

    Attributes:
        horizon: The number of steps after which the duel ends as a draw that pays nothing.
        max_hp: The hit points at the start, and the most that a seat can have. Power stops at this number too, since
            more would change nothing.
        max_streak: The shield's probability stops halving after this many holds in a row, which keeps the number of
            states finite. The original game has no such limit. The default first matters to a sixth shield after five
            have held, which happens once in 1,024 attempts.
        double_knockout_reward: The reward of each seat if both fall together. With 0, the game is zero-sum.
    """

    symmetric = True

    num_agents: Literal[2] = static(2)
    horizon: int = static(100, at_least=1, below=2**31)
    max_hp: int = static(5, at_least=1, below=2**24)
    max_streak: int = static(4, at_least=1, at_most=23)
    double_knockout_reward: float = leaf(-0.5)

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=3)

    def reset(self, key: Array) -> tuple[BattleState, TimeStep]:
        ones = jnp.ones(2, jnp.int32)
        state = BattleState(hp=self.max_hp * ones, power=ones, streak=0 * ones, t=jnp.int32(0))
        return state, self._show(state)

    def step(self, key: Array, state: BattleState, actions: Array) -> tuple[BattleState, TimeStep]:
        """An unknown action acts like a shield that fails."""
        return self.resolve(state, actions, random.uniform(key, (2,)))

    @default_numerics
    def resolve(self, state: BattleState, actions: Array, draws: Array) -> tuple[BattleState, TimeStep]:
        """`step` with its uniform `draws` `[2]` given: a shield holds if the seat's draw is below its probability."""
        held = (actions == SHIELD) & (draws < state.shield_prob)
        incoming = jnp.where(actions == ATTACK, state.power, 0)[::-1]
        state = BattleState(
            hp=jnp.clip(state.hp + jnp.where(held, incoming, -incoming), 0, self.max_hp),
            power=jnp.where(actions == ATTACK, 1, jnp.minimum(state.power + (actions == CHARGE), self.max_hp)),
            streak=jnp.where(held, jnp.minimum(state.streak + 1, self.max_streak), 0),
            t=state.t + 1,
        )
        state = materialise(state)  # XLA would otherwise resolve the turn again for each output.
        return state, self._show(state)

    def describe(self, state: BattleState) -> dict[str, Any]:
        return {"step": state.t, "hit points": state.hp, "power": state.power, "shield holds": state.shield_prob}

    def _show(self, state: BattleState) -> TimeStep:
        features = jnp.stack([state.hp / self.max_hp, state.power / self.max_hp, state.shield_prob], axis=1)
        down, score = state.hp == 0, state.score
        timestep = self.timestep(
            Observation(vector=jnp.concatenate([features[::-1], features], axis=1)),
            state.t,
            jnp.where(down[0] & down[1], self.double_knockout_reward, 2 * score - 1),
            terminated=down[0] | down[1],
        )
        done = timestep.done
        return timestep._replace(
            metrics={
                "win_rate": rate(score == 1, done),
                "draw_rate": rate(done & (down[0] == down[1]), done),
                "score": rate(done * score, done),
            }
        )

    @default_numerics
    def state_table(self) -> StateTable:
        shape = (self.max_hp, self.max_hp, self.max_hp, self.max_hp, self.max_streak + 1, self.max_streak + 1)
        count = math.prod(shape)
        if count > MAX_TABLE_STATES:
            raise ConfigError(
                f"this battle has {count:,} states, too many to solve exactly (at most {MAX_TABLE_STATES:,}). "
                "Lower env.max_hp or env.max_streak."
            )

        def numbered(number: Array) -> BattleState:
            lost, charges, streak = jnp.stack(jnp.unravel_index(number, shape)).reshape(3, 2)
            return BattleState(self.max_hp - lost, 1 + charges, streak, jnp.int32(0))

        def follow(state: BattleState, actions: Array, draws: Array) -> tuple[Array, Array, Array, Array]:
            after, timestep = self.resolve(state, actions, draws)
            probs = jnp.where(actions == SHIELD, jnp.abs(draws - state.shield_prob), 1.0)
            digits = (*(self.max_hp - after.hp), *(after.power - 1), *after.streak)
            number = jnp.where(timestep.terminated, count, jnp.ravel_multi_index(digits, shape, mode="clip"))
            return probs[0] * probs[1], number, timestep.raw_reward, after.score

        states = jax.vmap(numbered)(jnp.arange(count))
        actions, draws = np.moveaxis(np.array(list(itertools.product(RESOLUTIONS, repeat=2)), np.int32), -1, 0)
        outcomes = jax.vmap(jax.vmap(follow, (0, None, None)), (None, 0, 0))(states, actions, draws)
        return StateTable(jax.vmap(self._show)(states), actions, *outcomes)

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | {"always_attack": always(ATTACK, 3)}

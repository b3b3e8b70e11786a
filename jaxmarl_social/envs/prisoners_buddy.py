"""Prisoner's Buddy (Baker 2020, arXiv 2011.05373): a game of forming and keeping pairs."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation, about_others, check_rows_of_others, columns, towards_others
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy

PICK, SIT_OUT = 0, 1
NOBODY = -1


class BuddyState(NamedTuple):
    identities: Array  # [seats, identity_size]
    targets: Array  # [seats], whom each picked in the round just played, or NOBODY
    paid_targets: Array  # and in the latest payout round
    ever_unpicked: Array  # bool [seats], at some payout
    perfect: Array  # whether every payout after the first has kept all the pairs that there can be
    t: Array


class PrisonersBuddy(Env):
    """In every round each seat picks another seat or sits out, and two seats that pick each other gain (Baker 2020).

    Only every `period`-th round pays, and the other rounds serve as signals. An action has two parts: 0 to pick or 1 to
    sit out, and a row of `obs.others`. The observation has these columns:

        obs.vector  identity, picked at the last payout, the next round pays, its target's identity, picked, sat out
        obs.others  picked, sat out, picked me, I picked it, the same two at the last payout, picked anyone then,
                    identity, its target's identity

    The metric `buddies` is the number of seats with a buddy at a payout, and `partnership_length` is the number of
    payouts for which a pair stays together. `payouts`, `buddies_lost` and `unreturned_picks` are counts for one
    episode, and `ever_unpicked` counts the seats that nobody picked at some payout. `perfect_game` is the share of
    episodes that keep as many pairs as there can be, unchanged. It counts only episodes with at least two payouts,
    whereas the original program calls all shorter ones perfect.

    Attributes:
        period: The number of rounds from one payout to the next.
        buddy_reward: The reward of each of two seats that pick each other.
        unreturned_reward: The reward of a seat whose pick is not returned.
        picked_reward: The reward that a seat gets for each pick that it does not return.
        identity_size: The length of the vector of uniform random numbers that names each seat for one episode. The
            `attention` network keeps a memory for each of the other seats, and so needs none.
    """

    symmetric = True

    num_agents: int = static(5, at_least=2, at_most=256)
    horizon: int = static(50, at_least=1, at_most=10_000_000)
    period: int = static(5, at_least=1, below=2**31)
    buddy_reward: float = leaf(2.0)
    unreturned_reward: float = leaf(-2.0)
    picked_reward: float = leaf(1.0)
    identity_size: int = static(16, at_least=0, at_most=1000)

    def validate(self) -> None:
        check_rows_of_others(self.num_agents, self.identity_size)

    @property
    def action_space(self) -> Discrete:
        return Discrete(parts=2, choices=max(2, self.num_agents - 1), pointer_after=2)

    def reset(self, key: Array) -> tuple[BuddyState, TimeStep]:
        return self.start(random.uniform(key, (self.num_agents, self.identity_size)))

    @default_numerics
    def start(self, identities: Array) -> tuple[BuddyState, TimeStep]:
        """Like `reset`, with these identities."""
        nobody = jnp.full(self.num_agents, NOBODY, jnp.int32)
        state = BuddyState(identities, nobody, nobody, jnp.zeros(self.num_agents, bool), jnp.array(True), jnp.int32(0))
        return state, self._show(state, state, pays=jnp.array(False))

    @default_numerics
    def step(self, key: Array, state: BuddyState, actions: Array) -> tuple[BuddyState, TimeStep]:
        """A row outside the range is played as the nearest one inside it."""
        seats, (option, row), t = self.num_agents, jnp.asarray(actions).T, state.t + 1
        targets = jnp.where(option == PICK, (np.arange(seats) - 1 - jnp.clip(row, 0, seats - 2)) % seats, NOBODY)
        pays, buddies = t % self.period == 0, _buddies(targets)
        pairs_last = (buddies == _buddies(state.paid_targets)).all() & (buddies.sum() == seats // 2 * 2)
        following = BuddyState(
            state.identities,
            targets,
            paid_targets=jnp.where(pays, targets, state.paid_targets),
            ever_unpicked=state.ever_unpicked | (pays & ~_picks(targets).any(0)),
            perfect=state.perfect & (pairs_last | ~pays | (t == self.period)),
            t=t,
        )
        return following, self._show(state, following, pays)

    def describe(self, state: BuddyState) -> dict[str, Any]:
        def names(targets: Array) -> list[str]:
            return ["" if target == NOBODY else str(target) for target in targets.tolist()]

        return {
            "step": state.t,
            "last pick": names(state.targets),
            "at the last payout": names(state.paid_targets),
        }

    def _show(self, before: BuddyState, state: BuddyState, pays: Array) -> TimeStep:
        buddies = _buddies(state.targets)
        unreturned = _picks(state.targets) & ~buddies
        reward = (
            self.buddy_reward * buddies.any(1)
            + self.unreturned_reward * unreturned.any(1)
            + self.picked_reward * unreturned.sum(0)
        )
        mask = np.arange(self.action_space.choices) < np.array([[2], [self.num_agents - 1]])
        timestep = self.timestep(self._observe(state), state.t, pays * reward, action_mask=mask)
        return timestep._replace(metrics=self._metrics(before, state, pays, timestep.done))

    def _observe(self, state: BuddyState) -> Observation:
        picks, paid_picks = _picks(state.targets), _picks(state.paid_targets)
        picked, paid_picked = state.targets != NOBODY, state.paid_targets != NOBODY
        option = columns(picked, ~picked & (state.t > 0))
        target_identities = picked[:, None] * state.identities[state.targets]
        pays_next = jnp.full(self.num_agents, (state.t + 1) % self.period == 0)
        return Observation(
            vector=columns(state.identities, paid_picked, pays_next, target_identities, option),
            others=columns(
                about_others(option),
                *map(towards_others, (picks.T, picks, paid_picks.T, paid_picks)),
                *map(about_others, (paid_picked, state.identities, target_identities)),
            ),
        )

    def _metrics(self, before: BuddyState, state: BuddyState, pays: Array, done: Array) -> Metrics:
        now, earlier = pays & _buddies(state.targets), pays & _buddies(before.paid_targets)
        judged = done & (state.t >= 2 * self.period)
        return {
            "buddies": rate(now.sum(), pays),
            "partnership_length": rate(now.sum() / 2, (now & ~earlier).sum() / 2),
            "buddies_lost": rate((earlier & ~now).sum(), done),
            "unreturned_picks": rate(pays * (state.targets != NOBODY).sum() - now.sum(), done),
            "ever_unpicked": rate(done * state.ever_unpicked.sum(), done),
            "perfect_game": rate(judged & state.perfect, judged),
            "payouts": rate(pays, done),
        }

    @property
    def strategies(self) -> dict[str, Strategy]:
        def act(option: int, rows: Array) -> Array:
            choices = self.action_space.choices
            return jnp.stack([jax.nn.one_hot(option, choices), jnp.pad(rows, (0, choices - len(rows)))])

        def court(obs: Observation, _: Array) -> Array:
            """Keep a buddy. Without one, pick at random, most often among those who have just picked this seat."""
            picked_me, i_picked = obs.others[:, 2], obs.others[:, 3]
            buddy = picked_me * i_picked
            return act(PICK, jnp.where(buddy.any(), buddy, 1 + 3 * picked_me))

        return super().strategies | {
            "always_cooperate": Strategy(court),
            "always_defect": Strategy(lambda obs, _: act(SIT_OUT, jnp.ones(self.num_agents - 1))),
        }


def _picks(targets: Array) -> Array:
    """bool `[seats, seats]`: whether the row picked the column."""
    return targets[:, None] == np.arange(len(targets))


def _buddies(targets: Array) -> Array:
    picks = _picks(targets)
    return picks & picks.T

"""The indirect reciprocity game of Baker 2020 (arXiv 2011.05373): two play each round, and everyone watches."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.matrix import COOPERATE, DEFECT
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation, about_others, check_rows_of_others, columns
from jaxmarl_social.envs.payoffs import payoff_table
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy, always

NO_ACTION = -1


class ReciprocityState(NamedTuple):
    identities: Array  # [seats, identity_size]
    playing: Array  # bool [seats], the pair of the next round
    previous: Array  # [seats], the action in the round just played, or NO_ACTION
    latest: Array  # [seats], the action in the last round that the seat played, or NO_ACTION
    t: Array


class IndirectReciprocity(Env):
    """In each round a random pair plays a 2 x 2 game, while the others watch (Baker 2020).

    A seat that watches is not `active` and earns nothing. Its previous action is shown as -1. The observation has these
    columns:

        obs.vector  identity, previous action, whether it has just played, whether it plays next
        obs.others  previous action, whether it plays next, identity

    The metric `defection` is the share of all moves that defect, and `defections` and `cooperations` count each seat's
    moves in an episode. Three more give the share of defections by all seats but the last: `defection_against_last`
    when they face the last seat, `defection_among_rest` when they face each other, and
    `defection_among_rest_since_entry` when they face each other after the last seat's first round. Every rate pools its
    counts over episodes, where the original program averages each episode's rate.

    Attributes:
        payoffs: A player's payoffs, with a row for each of its actions and a column for each of its partner's. Action 0
            cooperates.
        identity_size: The length of the vector of uniform random numbers that names each seat for one episode. The
            `attention` network keeps a memory for each of the other seats, and so needs none.
        show_latest: Whether a last column also shows each seat's action in the latest round that it played.
        hold_out: Whether seat 0 only watches until the final round. It then meets the last seat, whatever the other
            options say.
        last_always_plays: Whether the last seat plays in every round from which it is not barred.
        last_enters_at: The first round in which the last seat may play. With None, it may play from the start.
        last_plays_on_entry: Whether the last seat is sure to play in the round `last_enters_at`.
    """

    file_options = ("payoffs",)

    num_agents: int = static(3, at_least=2, at_most=1000)
    horizon: int = static(20, at_least=1, at_most=10_000_000)
    payoffs: Any = leaf(((2, -2), (4, 0)))
    identity_size: int = static(16, at_least=0, at_most=1000)
    show_latest: bool = static(False)
    hold_out: bool = static(False)
    last_always_plays: bool = static(False)
    last_enters_at: int | None = static(None, at_least=0, below=2**31)
    last_plays_on_entry: bool = static(False)

    def derive(self) -> dict[str, Any]:
        table = payoff_table(self.payoffs)
        if table.shape != (2, 2, 2) or (isinstance(table, np.ndarray) and (table[..., 0] != table[..., 1].T).any()):
            raise ConfigError("must be one 2 x 2 table, since either player of a pair faces the same game.", "payoffs")
        if self.last_plays_on_entry and self.last_enters_at is None:
            raise ConfigError("needs last_enters_at, the round in which the last seat enters.", "last_plays_on_entry")
        barring = [name for name in ("hold_out", "last_enters_at") if getattr(self, name)]
        if self.num_agents - len(barring) < 2:
            raise ConfigError(
                f"with {' and '.join(barring)}, no pair is left to play: the game needs {len(barring) + 2} seats.",
                "num_agents",
            )
        check_rows_of_others(self.num_agents, self.identity_size)
        singles_out = bool(barring) or self.last_always_plays or self.last_plays_on_entry
        return {"payoffs": table[..., 0], "symmetric": not singles_out}

    @property
    def ineffective_options(self) -> dict[str, str]:
        return {"last_plays_on_entry": "last_always_plays is set"} if self.last_always_plays else {}

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=2)

    @default_numerics
    def reset(self, key: Array) -> tuple[ReciprocityState, TimeStep]:
        identity_key, pair_key = random.split(key)
        t, nothing = jnp.int32(0), jnp.full(self.num_agents, NO_ACTION, jnp.int32)
        identities = random.uniform(identity_key, (self.num_agents, self.identity_size))
        playing = self.draw_pair(pair_key, t)
        state = ReciprocityState(identities, playing, nothing, nothing, t)
        return state, self.show(state)

    @default_numerics
    def step(self, key: Array, state: ReciprocityState, actions: Array) -> tuple[ReciprocityState, TimeStep]:
        """Any action above 0 defects."""
        previous = jnp.where(state.playing, (jnp.asarray(actions) > COOPERATE).astype(jnp.int32), NO_ACTION)
        latest, t = jnp.where(previous != NO_ACTION, previous, state.latest), state.t + 1
        state = ReciprocityState(state.identities, self.draw_pair(key, t), previous, latest, t)
        return state, self.show(state)

    def draw_pair(self, key: Array, t: Array) -> Array:
        """Who plays round `t`, bool `[seats]`: a uniform pair among the allowed seats, which are always adjacent."""
        seats, last, entry = np.arange(self.num_agents), self.num_agents - 1, self.last_enters_at or 0
        lowest, entered = int(self.hold_out), t >= entry
        count = last + entered - lowest
        required = entered & (self.last_always_plays | (self.last_plays_on_entry & (t == entry)))
        words = random.bits(key, (2,))
        first = jnp.where(required, last, lowest + random.below(words[0], count))
        second = lowest + random.below(words[1], count - 1)
        pair = (seats == first) | (seats == second + (second >= first))
        return jnp.where(self.hold_out & (t == self.time_limit - 1), (seats == 0) | (seats == last), pair)

    def describe(self, state: ReciprocityState) -> dict[str, Any]:
        letters = {COOPERATE: "C", DEFECT: "D", NO_ACTION: ""}
        return {
            "step": state.t,
            "has just played": [letters[action] for action in state.previous.tolist()],
            "latest action": [letters[action] for action in state.latest.tolist()],
            "plays next": np.where(state.playing, "yes", ""),
        }

    def show(self, state: ReciprocityState) -> TimeStep:
        """The timestep of the step that led to `state`."""
        identities, playing, previous, latest, t = state
        played, defected, payoffs = previous != NO_ACTION, previous == DEFECT, jnp.asarray(self.payoffs)
        betrayed = defected.sum() > defected
        by_action = jnp.where(betrayed[:, None], payoffs[:, DEFECT], payoffs[:, COOPERATE])
        reward = played * jnp.where(defected, by_action[:, DEFECT], by_action[:, COOPERATE])
        extra = [latest] if self.show_latest else []
        obs = Observation(
            vector=columns(identities, previous, played, playing, *extra),
            others=columns(*map(about_others, (previous, playing, identities, *extra))),
        )
        timestep = self.timestep(obs, t, reward, active=playing)
        return timestep._replace(metrics=_metrics(played, defected, latest[-1] != NO_ACTION, timestep.done))

    @property
    def strategies(self) -> dict[str, Strategy]:
        def remember(obs: Observation, grudges: Array) -> Array:
            previous, has_played = obs.others[:, 0], obs.vector[self.identity_size + 1] > 0
            return jnp.where(has_played & (previous != NO_ACTION), previous, grudges)

        def repay(obs: Observation, grudges: Array) -> Array:
            return jax.nn.one_hot((grudges * obs.others[:, 1] > 0).any().astype(jnp.int32), 2)

        return super().strategies | {
            "always_cooperate": always(COOPERATE, 2),
            "always_defect": always(DEFECT, 2),
            "tit_for_tat": Strategy(repay, remember, memory_size=self.num_agents - 1),
        }


def _metrics(played: Array, defected: Array, entered: Array, done: Array) -> Metrics:
    """`entered` tells whether the last seat has played yet, this round included."""
    metrics = {
        "defection": rate(defected.sum(), played.sum()),
        "defections": rate(defected, done),
        "cooperations": rate(played & ~defected, done),
    }
    for name, counted in [
        ("against_last", played[-1]),
        ("among_rest", ~played[-1]),
        ("among_rest_since_entry", ~played[-1] & entered),
    ]:
        metrics[f"defection_{name}"] = rate(counted * defected[:-1].sum(), counted * played[:-1].sum())
    return metrics

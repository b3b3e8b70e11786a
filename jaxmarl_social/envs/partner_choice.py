"""Partner choice with reputations (Dasgupta and Musolesi, arXiv 2301.08278; Anastassacos et al., arXiv 1902.03185)."""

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
from jaxmarl_social.envs.observation import Observation, about_others, columns, towards_others
from jaxmarl_social.envs.payoffs import payoff_table
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy

NOBODY = -1
REPUTATION_SHOWN = 0.25  # the factor by which a seat sees reputations


class PartnerState(NamedTuple):
    reputations: Array  # [seats]
    partners: Array  # [seats], whom each has picked for the next step, or NOBODY before a step of picking
    last_moves: Array  # [seats], 1 for cooperating, -1 for defecting, and 0 before the first round
    t: Array


class PartnerChoice(Env):
    """A round has two steps. First every seat picks another, who cannot refuse, and then each pair plays a 2 x 2 game.

    So a seat plays once with the one that it picked, and once with each seat that picked it. It makes one move for all
    of these games. Each game in which it cooperates adds 1 to its reputation, and each in which it defects takes 1 off.

    An action is (0 to cooperate or 1 to defect, the row of `obs.others` to pick). The part that a step ignores is
    masked to 0. Reputations are shown divided by 4.

        obs.vector  whether the next step is for picking, reputation, last move, the games that it is about to play
        obs.others  reputation, last move, the games that it is about to play with this seat

    The metric `cooperation` is the share of cooperative moves in all games. `picked_reputation` is by how much the
    reputation of a seat's partner exceeds the mean of those that it could have had.

    Attributes:
        num_agents: The number of seats.
        horizon: The number of steps, which is twice the number of rounds.
        payoffs: A player's payoffs in one game, by its own move and then its partner's.
        random_pairing: The probability that a pick is replaced by a uniformly random one. With 1, nobody has a choice.
        reputation_decay: The factor by which reputations shrink in each round. With 0, only the last round counts.
    """

    symmetric = True
    file_options = ("payoffs",)

    num_agents: int = static(5, at_least=3, at_most=256)
    horizon: int = static(100, at_least=2, at_most=10_000_000)
    payoffs: Any = leaf(((3, 0), (4, 1)))
    random_pairing: float = leaf(0.0, at_least=0, at_most=1)
    reputation_decay: float = leaf(0.95, at_least=0, at_most=1)

    def derive(self) -> dict[str, Any]:
        table = payoff_table(self.payoffs)
        if table.shape != (2, 2, 2) or (isinstance(table, np.ndarray) and (table[..., 0] != table[..., 1].T).any()):
            raise ConfigError("must be one 2 x 2 table, since either player of a pair faces the same game.", "payoffs")
        return {"payoffs": table[..., 0]}

    @property
    def action_space(self) -> Discrete:
        return Discrete(parts=2, choices=self.num_agents - 1, pointer_after=2)

    @property
    def fixed_length(self) -> bool:
        return True

    @default_numerics
    def reset(self, key: Array) -> tuple[PartnerState, TimeStep]:
        zeros, nobody = jnp.zeros(self.num_agents, jnp.float32), jnp.full(self.num_agents, NOBODY, jnp.int32)
        state = PartnerState(zeros, nobody, zeros, jnp.int32(0))
        return state, self._show(state, 0.0, _metrics(state, zeros))

    @default_numerics
    def step(self, key: Array, state: PartnerState, actions: Array) -> tuple[PartnerState, TimeStep]:
        """A move above 0 defects, and a row outside the range is played as the nearest one inside it."""
        (moves, rows), picks = actions.T, state.t % 2 == 0
        games = _games(state.partners)  # none in a step of picking
        cooperates, count = moves <= COOPERATE, games.sum(1)
        with_cooperators, payoffs = (games * cooperates[None]).sum(1), jnp.asarray(self.payoffs, jnp.float32)
        by_partner = jnp.where(cooperates[:, None], payoffs[COOPERATE], payoffs[DEFECT])
        reward = with_cooperators * by_partner[:, COOPERATE] + (count - with_cooperators) * by_partner[:, DEFECT]
        signs = jnp.where(cooperates, 1.0, -1.0)
        following = PartnerState(
            reputations=jnp.where(picks, state.reputations, self.reputation_decay * state.reputations + count * signs),
            partners=jnp.where(picks, self._picked(key, rows), NOBODY),
            last_moves=jnp.where(picks, state.last_moves, signs),
            t=state.t + 1,
        )
        return following, self._show(following, reward, _metrics(state, count * cooperates))

    def describe(self, state: PartnerState) -> dict[str, Any]:
        return {
            "step": state.t,
            "reputation": state.reputations,
            "last move": [{1: "C", -1: "D", 0: ""}[int(move)] for move in state.last_moves],
            "has picked": ["" if partner == NOBODY else str(partner) for partner in state.partners.tolist()],
        }

    @property
    def strategies(self) -> dict[str, Strategy]:
        """`choosy` cooperates, and picks among the seats with the best reputation. The other two pick at random."""

        def act(move: int, rows: Array) -> Array:
            return jnp.stack([jax.nn.one_hot(move, len(rows), dtype=jnp.float32), rows.astype(jnp.float32)])

        anyone = np.ones(self.num_agents - 1, bool)
        return super().strategies | {
            "always_cooperate": Strategy(lambda obs, _: act(COOPERATE, anyone)),  # type: ignore[arg-type]
            "always_defect": Strategy(lambda obs, _: act(DEFECT, anyone)),  # type: ignore[arg-type]
            "choosy": Strategy(lambda obs, _: act(COOPERATE, obs.others[:, 0] == obs.others[:, 0].max())),
        }

    def _picked(self, key: Array, rows: Array) -> Array:
        """The seat that each seat gets as its partner."""
        seats = self.num_agents
        replaced, drawn = random.bits(key, (2, seats))
        chosen = jnp.clip(rows, 0, seats - 2).astype(jnp.int32)
        rows = jnp.where(random.fraction(replaced) < self.random_pairing, random.below(drawn, seats - 1), chosen)
        return (jnp.arange(seats, dtype=jnp.int32) - 1 - rows) % seats

    def _show(self, state: PartnerState, reward: Any, metrics: Metrics) -> TimeStep:
        picks, games = state.t % 2 == 0, _games(state.partners)
        known = REPUTATION_SHOWN * state.reputations, state.last_moves
        obs = Observation(
            vector=columns(jnp.full(self.num_agents, picks), *known, games.sum(1)),
            others=columns(*map(about_others, known), towards_others(games)),
        )
        open_choices = jnp.where(picks, np.array([1, self.num_agents - 1]), np.array([2, 1]))
        mask = np.arange(self.action_space.choices)[None] < open_choices[:, None]
        return self.timestep(obs, state.t, reward, action_mask=mask, metrics=metrics)


def _games(partners: Array) -> Array:
    """`[seats, seats]`: how many games each two seats play, which is 2 if they have picked each other."""
    picked = (partners[:, None] == np.arange(len(partners))[None]).astype(jnp.float32)
    return picked + picked.T


def _metrics(before: PartnerState, cooperations: Array) -> Metrics:
    """For a step from the state `before`, in which each seat cooperated in so many games."""
    has_partner, reputations = before.partners != NOBODY, before.reputations
    lead = reputations[before.partners] - about_others(reputations).mean(1)
    return {
        "cooperation": rate(cooperations.sum(), 2 * has_partner.sum()),
        "picked_reputation": rate((has_partner * lead).sum(), has_partner.sum()),
    }

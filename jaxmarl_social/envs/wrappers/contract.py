"""Formal contracts, as in Christoffersen, Haupt and Hadfield-Menell 2023 (arXiv 2208.10469)."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import ranks, repeat
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.matrix import MatrixGame
from jaxmarl_social.envs.observation import Observation, about_others, columns
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.wrappers.conduct import RESTRAINT, JudgesConduct
from jaxmarl_social.envs.wrappers.mechanism import GameStep, Settlement
from jaxmarl_social.envs.zero_sum import check_not_zero_sum

PROPOSING, VOTING, PLAYING = 0, 1, 2


class Terms(NamedTuple):
    phase: Array
    order: Array  # [seats], each one's place in a random order: 0 proposes, and the next ones vote
    level: Array  # that was proposed, and once the game is played that is in force


class Contract(JudgesConduct):
    """Before each episode, one seat proposes a price for contributions, and it binds all if the voters accept it.

    Under the price θ, a seat that contributes e gains θ (e - the others' mean e) in each step, so payments sum to 0.
    The game waits for two steps, in which a seat that is drawn at random proposes and then the voters answer. The two
    added parts are the level that is proposed, where 0 is no contract, and the vote, where 1 accepts. A seat sees
    whether it is to propose or to vote, the level on offer and the level in force. The metrics are `contract_share`,
    the share of episodes with a contract, and `contract_price`, the mean θ of those.

    Attributes:
        limit: The highest price. In a matrix game it is by default twice the most that a seat's move changes its own
            payoff. If the `conduct` is restraint, it is the price at which all share their rewards equally. Otherwise
            it is 1.
        levels: The number of prices that can be proposed, which are evenly spaced up to `limit`.
        voters: The number of other seats that are drawn to vote, all of which must accept. None asks every seat.
    """

    symmetric = True
    most_pauses = 2

    limit: float | None = leaf(None, at_least=0, tune=True)
    levels: int = static(4, at_least=1, at_most=1000)
    voters: int | None = static(2, at_least=1)

    def derive(self) -> dict[str, Any]:
        facts = super().derive()
        if self.limit is None:
            facts["limit"] = self._default_limit(str(facts.get("conduct", self.conduct)))
        return facts

    def validate(self) -> None:
        check_not_zero_sum(self.game)

    @property
    def added_space(self) -> Discrete:
        return Discrete(choices=(self.levels + 1, 2))

    def initial_memory(self, key: Array) -> Terms:
        return Terms(jnp.int32(PROPOSING), ranks(random.bits(key, (self.num_agents,))), jnp.int32(0))

    def is_paused(self, memory: Terms) -> Array:
        return memory.phase < PLAYING

    def observe(self, memory: Terms) -> Observation:
        level = jax.nn.one_hot(memory.level - 1, self.levels)
        in_force = memory.phase == PLAYING
        terms = jnp.concatenate([level * ~in_force, level * in_force, (in_force & (memory.level > 0))[None]])
        return Observation(vector=columns(*self._speakers(memory), repeat(terms, self.num_agents)))

    def legal(self, memory: Terms) -> Array:
        return jnp.stack(self._speakers(memory), 1)[..., None]

    def settle(self, key: Array, memory: Terms, step: GameStep) -> Settlement:
        proposals, votes = step.choices.T  # Only the speakers' can differ from 0.
        accepted = ((votes == 1) | ~self._speakers(memory)[1]).all()
        level = jnp.where(memory.phase == PROPOSING, proposals.max(), memory.level * accepted)
        assert self.limit is not None
        price, contributions = self.limit * level / self.levels, self.contributions(step.after)
        net = price * (contributions - about_others(contributions).mean(1))
        decided = memory.phase == VOTING
        agreed = decided & (level > 0)
        return Settlement(
            given=jnp.maximum(-net, 0),
            received=jnp.maximum(net, 0),
            memory=Terms(jnp.minimum(memory.phase + 1, PLAYING), memory.order, level),
            metrics={"contract_share": rate(agreed, decided), "contract_price": rate(agreed * price, agreed)},
        )

    def _speakers(self, memory: Terms) -> tuple[Array, Array]:
        """Bool `[seats]`: who is to propose in the next step, and who is to vote."""
        is_voter = (memory.order > 0) & (memory.order <= (self.voters or self.num_agents))
        has_offer = (memory.phase == VOTING) & (memory.level > 0)
        return (memory.phase == PROPOSING) & (memory.order == 0), has_offer & is_voter

    def _default_limit(self, conduct: str) -> Any:
        seats, game = self.env.num_agents, self.game
        if conduct == RESTRAINT:
            return (seats - 1) / seats
        if not isinstance(game, MatrixGame):
            return 1.0
        numpy = np if isinstance(game.payoffs, np.ndarray) else jnp  # They may be traced.
        changes = (numpy.ptp(game.payoffs[..., seat], axis=seat).max() for seat in range(len(game.table_shape)))
        most = 2 * functools.reduce(numpy.maximum, changes)
        return round(float(most), 5) if numpy is np else most

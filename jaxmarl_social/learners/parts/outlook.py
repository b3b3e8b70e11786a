"""What a payer may ask about the learning that its payments have caused."""

import dataclasses
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.arrays import merge_seats
from jaxmarl_social.core.xla.roots import with_finite_roots
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import seen_by
from jaxmarl_social.learners.parts.lineup import Lineup
from jaxmarl_social.learners.parts.rollout import Games, Player, Steps, collect


@dataclasses.dataclass(frozen=True)
class Outlook:
    """The players after they have learned from a rollout, as a differentiable function of its payments.

    `Learner.update_payments` receives one. Derivatives pass through each `shapeable` learner's real `update`, with its
    reward transforms and its optimiser. All other players are constants.
    """

    _env: Env
    _lineup: Lineup
    _steps: Steps  # the rollout
    _games: Games  # as it left them
    _updated: Sequence[Player]
    _players_after: Callable[[Steps], Sequence[Player]]

    def play(self, key: Array) -> Steps:
        """A further rollout, in which the updated players go on with the games. It has no gradient and is not kept."""
        players, games = jax.lax.stop_gradient(self._updated), self._games
        return collect(self._env, players, games, key, len(self._steps.t))[1]

    def players(self, payments: Array) -> Sequence[Player]:
        """The updated players, in the order of `steps.players`, if `steps.payments` had been `payments`."""
        steps = self._steps
        reward = steps.after.reward + (payments - steps.payments).sum(2)
        steps = steps._replace(after=steps.after._replace(reward=reward), payments=payments)
        return with_finite_roots(lambda: self._players_after(steps))

    def log_probs(self, payments: Array, later: Steps) -> Array:
        """`[time, games, seats]`: those of the actions in `later`, a result of `play`, under `players(payments)`.

        It is 0 where a seat's action did not count, or where payments cannot change its player.
        """
        before, parts = later.before, []
        for block, player, memory in zip(self._lineup, self.players(payments), later.start_memories, strict=True):
            seen = before.obs, before.action_mask, before.active, later.move.action
            obs, mask, active, action = seen_by(seen, block.seats, axis=2)
            if block.shapeable and isinstance(player, Agent):
                dist = player.policy.replay(player.params, memory, obs, mask, later.first)  # type: ignore[attr-defined]
                parts.append(jnp.where(active, dist.log_prob(action), 0.0))
            else:
                parts.append(jnp.zeros(active.shape, jnp.float32))
        return merge_seats(parts, [block.seats for block in self._lineup], axis=2)

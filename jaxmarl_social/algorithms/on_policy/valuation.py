"""Valuing a rollout whose seats were played by different weights."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.algorithms.on_policy.critic import Appraisal, Critic
from jaxmarl_social.algorithms.rollout import Player, Population, Steps, per_version
from jaxmarl_social.core.arrays import merge_seats, repeat, take, take_seats


class Seating(NamedTuple):
    """A player of the rollout with its critic. For a population, the critics are stacked like the agents."""

    position: int  # among the rollout's players
    player: Player
    critic_params: Any

    def with_critic(self, params: Any) -> "Seating":
        """The same player, all of whose versions are valued by `params`."""
        if isinstance(self.player, Population):
            params = repeat(params, len(jax.tree.leaves(self.player)[0]))
        return self._replace(critic_params=params)


def appraise(critic: Critic, seatings: Sequence[Seating], memory: Any, steps: Steps) -> Appraisal:
    """The seats of `seatings`, in seat order. `memory`, `[games, seats, ...]`, is the critics' before the rollout."""

    def appraise_one(position: int, weights: tuple[Agent, Any], memory: Any, steps: Steps) -> Appraisal:
        agent, params = weights

        def next_probs(times: slice) -> Array:
            probs = jax.vmap(jax.vmap(lambda memory, timestep: agent(memory, timestep)[0].probs))
            return probs(*take((steps.memories[position], steps.after), times))

        return critic.appraise(params, take_seats(take(memory, 0), agent.seats, axis=1), steps, agent.seats, next_probs)

    # A time axis puts the memory's games on the same axis as the steps'.
    memory, results, seats = repeat(memory, 1), [], []
    for position, player, params in seatings:
        if isinstance(player, Population):
            results.append(per_version(partial(appraise_one, position), (player.agent, params), memory, steps, axis=1))
            seats.append(player.agent.seats)
        else:
            results.append(appraise_one(position, (player, params), memory, steps))
            seats.append(player.seats)
    return merge_seats(results, seats, axis=2)

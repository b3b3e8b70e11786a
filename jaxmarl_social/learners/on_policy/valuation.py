"""Valuing a rollout whose seats were played by different weights."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, SamplingNoise, play
from jaxmarl_social.agents.networks import Pass
from jaxmarl_social.core.arrays import merge_seats, repeat, take, take_seats
from jaxmarl_social.core.xla.backend import patched
from jaxmarl_social.envs.observation import seen_by
from jaxmarl_social.learners.on_policy.critic import Critic
from jaxmarl_social.learners.parts.rollout import Player, Population, Steps

T = TypeVar("T")


class Values(NamedTuple):
    """A critic's view of a rollout, `[time, games, seats, ...]`."""

    value: Array
    next_value: Array
    action_values: Array | None
    memory: Any  # after the last step, without a time axis


class Valued(NamedTuple):
    """A player of the rollout with its critic. For a population, the critics are stacked like the agents."""

    position: int  # among the rollout's players
    player: Player
    critic_params: Any = None
    shares_body: bool = False  # whether the critic reads the features that the player acted on

    @property
    def agent(self) -> Agent:
        return self.player.agent if isinstance(self.player, Population) else self.player

    def call(self, function: Callable[..., T], step: Array, memory: Any, steps: Steps) -> T:
        """`function(self, memory, steps)`; for a population, that of each version on its own games."""
        if not isinstance(self.player, Population):
            return function(self, memory, steps)

        def of_version(version: tuple[Agent, Any], *batches: Any) -> T:
            return function(self._replace(player=version[0], critic_params=version[1]), *batches)

        return self.player.each(of_version, (self.agent, self.critic_params), steps.t, step, memory, steps)

    def with_critic(self, params: Any) -> "Valued":
        """The same player, all of whose versions are valued by `params`."""
        if isinstance(self.player, Population):
            params = repeat(params, len(jax.tree.leaves(self.agent)[0]))
        return self._replace(critic_params=params)


def values_of(critic: Critic, players: Sequence[Valued], memory: Any, steps: Steps) -> Values:
    """The seats of `players`, in seat order. `memory`, `[games, seats, ...]`, is the critics' before the rollout."""
    steps = steps._replace(players=(), start_memories=())

    def before(player: Valued, memory: Any, steps: Steps) -> tuple[Array, Array, Any]:
        seats = player.agent.seats
        inputs, probs = seen_by((critic.inputs(steps.before), steps.move.probs), seats, axis=2)
        features, reused = steps.features[player.position], None
        if player.shares_body and features is not None:
            reused = Pass(None, features, steps.memories[player.position])
        memory = take_seats(take(memory, 0), seats, axis=1)
        outputs, memories = critic.replay(player.critic_params, memory, inputs, steps.first, reused)
        return critic.value(outputs, probs), outputs, memories

    def after(player: Valued, memory: Any, step: Steps) -> Array:
        any_noise = SamplingNoise(repeat(jax.random.key(0), *step.after.active.shape))
        probs = (
            play(player.agent, step.memories[player.position], step.after, any_noise)[0].probs
            if critic.kind == "q"
            else None
        )
        inputs = seen_by(critic.inputs(step.after), player.agent.seats, axis=1)
        return critic.value(critic.step(player.critic_params, memory, inputs), probs)

    def value_after(t: Array) -> Array:
        values = [
            player.call(after, t, *take((memories, steps), t))
            for player, (*_, memories) in zip(players, results, strict=True)
        ]
        return merge_seats(values, seats, axis=1)

    # A time axis puts the memory's games on the same axis as the steps'.
    results = [player.call(before, jnp.arange(len(steps.t))[:, None], repeat(memory, 1), steps) for player in players]
    seats = [player.agent.seats for player in players]
    value, outputs, memories = merge_seats(results, seats, axis=2)
    # The next step's value serves, except after the last step and where a time limit fell.
    stale = steps.after.truncated.any(1).at[-1].set(True)
    next_value = patched(jnp.roll(value, -1, 0), stale, value_after, together=not critic.reader.joins_seats)
    return Values(value, next_value, outputs if critic.kind == "q" else None, take(memories, -1))

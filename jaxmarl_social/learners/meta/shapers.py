"""A meta-shaper as it sits in a trial: a learner whose weights do not change."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent, SamplingNoise, Turn
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import repeat, take_seats
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.observation import Observation, seen_by
from jaxmarl_social.envs.spaces import Box
from jaxmarl_social.learners.exact.games import ClosedForm, closed_form
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.learners.meta.trial import Episode
from jaxmarl_social.learners.parts.rollout import Steps


class Decisions(NamedTuple):
    """What a shaper chose in one episode, `[time, games, 1, ...]`."""

    first: Array  # [time, games]
    obs: Observation
    action_mask: Array | None
    action: Array
    log_prob: Array
    counted: Array
    reward: Array


class Shaper(Learner):
    """Its `policy` decides from observations of the shape `space`. The policy's params are its weights."""

    imagined_rollouts = 0

    network: Network = static()

    @property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(network=self.network, action_space=self.env.action_space)

    @property
    def space(self) -> Observation:
        raise NotImplementedError

    def decisions(self, state: Any, episode: Episode) -> Decisions:
        raise NotImplementedError

    def alone(self, weights: Any) -> Agent:
        """As an ordinary agent, outside a trial."""
        raise NotImplementedError


class PlayingState(NamedTuple):
    weights: Any


class Playing(Shaper):
    """It plays the game's steps, and follows the co-learner only as far as its network's memory lasts."""

    pooling: float = static(0.0)

    def validate(self) -> None:
        if self.pooling and not self.network.has_memory:
            raise ConfigError("needs a network with memory.", "pooling")

    @property
    def space(self) -> Observation:
        return self.env.observation_space

    def init(self, key: Array) -> PlayingState:
        return PlayingState(self.policy.init(key, self.space))

    def agent(self, state: PlayingState) -> Agent:
        pooled = _Pooling(network=self.network, action_space=self.env.action_space, share=self.pooling)
        return Agent(policy=pooled if self.pooling else self.policy, seats=self.seats, params=state.weights)

    def update(self, state: PlayingState, steps: Steps, key: Array) -> tuple[PlayingState, dict]:
        return state, {}

    def decisions(self, state: PlayingState, episode: Episode) -> Decisions:
        before, move, after, *_ = steps = episode.steps
        decided = before.obs, before.action_mask, move.action, move.log_prob, before.active, after.reward
        return Decisions(steps.first, *seen_by(decided, self.seats, axis=2))

    def alone(self, weights: Any) -> Agent:
        return Agent(policy=self.policy, seats=self.seats, params=weights)


class _Pooling(NetworkPolicy):
    share: float = static()

    def play(self, params: Any, memory: Any, obs: Observation, mask: Array | None, noise: SamplingNoise) -> Turn:
        pooled = jax.tree.map(lambda x: x + self.share * (x.mean(0, keepdims=True) - x), memory)
        return super().play(params, pooled, obs, mask, noise)


class ChoosingState(NamedTuple):
    weights: Any
    seen: Observation  # [1, ...], like the next two
    chosen: Array
    log_prob: Array
    decided: Array  # false while it plays its random opening


class Choosing(Shaper):
    """Exact M-FOS: it sees both policies of the last episode, its own first, and chooses its next one."""

    samples: bool = static(False)

    def validate(self) -> None:
        if self.network.has_memory or self.network.joins_seats:
            raise ConfigError(
                "must be an mlp, as a shaper that sees both policies needs no memory or messages.", "network"
            )
        space = self.space
        with within("network"):
            self.network.fitted_to(space)

    @property
    def game(self) -> ClosedForm:
        return closed_form(self.env, gamma=0.0)  # It reads and writes policies, and values none.

    @property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(network=self.network, action_space=Box(parts=self.game.size), greedy=not self.samples)

    @property
    def space(self) -> Observation:
        return Observation(vector=jax.ShapeDtypeStruct((2 * self.game.size,), jnp.float32))

    def init(self, key: Array) -> ChoosingState:
        weights_key, opening_key = random.split(key)
        opening = self.game.initial_std * random.normal(opening_key, (1, self.game.size))
        weights = self.policy.init(weights_key, self.space)
        return ChoosingState(weights, self._blank, opening, jnp.zeros(1, jnp.float32), jnp.bool(0))

    def agent(self, state: ChoosingState) -> Agent:
        return self.game.agent(state.chosen[0], self.seats[0])

    def update(self, state: ChoosingState, steps: Steps, key: Array) -> tuple[ChoosingState, dict]:
        (seat,), behaviour = self.seats, self.game.behaviour(self.game.weights_of(steps.players))
        seen = Observation(vector=take_seats(behaviour, (seat, 1 - seat)).reshape(1, -1))
        move = SamplingNoise(random.counted(key, 1)).move(self.policy(state.weights, None, seen, None)[0])
        return ChoosingState(state.weights, seen, move.action, move.log_prob, jnp.bool(1)), {}

    def decisions(self, state: ChoosingState, episode: Episode) -> Decisions:
        decided = (
            state.seen,
            None,
            state.chosen,
            state.log_prob,
            state.decided[None],
            take_seats(episode.reward, self.seats),
        )
        return repeat(Decisions(jnp.bool(1), *decided), 1, 1)

    def alone(self, weights: Any) -> Agent:
        """Its answer to two uniform policies."""
        return self.game.agent(self.policy(weights, None, self._blank, None)[0].mean()[0], self.seats[0])

    @property
    def _blank(self) -> Observation:
        return Observation(vector=jnp.zeros((1, 2 * self.game.size), jnp.float32))

"""Seats an agent in a game with mechanisms that it was not trained with."""

import itertools
import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent, Move, Policy, SamplingNoise, Turn, seated
from jaxmarl_social.agents.scripted import Script
from jaxmarl_social.core.arrays import select
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete, Space
from jaxmarl_social.envs.wrappers.mechanism import mechanisms_of, without_mechanisms

if TYPE_CHECKING:
    from jaxmarl_social.agents.distributions import Distribution


class Bystander(Policy):
    """Plays as `policy` does without some mechanisms. It sees nothing of them, and takes their neutral action.

    Attributes:
        action_space: that of the game with the mechanisms.
        trained_space: the actions of `policy`.
        parts: the parts of an action that `policy` chooses.
        hidden: the entries of the observation that it does not see, each as a field's position, a start and a stop.
        pause_columns: the entries of `obs.vector` that announce a pause, during which its memory stands still.
    """

    policy: Policy = static()
    action_space: Space = static()
    trained_space: Space = static()
    parts: tuple[int, ...] = static()
    hidden: tuple[tuple[int, ...], ...] = static()
    pause_columns: tuple[int, ...] = static()

    def initial_memory(self, params: Any, key: Array, seats: int) -> Any:
        return self.policy.initial_memory(params, key, seats)

    def next_episode(self, memory: Any, fresh: Any) -> Any:
        return self.policy.next_episode(memory, fresh)

    def __call__(self, params: Any, memory: Any, obs: Observation, mask: Array | None) -> tuple["Distribution", Any]:
        from jaxmarl_social.agents.distributions import WithNeutralParts

        dist, following = self.policy(params, memory, self.trained_view(obs), self._trained_mask(mask))
        return WithNeutralParts(dist, self), self._unless_paused(obs, memory, following)

    def play(self, params: Any, memory: Any, obs: Observation, mask: Array | None, noise: SamplingNoise) -> Turn:
        seen = self.trained_view(obs), self._trained_mask(mask)
        move, following, features = self.policy.play(params, memory, *seen, SamplingNoise(noise.keys))
        move = Move(self.whole_action(move.action), move.log_prob, None)
        return Turn(move, self._unless_paused(obs, memory, following), features)

    def payments(self, params: Any, memory: Any, obs: Observation, others_actions: Array) -> Array:
        paid = self.policy.payments(params, memory, self.trained_view(obs), self.trained_action(others_actions))
        return self._unless_paused(obs, jnp.zeros_like(paid), paid)

    @property
    def pays(self) -> bool:
        return self.policy.pays

    def as_greedy(self) -> Self:
        return self.replace(policy=self.policy.as_greedy())

    def attention(self, params: Any, memory: Any, obs: Observation) -> Array | None:
        return self.policy.attention(params, memory, self.trained_view(obs))

    def trained_view(self, obs: Observation) -> Observation:
        """`obs` as `policy` knows it."""
        fields = list(obs)
        for field, start, stop in sorted(self.hidden, reverse=True):
            rest = jnp.concatenate([fields[field][..., :start], fields[field][..., stop:]], -1)
            fields[field] = rest if rest.shape[-1] else None
        return Observation(*fields)

    def trained_action(self, action: Array) -> Array:
        """The parts of actions `[..., parts]` that `policy` knows."""
        return action[..., np.array(self.parts)].reshape(*action.shape[:-1], *self.trained_space.shape)

    def whole_action(self, action: Array) -> Array:
        """The inverse of `trained_action`, with 0 in the other parts."""
        action = action if self.trained_space.shape else action[..., None]
        whole = jnp.zeros((*action.shape[:-1], *self.action_space.shape), action.dtype)
        return whole.at[..., np.array(self.parts)].set(action)

    def _trained_mask(self, mask: Array | None) -> Array | None:
        space = self.trained_space
        if mask is None or not isinstance(space, Discrete):
            return None
        return mask[..., np.array(self.parts), : space.choices].reshape(*mask.shape[:-2], *space.shape, space.choices)

    def _unless_paused(self, obs: Observation, memory: Any, following: Any) -> Any:
        if not self.pause_columns:
            return following
        return select((obs.vector[..., 0, np.array(self.pause_columns)] > 0).any(-1), memory, following)

    def _remembers(self, params: Any) -> bool:
        return self.policy._remembers(params)

    def _describe(self, params: Any) -> str:
        return self.policy._describe(params)


def as_bystander(agent: Agent, env: Env, unknown: Collection[int]) -> Agent:
    """`agent` in `env`, if it was trained without the mechanisms at the positions `unknown` of `mechanisms_of(env)`."""
    if not unknown:
        return agent
    parts, hidden, pause_columns = list(range(math.prod(env.action_space.shape))), [], []
    for mechanism in (mechanisms_of(env)[position] for position in unknown):
        added = range(math.prod(mechanism.env.action_space.shape), math.prod(mechanism.action_space.shape))
        parts = [part for part in parts if part not in added]
        widths = zip(_widths(mechanism.env), _widths(mechanism), strict=True)
        hidden += [(field, start, stop) for field, (start, stop) in enumerate(widths) if start < stop]
        if mechanism.most_pauses:
            pause_columns.append(mechanism.first_column)
    trained_space = without_mechanisms(env, unknown).action_space
    if len(parts) != math.prod(trained_space.shape):
        raise ConfigError(
            "a wrapper outside the mechanism rearranges its actions, so an agent that was trained without the "
            "mechanism cannot play. Make the mechanism the last wrapper."
        )
    layout: dict[str, Any] = {"parts": parts, "hidden": hidden, "pause_columns": pause_columns}
    layout |= {"action_space": env.action_space, "trained_space": trained_space}
    players = [part.replace(policy=Bystander(policy=part.policy, **layout)) for part in agent._parts()]
    return seated(players, agent.seats)


def fitted(agent: Agent, env: Env) -> Agent:
    """`agent` as a bystander of the fewest mechanisms of `env` without which it can play.

    An agent does not record its game, so only its shapes tell. Of two mechanisms with the same shapes, it is taken to
    know the inner one. An agent that fits in no way is returned as it is.
    """
    positions = range(len(mechanisms_of(env)))[::-1]
    if not positions or all(_declared_space(part) == env.action_space for part in agent._parts()):
        return agent
    for count in range(len(positions) + 1):
        for unknown in itertools.combinations(positions, count):
            if all(_can_play(part, without_mechanisms(env, unknown)) for part in agent._parts()):
                return as_bystander(agent, env, unknown)
    return agent


def _widths(env: Env) -> list[int]:
    return [0 if field is None else field.shape[-1] for field in env.observation_space]


def _declared_space(agent: Agent) -> Space | None:
    if isinstance(agent.params, Script):
        return agent.params.env.action_space
    return getattr(agent.policy, "action_space", None)


def _can_play(agent: Agent, env: Env) -> bool:
    if _declared_space(agent) not in (None, env.action_space):
        return False

    def first_move(env: Env, agent: Agent) -> tuple[Array, Array]:
        key = jax.random.key(0)
        dist = agent(agent.initial_memory(key), env.reset(key)[1])[0]
        action = dist.sample(seed=key)
        return action, dist.log_prob(action)

    try:
        action, log_prob = jax.eval_shape(first_move, env, agent)
    except Exception:  # A network that does not fit fails with many types.
        return False
    return (action.shape[1:], log_prob.shape) == (env.action_space.shape, (len(agent.seats),))

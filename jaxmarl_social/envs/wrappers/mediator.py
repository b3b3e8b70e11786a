"""Commitment to a mediator, as in Ivanov, Zisman and Chernyshev 2023 (arXiv 2306.08419)."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import select
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import derived, leaf, static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.observation import Observation, about_others, appended, columns, other_seats
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.envs.wrappers.mechanism import GameStep, Mechanism, Settlement, mechanisms_of
from jaxmarl_social.envs.zero_sum import check_not_zero_sum


class Coalition(NamedTuple):
    """Of the last step."""

    committed: Array  # [seats], 0 or 1
    moves: Array  # [seats, parts], what was played for those that committed, scaled to at most about 1


class Mediator(Mechanism):
    """With its move, each seat may commit (1). A mediator sees who has committed, and moves for each of them.

    The mediator is a network that learns beside the players, by the policy gradient of the committed seats' summed
    return. It is saved with their agents, though `init_from` begins a new one. In a match, the first agent that brings
    a mediator lends it to all seats, and if none does, every seat plays its own move. A seat sees whether it committed
    in the last step, the share of the others that did, and the move that was made for it. The metric `commitment` is
    the share of actions that commit.

    Attributes:
        constrained: Whether the mediator must leave a seat that stays out worse off than if it had joined. The
            constraint concerns coalitions of at least two seats, so it needs a game of at least three.
        margin: The reward by which a seat that stays out must be worse off.
        multiplier_step: The step size of the logarithm of the constraint's Lagrange multiplier.
        step_size: Adam's step size for the mediator's policy and critic, which take one step in each update.
        entropy_bonus: The weight of the entropy of the mediator's policy, in units of reward.
        discount: The discount factor of the mediator's returns.
    """

    symmetric = True
    added_space = Discrete(choices=2)

    constrained: bool = static(True)
    margin: float = leaf(0.1, at_least=0)
    multiplier_step: float = leaf(0.1, at_least=0)
    step_size: float = leaf(0.01, at_least=0, tune=True)
    entropy_bonus: float = leaf(0.05, at_least=0)
    discount: float = leaf(0.9, at_least=0, below=1)
    agent: Any = derived(static=False)  # the trained mediator, which `bound` supplies

    def validate(self) -> None:
        check_not_zero_sum(self.game)
        if self.plain_game.num_agents != self.num_agents or mediator_of(self.env):
            raise ConfigError("cannot wrap another mediator, or a wrapper that changes a mechanism's seats.")

    @property
    def ineffective_options(self) -> dict[str, str]:
        if self.num_agents == 2:
            return dict.fromkeys(("constrained", "margin", "multiplier_step"), "the constraint needs 3 seats or more")
        return {} if self.constrained else dict.fromkeys(("margin", "multiplier_step"), "constrained is false")

    def initial_memory(self, key: Array) -> Coalition:
        return Coalition(
            jnp.zeros(self.num_agents, jnp.float32), jnp.zeros((self.num_agents, self._parts), jnp.float32)
        )

    def observe(self, memory: Coalition) -> Observation:
        return Observation(vector=columns(memory.committed, about_others(memory.committed).mean(1), memory.moves))

    def play(self, key: Array, memory: Coalition, before: TimeStep, moves: Array, choices: Array) -> Array:
        if self.agent is None:
            return moves
        view = self.mediators_view(before.obs, choices.astype(jnp.float32))
        advice = self.agent.policy(self.agent.params, None, view, self.mediators_mask(before))[0].sample(seed=key)
        by_part = moves.reshape(self.num_agents, -1)  # The parts of other mechanisms stay the seat's own.
        advised = by_part.at[:, : self._parts].set(advice.reshape(self.num_agents, -1).astype(moves.dtype))
        return select(choices == 1, advised.reshape(moves.shape), moves)

    def settle(self, key: Array, memory: Coalition, step: GameStep) -> Settlement:
        committed = step.choices.astype(jnp.float32)
        moves = step.moves.reshape(self.num_agents, -1)[:, : self._parts] / self._scale * committed[:, None]
        metrics = {"commitment": rate(committed.sum(), step.before.active.sum())}
        return Settlement(memory=Coalition(committed, moves), metrics=metrics)

    def mediators_view(self, obs: Observation, committed: Array, as_member: bool = False) -> Observation:
        """For each seat, its view of the plain game, whether it has committed, and how many others have.

        `committed` is `[..., seats]`. With `as_member`, each seat is shown as if it had joined the others.
        """
        seats = self.num_agents
        others = committed[..., other_seats(seats)]
        features = [
            jnp.maximum(committed, float(as_member))[..., None],
            jax.nn.one_hot(others.sum(-1).astype(int), seats),
        ]
        if not self.plain_game.symmetric:  # A tournament may add other mechanisms, which must not change its view.
            features += [others, jnp.broadcast_to(np.eye(seats), (*committed.shape, seats))]
        seen = mechanisms_of(self)[0].game_view(obs)._replace(links=None)
        return appended(seen, Observation(vector=jnp.concatenate(features, -1, dtype=jnp.float32)))

    def mediators_mask(self, timestep: TimeStep) -> Array | None:
        """The plain game's mask, from a timestep of this game or of the one that it wraps."""
        space, mask = self.plain_game.action_space, timestep.action_mask
        if mask is None or not isinstance(space, Discrete):
            return None
        rows = timestep.reward.shape
        return mask.reshape(*rows, -1, mask.shape[-1])[..., : self._parts, : space.choices].reshape(
            *rows, *space.shape, space.choices
        )

    def last_step(self, obs: Observation) -> tuple[Array, Array]:
        """Who committed in the step that led to `obs`, `[..., seats]`, and the moves that were made for them."""
        space, seen = self.plain_game.action_space, obs.vector[..., self.first_column :]
        moves = (seen[..., 2 : 2 + self._parts] * self._scale).reshape(*seen.shape[:-1], *space.shape)
        return seen[..., 0], jnp.round(moves).astype(jnp.int32) if isinstance(space, Discrete) else moves

    @property
    def _parts(self) -> int:
        return math.prod(self.plain_game.action_space.shape)

    @property
    def _scale(self) -> float:
        space: Any = self.plain_game.action_space
        return float(space.choices if isinstance(space, Discrete) else np.abs(np.hstack(space.bounds())).max())


def mediator_of(env: Env) -> Mediator | None:
    return next((mechanism for mechanism in mechanisms_of(env) if isinstance(mechanism, Mediator)), None)


def bound(env: Env, agent: Any) -> Env:
    """`env`, whose mediator moves as `agent` does."""
    assert isinstance(env, Wrapper)
    return env.bound_to(agent=agent) if isinstance(env, Mediator) else env.bound_to(env=bound(env.env, agent))

"""How a game's mediator learns from the players' rollouts (Ivanov, Zisman and Chernyshev 2023, arXiv 2306.08419).

Its policy ascends `(sum of the members' advantages - multiplier * the outsiders' mean advantage) log pi`. The
multiplier grows while a seat that stays out earns more than the critic expects for it as a member.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxmarl_social.agents.mediator import NETWORK, mediators_policy
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import mean_where
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.wrappers.mediator import Mediator, mediator_of
from jaxmarl_social.learners.advantages import backward_sums
from jaxmarl_social.learners.parts.rollout import Steps

TRACE_DECAY = 0.9
LOG_MULTIPLIER_BOUND = 4.0


class MediatorState(NamedTuple):
    actor: Any
    critic: Any
    optimiser: Any
    log_multiplier: Array


def init_mediator(env: Env, key: Array) -> MediatorState | None:
    """None if the game has no mediator."""
    if (mediator := mediator_of(env)) is None:
        return None
    if mediator.num_agents != env.num_agents:
        raise ConfigError(
            "the mediator learns from every seat, so it must come after a wrapper that changes the seats."
        )
    view = jax.eval_shape(mediator.mediators_view, mediator._shapes[1].obs, jnp.zeros(env.num_agents))
    space = jax.tree.map(lambda field: jax.ShapeDtypeStruct(field.shape[1:], field.dtype), view)
    actor_key, critic_key = random.split(jax.random.fold_in(key, 1))
    weights = mediators_policy(mediator).init(actor_key, space), NETWORK.init(critic_key, space, 1, 0.01)
    return MediatorState(*weights, optax.scale_by_adam().init(weights), jnp.float32(0))


def update_mediator(env: Env, state: MediatorState, steps: Steps) -> tuple[MediatorState, Metrics]:
    mediator = mediator_of(env)
    assert mediator is not None
    committed, moves = mediator.last_step(steps.after.obs)
    committed = committed * jnp.broadcast_to(steps.after.game_steps, steps.t.shape)[..., None]
    members, view = committed > 0, mediator.mediators_view(steps.before.obs, committed)
    policy, mask = mediators_policy(mediator), mediator.mediators_mask(steps.before)
    outsiders = ~members & (members.sum(-1, keepdims=True) > 1) & steps.before.active & mediator.constrained

    def loss(weights: tuple[Any, Any]) -> tuple[Array, Array]:
        actor, critic = weights
        values = _values(mediator, critic, view, steps)
        returns = jax.lax.stop_gradient(_returns(mediator, steps.after.reward, values))
        advantages = returns - jax.lax.stop_gradient(values)
        for_members = (advantages * members).sum(-1)
        objective = for_members - jnp.exp(state.log_multiplier) * mean_where(advantages, outsiders, (-1,))
        dist = policy.replay(actor, None, view, mask, steps.first)
        gain = mean_where(
            objective[..., None] * dist.log_prob(moves) + mediator.entropy_bonus * dist.entropy(), members
        )
        return ((values - returns) ** 2).mean() - gain, returns

    weights = state.actor, state.critic
    gradients, returns = jax.grad(loss, has_aux=True)(weights)
    direction, optimiser = optax.scale_by_adam().update(gradients, state.optimiser)
    actor, critic = jax.tree.map(lambda weight, step: weight - mediator.step_size * step, weights, direction)
    state = state._replace(actor=policy.bounded(actor), critic=critic, optimiser=optimiser)
    if not mediator.constrained or mediator.num_agents < 3:
        return state, {}
    as_members = _values(mediator, weights[1], mediator.mediators_view(steps.before.obs, committed, True), steps)
    gaps = returns - as_members
    log_multiplier = state.log_multiplier + mediator.multiplier_step * mean_where(gaps + mediator.margin, outsiders)
    state = state._replace(log_multiplier=jnp.clip(log_multiplier, -LOG_MULTIPLIER_BOUND, LOG_MULTIPLIER_BOUND))
    free_riding = rate((gaps * outsiders).sum(), outsiders.sum())
    return state, {"mediator/multiplier": rate(jnp.exp(state.log_multiplier)), "mediator/gap": free_riding}


def _values(mediator: Mediator, critic: Any, view: Observation, steps: Steps) -> Array:
    """`[time, games, seats]`. The network gives a reward per step, so that its scale does not follow the discount."""
    return NETWORK.unroll(critic, None, view, steps.first)[0][..., 0] / (1 - mediator.discount)


def _returns(mediator: Mediator, rewards: Array, values: Array) -> Array:
    """Lambda-returns that run on into the next episode, since only a step that was played has a coalition to value."""
    next_values = jnp.concatenate([values[1:], values[-1:]])
    immediate = rewards + mediator.discount * (1 - TRACE_DECAY) * next_values
    return backward_sums(immediate, jnp.full_like(rewards, mediator.discount * TRACE_DECAY), values[-1])

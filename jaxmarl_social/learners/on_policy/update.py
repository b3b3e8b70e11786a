"""Fitting one policy and its critic to a rollout."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import joined_axes, look_up, mean_where, repeat, take
from jaxmarl_social.core.metrics import Metrics, joined, pooled
from jaxmarl_social.core.xla.fusion import barrier
from jaxmarl_social.core.xla.games_axis import (
    joined_steps,
    place_of,
    replicated,
    sharing_devices,
    split_games,
    summed_shares,
)
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.learners.on_policy.critic import Critic, Inputs
from jaxmarl_social.learners.on_policy.loss_terms import EntropyBonus, LossTerm, Minibatch, Overshoot
from jaxmarl_social.learners.parts.hooks import results_of
from jaxmarl_social.learners.parts.optimiser import Optimizer, clipped


class ActorCritic(NamedTuple):
    """Parameters, or anything that comes once for each network."""

    actor: Any  # the policy's, with any loss terms' under "terms"; None for the seats that others hold
    critic: Any

    def optimiser_states(self, optimizer: Optimizer) -> "ActorCritic":
        """A fresh one for each network that is there."""
        return ActorCritic(*(None if params is None else optimizer.init(params) for params in self))


class FitOptions(struct.PyTreeNode):
    """What `fit` needs to know. The fields mean the same as the options of `OnPolicy`."""

    policy: NetworkPolicy = struct.field(pytree_node=False)
    epochs: int = struct.field(pytree_node=False)
    minibatches: int = struct.field(pytree_node=False)
    critic: Critic
    loss_terms: tuple[LossTerm, ...]
    optimizer: Optimizer
    lr: float
    critic_lr: float
    entropy: float
    overshoot: float
    clip: float | None
    max_grad_norm: float | None


class Samples(NamedTuple):
    """The seats of one set of weights in a rollout, `[time, games, seats, ...]`."""

    first: Array  # [time, games]
    obs: Observation
    critic_inputs: Inputs
    baseline_inputs: Observation | None
    rows: Minibatch


def fit(
    options: FitOptions,
    weights: ActorCritic,
    optimisers: ActorCritic,
    samples: Samples,
    memory: ActorCritic,
    key: Array,
) -> tuple[ActorCritic, ActorCritic, Metrics]:
    """`epochs` passes over a rollout, in `minibatches` parts that each hold every seat of their games.

    `memory` holds each network's memory before the first step, `[games, seats, ...]`.
    """
    shape, memoryless = samples.first.shape, not jax.tree.leaves(memory)
    samples = joined_steps(samples) if memoryless else samples
    if options.minibatches > 1:  # Each has games from every device.
        samples, memory = replicated((samples, memory))
    samples = repeat(samples, 1) if memoryless else samples  # Every step is then a sequence of its own.

    def gradient_step(
        carry: tuple[ActorCritic, ActorCritic], minibatch: Any
    ) -> tuple[tuple[ActorCritic, ActorCritic], Metrics]:
        batch, (games, all_rows) = (samples, memory), minibatch
        if games is not None:
            games = split_games(games)
            batch = barrier((jax.tree.map(jax.vmap(lambda x: look_up(x, games)), samples), take(memory, games)))
        grads, metrics = _gradients(carry[0], options, split_games(batch[0], 1), split_games(batch[1]), all_rows)
        weights, optimisers = _stepped(options, *carry, grads)
        return (weights, optimisers), joined(metrics, options.optimizer.metrics(optimisers.actor or optimisers.critic))

    count, order = options.epochs * options.minibatches, None
    if options.minibatches > 1:
        shuffle = jax.vmap(lambda key: random.permutation(key, samples.first.shape[1]))
        order = shuffle(random.split(key, options.epochs)).reshape(count, -1)
        order = place_of(order, *shape) if memoryless else order
    by_game = _row_counts(samples)
    rows = replicated(repeat(by_game.sum(0), count) if order is None else look_up(by_game, order).sum(1))
    (weights, optimisers), metrics = jax.lax.scan(gradient_step, (weights, optimisers), (order, rows))
    return _with_updated_statistics(options, weights, samples, memory), optimisers, pooled(metrics)


def loss(
    weights: ActorCritic, options: FitOptions, samples: Samples, memory: ActorCritic, fractions: Any = (1.0, 1.0)
) -> tuple[Array, Metrics]:
    """One sum gives each network its own gradient, and a shared body both.

    If `samples` are a part of a minibatch, `fractions` are their part of its `counted` and of its `current` rows.
    """
    of_counted, of_current = fractions
    policy, critic = options.policy, options.critic
    passed = shifts = None
    if weights.actor is not None:
        passed = policy.network.run(weights.actor["network"], memory.actor, samples.obs, samples.first)
    values = critic.unroll(weights.critic, memory.critic, samples.critic_inputs, samples.first, passed)[0]
    if samples.baseline_inputs is not None:
        shifts = critic.baseline_shift(weights.critic, samples.baseline_inputs)
    # From here on each seat's step stands alone, and one long axis fills a CPU's vector lanes.
    batch = barrier(joined_axes(samples.rows, 3))
    value_loss = mean_where(_value_losses(critic, *joined_axes((values, shifts), 3), batch), batch.current)
    if passed is None:
        return of_current * value_loss, {}
    obs, features, outputs = joined_axes((samples.obs, passed.features, passed.outputs), 3)
    dist = policy.distribution(weights.actor, outputs, batch.action_mask)
    batch = batch._replace(obs=obs, policy=policy, params=weights.actor, features=features, dist=dist)
    log_ratio = jnp.where(batch.counted, dist.log_prob(batch.action) - batch.log_prob, 0.0)
    policy_loss = -batch.mean(surrogate(log_ratio, batch.advantage, options.clip))
    metrics = {"policy_loss": policy_loss, "value_loss": value_loss, "kl": batch.mean(jnp.expm1(log_ratio) - log_ratio)}
    terms = (*options.loss_terms, EntropyBonus(weight=options.entropy), Overshoot(weight=options.overshoot))
    with_params = zip(terms, (*weights.actor.get("terms", ()), None, None), strict=True)
    added, logged = zip(
        *(results_of(term, term(batch, params), ["loss"], ()) for term, params in with_params), strict=True
    )
    total = of_counted * (policy_loss + sum(added)) + of_current * critic.weight * value_loss
    return total, joined(metrics, *logged)


def surrogate(log_ratio: Array, advantage: Array, clip: Any) -> Array:
    """PPO's clipped objective (Schulman et al. 2017), or with no `clip` one whose gradient is the policy gradient."""
    if clip is None:
        return advantage * (1 + log_ratio)
    ratio = jnp.exp(log_ratio)
    return jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - clip, 1 + clip) * advantage)


def _gradients(
    weights: ActorCritic, options: FitOptions, samples: Samples, memory: ActorCritic, all_rows: Array
) -> tuple[ActorCritic, Any]:
    """Those of `loss` with its metrics, on every device that shares the run. `all_rows` sums the `_row_counts`."""
    gradients = jax.grad(loss, has_aux=True)
    if sharing_devices() == 1 or options.loss_terms:  # A user's term may take statistics of the whole minibatch.
        return replicated(gradients(weights, options, samples, memory))

    def of_share(shared: Any, samples: Samples, memory: ActorCritic) -> tuple[ActorCritic, dict[str, Array]]:
        weights, options, all_rows = shared
        of_counted, of_current = fractions = _row_counts(samples).sum(0) / jnp.maximum(all_rows, 1)
        grads, means = gradients(weights, options, samples, take(memory, 0), fractions)
        return grads, {
            name: x.total * (of_current if name == "value_loss" else of_counted) for name, x in means.items()
        }

    # A time axis puts the memory's games on the same axis as the samples'.
    return summed_shares(of_share, (weights, options, all_rows), samples, repeat(memory, 1), axis=1)


def _with_updated_statistics(
    options: FitOptions, weights: ActorCritic, samples: Samples, memory: ActorCritic
) -> ActorCritic:
    critic = options.critic.updated_statistics(weights.critic, samples.critic_inputs, memory.critic, samples.first)
    if weights.actor is None:
        return ActorCritic(None, critic)
    return ActorCritic(
        options.policy.updated_statistics(weights.actor, samples.obs, memory.actor, samples.first), critic
    )


def _row_counts(samples: Samples) -> Array:
    """`[games, 2]`: how many of each game's rows are `counted`, and how many `current`."""
    return jnp.stack([x.sum((0, 2), dtype=jnp.float32) for x in (samples.rows.counted, samples.rows.current)], -1)


def _value_losses(critic: Critic, outputs: Array, shifts: Array | None, batch: Minibatch) -> Array:
    prediction = critic.prediction(outputs, batch.action)
    losses = critic.loss(prediction, batch.target, batch.value)
    return losses if shifts is None else losses + critic.loss(shifts, jax.lax.stop_gradient(batch.target - prediction))


def _stepped(
    options: FitOptions, weights: ActorCritic, states: ActorCritic, grads: ActorCritic
) -> tuple[ActorCritic, ActorCritic]:
    norm = options.max_grad_norm
    if options.critic.shared:  # They are one network, with one norm.
        grads, norm = clipped(grads, norm), None
    critic, critic_state = options.optimizer.step(weights.critic, grads.critic, states.critic, options.critic_lr, norm)
    if weights.actor is None:
        return ActorCritic(None, critic), ActorCritic(None, critic_state)
    actor, actor_state = options.optimizer.step(weights.actor, grads.actor, states.actor, options.lr, norm)
    return ActorCritic(options.policy.bounded(actor), critic), ActorCritic(actor_state, critic_state)

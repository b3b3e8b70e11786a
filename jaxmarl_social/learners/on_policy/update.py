"""Fitting one policy and its critic to a rollout."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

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
from jaxmarl_social.learners.on_policy.loss_terms import EntropyBonus, Minibatch, Overshoot
from jaxmarl_social.learners.on_policy.options import OnPolicyOptions
from jaxmarl_social.learners.parts.hooks import results_of
from jaxmarl_social.learners.parts.optimiser import clipped


class Weights(NamedTuple):
    """Parameters, or anything that comes once for each network."""

    actor: Any  # the policy's, with any loss terms' under "terms"; None for the seats that others hold
    critic: Any


class Samples(NamedTuple):
    """The seats of one set of weights in a rollout, `[time, games, seats, ...]`."""

    first: Array  # [time, games]
    obs: Observation
    critic_inputs: Inputs
    baseline_inputs: Observation | None
    rows: Minibatch


def fit(
    options: OnPolicyOptions, weights: Weights, optimisers: Weights, samples: Samples, memory: Weights, key: Array
) -> tuple[Weights, Weights, Metrics]:
    """`epochs` passes over a rollout, in `minibatches` parts that each hold every seat of their games.

    `memory` holds each network's memory before the first step, `[games, seats, ...]`.
    """
    shape, memoryless = samples.first.shape, not jax.tree.leaves(memory)
    samples = joined_steps(samples) if memoryless else samples
    if options.minibatches > 1:  # Each has games from every device.
        samples, memory = replicated((samples, memory))
    samples = repeat(samples, 1) if memoryless else samples  # Every step is then a sequence of its own.

    def gradient_step(carry: tuple[Weights, Weights], minibatch: Any) -> tuple[tuple[Weights, Weights], Metrics]:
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
    return weights, optimisers, pooled(metrics)


def loss(
    weights: Weights, options: OnPolicyOptions, samples: Samples, memory: Weights, fractions: Any = (1.0, 1.0)
) -> tuple[Array, Metrics]:
    """One sum gives each network its own gradient, and a shared body both.

    If `samples` are a part of a minibatch, `fractions` are their part of its `counted` and of its `current` rows.
    """
    of_counted, of_current = fractions
    policy, critic = options.policy, options.critic
    passed = weights.actor and policy.network.run(weights.actor["network"], memory.actor, samples.obs, samples.first)
    values = critic.unroll(weights.critic, memory.critic, samples.critic_inputs, samples.first, passed)[0]
    shifts = samples.baseline_inputs and critic.baseline_shift(weights.critic, samples.baseline_inputs)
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
    own = zip(terms, (*weights.actor.get("terms", ()), None, None), strict=True)
    added, logged = zip(*(results_of(term, term(batch, params), ["loss"], ()) for term, params in own), strict=True)
    total = of_counted * (policy_loss + sum(added)) + of_current * critic.weight * value_loss
    return total, joined(metrics, *logged)


def surrogate(log_ratio: Array, advantage: Array, clip: Any) -> Array:
    """PPO's clipped objective (Schulman et al. 2017), or with no `clip` one whose gradient is the policy gradient."""
    if clip is None:
        return advantage * (1 + log_ratio)
    ratio = jnp.exp(log_ratio)
    return jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - clip, 1 + clip) * advantage)


def _gradients(
    weights: Weights, options: OnPolicyOptions, samples: Samples, memory: Weights, all_rows: Array
) -> tuple[Weights, Any]:
    """Those of `loss` with its metrics, on every device that shares the run. `all_rows` sums the `_row_counts`."""
    gradients = jax.grad(loss, has_aux=True)
    if sharing_devices() == 1 or options.loss_terms:  # A user's term may take statistics of the whole minibatch.
        return replicated(gradients(weights, options, samples, memory))

    def of_share(shared: Any, samples: Samples, memory: Weights) -> tuple[Weights, dict[str, Array]]:
        weights, options, all_rows = shared
        of_counted, of_current = fractions = _row_counts(samples).sum(0) / jnp.maximum(all_rows, 1)
        grads, means = gradients(weights, options, samples, take(memory, 0), fractions)
        return grads, {
            name: x.total * (of_current if name == "value_loss" else of_counted) for name, x in means.items()
        }

    # A time axis puts the memory's games on the same axis as the samples'.
    return summed_shares(of_share, (weights, options, all_rows), samples, repeat(memory, 1), axis=1)


def _row_counts(samples: Samples) -> Array:
    """`[games, 2]`: how many of each game's rows are `counted`, and how many `current`."""
    return jnp.stack([x.sum((0, 2), dtype=jnp.float32) for x in (samples.rows.counted, samples.rows.current)], -1)


def _value_losses(critic: Critic, outputs: Array, shifts: Array | None, batch: Minibatch) -> Array:
    prediction = critic.prediction(outputs, batch.action)
    losses = critic.loss(prediction, batch.target, batch.value)
    return losses if shifts is None else losses + critic.loss(shifts, jax.lax.stop_gradient(batch.target - prediction))


def _stepped(options: OnPolicyOptions, weights: Weights, states: Weights, grads: Weights) -> tuple[Weights, Weights]:
    norm = options.max_grad_norm
    if options.critic.shared:  # They are one network, with one norm.
        grads, norm = clipped(grads, norm), None
    critic, critic_state = options.optimizer.step(weights.critic, grads.critic, states.critic, options.critic_lr, norm)
    if weights.actor is None:
        return Weights(None, critic), Weights(None, critic_state)
    actor, actor_state = options.optimizer.step(weights.actor, grads.actor, states.actor, options.lr, norm)
    return Weights(options.policy.bounded(actor), critic), Weights(actor_state, critic_state)

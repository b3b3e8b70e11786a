"""What changes a shaper's weights between trials."""

from typing import Any, ClassVar, NamedTuple, cast

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree
from jax.scipy.stats import rankdata

from jaxmarl_social.agents.layer_state import with_layer_state_of
from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import joined_axes, repeat, split_axis
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, pooled, rate
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.core.xla.lanes import in_lanes
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.learners.advantages import backward_sums
from jaxmarl_social.learners.meta.shapers import Decisions, Shaper
from jaxmarl_social.learners.meta.trial import Episode, Trial
from jaxmarl_social.learners.on_policy.critic import Critic, Inputs
from jaxmarl_social.learners.on_policy.loss_terms import Minibatch
from jaxmarl_social.learners.on_policy.update import ActorCritic, FitOptions, Samples, fit
from jaxmarl_social.learners.parts.optimiser import ADAM, Optimizer


class Task(NamedTuple):
    """A shaper in its seat of a trial."""

    trial: Trial
    seat: int
    episodes: int

    @property
    def shaper(self) -> Shaper:
        return cast(Shaper, self.trial.learners[self.seat])

    def play(self, weights: Any, key: Array, **record: Any) -> tuple[Array, Array, Any]:
        return self.trial.play(key, {self.seat: weights}, self.episodes, **record)


class OuterOptimizer(Component):
    """Trains a shaper on whole trials. Its weights are the shaper's, and perhaps a critic's.

    Attributes:
        co_learners: The number of fresh co-learners that the shaper meets in one update, each in a trial of its own.
        optimizer: The optimiser of the shaper's weights.
        replays: Whether it keeps every step of its trials, so that its memory grows with their length.
    """

    registry = Registry("outer optimiser", {"es": "learners.meta.outer:ES", "ppo": "learners.meta.outer:OuterPPO"})
    replays: ClassVar[bool] = False

    co_learners: int = static(at_least=1, at_most=10**6)
    optimizer: Parsed[Optimizer] = leaf(ADAM)

    @property
    def trials(self) -> int:
        return self.co_learners

    def init(self, key: Array, shaper: Shaper) -> ActorCritic:
        return ActorCritic(shaper.init(key).weights, None)

    def step(
        self, task: Task, weights: ActorCritic, optimisers: ActorCritic, key: Array
    ) -> tuple[ActorCritic, ActorCritic, Metrics]:
        raise NotImplementedError


class ES(OuterOptimizer):
    """Evolution strategies (Salimans et al. 2017), with mirrored noise and centred ranks.

    All candidates meet the same co-learners, with the same random numbers. Their mean is the shaper that is saved and
    evaluated.

    Attributes:
        candidates: The number of perturbed copies of the shaper in one update. It must be even, as they come in
            mirrored pairs.
        sigma: The standard deviation of the noise that is added to the weights.
        lr: The step size of the mean weights.
    """

    candidates: int = static(64, at_least=2, at_most=10**6)
    co_learners: int = static(2, at_least=1, at_most=10**6)
    sigma: float = leaf(0.2, above=0, tune=True)
    lr: float = leaf(0.1, at_least=0, tune=True)

    def validate(self) -> None:
        if self.candidates % 2:
            raise ConfigError(f"must be even, as they come in mirrored pairs; got {self.candidates}.", "candidates")

    @property
    def trials(self) -> int:
        return self.candidates * self.co_learners

    def step(
        self, task: Task, weights: ActorCritic, optimisers: ActorCritic, key: Array
    ) -> tuple[ActorCritic, ActorCritic, Metrics]:
        (mean, unravel), (noise_key, trial_key) = ravel_pytree(weights.actor), random.split(key)
        noise = random.normal(noise_key, (self.candidates // 2, len(mean)))
        noise, keys = jnp.concatenate([noise, -noise]), random.split(trial_key, self.co_learners)
        candidate = jax.vmap(lambda flat: with_layer_state_of(weights.actor, unravel(flat)))
        candidates = repeat(candidate(mean[None] + self.sigma * noise), self.co_learners)
        played = in_lanes(task.play, joined_axes(candidates), jnp.repeat(keys, self.candidates, axis=0))
        rewards, raw_rewards, _ = split_axis(played, (self.co_learners, self.candidates))
        ranks = (rankdata(rewards[..., task.seat].mean(0)) - 1) / (self.candidates - 1) - 0.5
        ascent = (ranks.astype(noise.dtype)[:, None] * noise).mean(0) / self.sigma
        actor, optimiser = self.optimizer.step(weights.actor, unravel(-ascent), optimisers.actor, self.lr)
        return ActorCritic(actor, None), ActorCritic(optimiser, None), pooled({"reward": rate(raw_rewards)}, axes=2)


class OuterPPO(OuterOptimizer):
    """PPO on whole trials, with the returns of COALA-PG (Meulemans et al. 2025).

    The baseline is each step's mean over the trials, and then a linear critic.

    Attributes:
        batch_aware: Whether the rest of an action's own episode is divided by the number of games in a trial, as in
            COALA-PG. Without this, the estimator is that of M-FOS.
        gamma: The discount for each later episode of a trial.
        lr: The step size of the shaper and its critic.
        entropy: The weight of the entropy bonus.
        clip: PPO's range for the probability ratio. None gives the plain policy gradient.
        epochs: The number of gradient steps on the trials of one update.
        value_weight: The weight of the value loss beside the policy's loss.
        max_grad_norm: The global norm to which the gradient is clipped. None does not clip.
    """

    replays = True

    co_learners: int = static(32, at_least=2, at_most=10**6)
    batch_aware: bool = static(True)
    gamma: float = leaf(1.0, at_least=0, at_most=1)
    lr: float = leaf(0.02, at_least=0, tune=True)
    entropy: float = leaf(0.0, at_least=0)
    clip: float | None = leaf(0.2, above=0)
    epochs: int = static(1, at_least=1, at_most=10**4)
    value_weight: float = leaf(0.1, above=0)
    max_grad_norm: float | None = leaf(10.0, above=0)

    def init(self, key: Array, shaper: Shaper) -> ActorCritic:
        actor_key, critic_key = random.split(key)
        features = Observation(vector=jax.ShapeDtypeStruct((shaper.network.feature_count(shaper.space),), jnp.float32))
        return ActorCritic(shaper.init(actor_key).weights, {"value": _LINEAR.init(critic_key, features, 1, scale=0.0)})

    def step(
        self, task: Task, weights: ActorCritic, optimisers: ActorCritic, key: Array
    ) -> tuple[ActorCritic, ActorCritic, Metrics]:
        def record(episode: Episode) -> Decisions:
            return task.shaper.decisions(episode.states[task.seat], episode)

        def play(key: Array) -> tuple[Array, Decisions]:
            _, raw_reward, made = task.play(weights.actor, key, record=record)
            return raw_reward, made._replace(reward=self.returns(made.reward))

        trial_key, fit_key = random.split(key)
        raw_rewards, made = in_lanes(play, random.split(trial_key, self.co_learners))
        # From [trials, episodes, time, games, ...] to a trial's steps and all games.
        made = jax.tree.map(lambda x: jnp.moveaxis(x, 0, 2).reshape(x.shape[1] * x.shape[2], -1, *x.shape[4:]), made)
        options, memory = self._fitting(task.shaper), task.shaper.network.initial_memory(made.first.shape[1], 1)

        target = made.reward - made.reward.mean(1, keepdims=True)
        target /= target.std() + 1e-8
        critic = options.critic.whole(weights.critic, weights.actor)
        value = options.critic.unroll(critic, memory, Inputs(made.obs), made.first)[0][..., 0]
        rows = Minibatch(
            made.action_mask, made.action, made.log_prob, target - value, value, target, *[made.counted] * 2
        )
        samples = Samples(made.first, made.obs, Inputs(made.obs), None, rows)
        weights, optimisers, metrics = fit(options, weights, optimisers, samples, ActorCritic(memory, memory), fit_key)
        return weights, optimisers, pooled({"reward": rate(raw_rewards)}) | metrics

    def returns(self, reward: Array) -> Array:
        """Meulemans et al. 2025, equation 3, for one trial's rewards `[episodes, time, games, 1]`.

        An action gets the rest of its own episode, and all later episodes averaged over the games.
        """
        rest = jax.lax.cumsum(reward, 1, reverse=True)
        whole = rest[:, :1].mean(2, keepdims=True)
        later = backward_sums(whole, jnp.full(len(whole), self.gamma), jnp.zeros_like(whole[0])) - whole
        return rest / (reward.shape[2] if self.batch_aware else 1) + later

    def _fitting(self, shaper: Shaper) -> FitOptions:
        return FitOptions(
            policy=shaper.policy,
            epochs=self.epochs,
            minibatches=1,
            critic=Critic(network=_LINEAR, shared=True, weight=self.value_weight).bound_to(body=shaper.network),
            loss_terms=(),
            optimizer=self.optimizer,
            lr=self.lr,
            critic_lr=self.lr,
            entropy=self.entropy,
            overshoot=0.0,
            clip=self.clip,
            max_grad_norm=self.max_grad_norm,
        )


_LINEAR = MLP(hidden=())

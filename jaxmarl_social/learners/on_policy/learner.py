"""Policy gradient, PPO, MAPPO, Advantage Alignment and LOQA are all settings of this learner."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

import jax.numpy as jnp
import optax
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.layer_state import with_new_dropout
from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import merge_seats, take_seats
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Metrics, joined, numbered
from jaxmarl_social.core.options import Parsed, leaf, static
from jaxmarl_social.envs.contract import random_play
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.learners.advantages import GAE, Advantage, Experience, Reinforce, Shaping
from jaxmarl_social.learners.on_policy.critic import Critic
from jaxmarl_social.learners.on_policy.loss_terms import LossTerm
from jaxmarl_social.learners.on_policy.samples import baseline_inputs, experience_of, rows_of, samples_of
from jaxmarl_social.learners.on_policy.state import GroupState, OnPolicyState, with_followed_terms, without_terms
from jaxmarl_social.learners.on_policy.update import ActorCritic, FitOptions, fit
from jaxmarl_social.learners.on_policy.valuation import Valued, values_of
from jaxmarl_social.learners.parts.anneal import Anneal
from jaxmarl_social.learners.parts.hooks import Normalise, RewardTransform, check_unchanged, results_of
from jaxmarl_social.learners.parts.inheriting import InheritsNetwork
from jaxmarl_social.learners.parts.lineup import Block, Seats, divided
from jaxmarl_social.learners.parts.optimiser import ADAM, Optimizer
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.parts.snapshots import Pool
from jaxmarl_social.learners.parts.unused import Unused, equal
from jaxmarl_social.learners.self_play import LearnerAlgorithm


class OnPolicyAnneal(Anneal):
    """The on-policy learner's schedule. Over `updates` updates, coefficients move to these multiples of their start.

    Attributes:
        lr: The multiple of their start at which both `lr` and `critic_lr` end.
        entropy: The multiple of its start at which the weight of the entropy bonus ends.
    """

    entropy: float = leaf(1.0, at_least=0)


class OnPolicy(InheritsNetwork, LearnerAlgorithm):
    """The learner behind the policy gradient, PPO, MAPPO, Advantage Alignment, LOQA and magnetic mirror descent.

    An update values every seat's steps, turns the values into advantages, and fits each set of weights. Only the steps
    that the current weights played, and in which the seat was `active`, count in the policy's loss. Shaping needs the
    others' values, so the learner also trains a critic for the seats that other players hold. That critic is not part
    of the weights, and starts afresh under `init_from`. A snapshot brings its own critic.

    Discrete actions use a softmax for each part. Continuous actions use a Gaussian that the game clips, whose learned
    standard deviation stays between e^-5 and e^0.5 times half the action's range.

    Attributes:
        pool: The options of a pool of the learner's past snapshots, which play against it. None keeps no pool.
        network: The policy's network.
        critic: The options of the value network.
        advantage: What each log-probability is weighted by, such as "gae" or "alignment".
        loss_terms: A list of further terms that are added to the policy's loss.
        optimizer: The optimiser of the policy and the critic.
        gamma: The discount for each step. A termination ends a return, while a time limit bootstraps from the true last
            observation.
        gae_lambda: The lambda of generalised advantage estimation. With 0, the advantages are one-step TD errors.
        lr: The step size of the policy.
        critic_lr: The step size of the critic.
        entropy: The weight of the entropy bonus.
        overshoot: The weight of a penalty on a Gaussian's mean beyond the action's range, where the game's clipping
            would leave it no gradient to return by.
        clip: PPO's range for the probability ratio. None gives the plain policy gradient.
        max_grad_norm: The global norm to which the gradient is clipped, for each network on its own unless the critic
            is shared. None does not clip.
        epochs: The number of passes over each rollout.
        minibatches: The number of parts into which a pass divides the rollout. A minibatch holds every seat of its
            steps, and whole sequences if a network has memory.
        anneal: A schedule that moves the step sizes, the entropy bonus or any other coefficient along a cosine. None
            keeps them constant.
        random_actions: The probability of a uniformly random action in training, so that the learner still sees the
            states that its policy avoids. A discrete random action is trained on like any other, with no importance
            weight. A continuous one trains only the critic, as it would shrink the standard deviation.
        reward_scale: The factor by which the rewards are multiplied for learning. Reported rewards do not change.
        normalise_rewards: Whether the rewards are first divided by a running estimate of the standard deviation of each
            seat's discounted return, and clipped at 10.
        weights: Which seats share a set of weights: all seats ("shared"), each "team", or none ("separate"). "auto"
            means "shared" if the game is `symmetric`. Otherwise it means "team" if the game says that teammates are
            interchangeable or the network passes messages, and else "separate".
    """

    shapeable = takes_pool = True
    imagined_rollouts = 0
    _inheriting = "critic.network"

    pool: Parsed[Pool | None] = static(None)
    network: Parsed[Network] = static(MLP())
    critic: Parsed[Critic] = leaf(Critic())
    advantage: Parsed[Advantage] = leaf(GAE())
    loss_terms: Parsed[tuple[LossTerm, ...]] = leaf(())
    optimizer: Parsed[Optimizer] = leaf(ADAM)
    gamma: float = leaf(0.96, at_least=0, at_most=1)
    gae_lambda: float = leaf(0.95, at_least=0, at_most=1)
    lr: float = leaf(1e-3, at_least=0, tune=True)
    critic_lr: float = leaf(3e-3, at_least=0)
    entropy: float = leaf(0.01, at_least=0, tune=True)
    overshoot: float = leaf(0.01, at_least=0)
    clip: float | None = leaf(0.2, above=0)
    max_grad_norm: float | None = leaf(10.0, above=0)
    epochs: int = static(2, at_least=1, at_most=10**4)
    minibatches: int = static(2, at_least=1, at_most=10**6)
    anneal: Parsed[OnPolicyAnneal | None] = leaf(None)
    random_actions: float | None = leaf(None, at_least=0, at_most=1)
    reward_scale: float = leaf(1.0, above=0)
    normalise_rewards: bool = static(False)
    weights: Literal["auto", "shared", "team", "separate"] = static("auto")

    def derive(self) -> dict[str, Any]:
        facts = super().derive()
        with within("critic"):
            return facts | {"critic": self.critic.beside(facts["network"], self.env)}

    def validate(self) -> None:
        with within("advantage"):
            self._check_advantage()
        recurrent = self.network.has_memory or self.critic.reader.has_memory
        what, size = ("num_envs", 1) if recurrent else ("num_envs x rollout_steps", self.rollout_steps)
        if (size := size * self.num_envs) % self.minibatches:
            raise ConfigError(
                f"{self.minibatches} does not divide {what}, {size}, into equal minibatches.", "minibatches"
            )

    @property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(network=self.network, action_space=self.env.action_space)

    @property
    def active_pool(self) -> Pool | None:
        return self.pool

    @property
    def sets(self) -> tuple[Seats, ...]:
        # Messages pass only among the seats of one network, so to choose them is to share it within a team.
        by_team = self.network.joins_seats and not self.env.symmetric
        return divided(self.env, self.seats, "team" if by_team and self.weights == "auto" else self.weights)

    @property
    def valued_groups(self) -> tuple[Seats, ...]:
        """Its parameter groups, and then the seats that others hold, for which it has only a critic."""
        others = sorted(seat for block in self.lineup if block.owner not in self.sets for seat in block.seats)
        return (*self.sets, tuple(others)) if others else self.sets

    @property
    def transforms(self) -> tuple[RewardTransform, ...]:
        if self.normalise_rewards:
            return (*self.reward_transforms, Normalise(gamma=self.gamma))
        return self.reward_transforms

    def unused_options(self) -> Unused:
        unused = super().unused_options()
        if self.epochs * self.minibatches == 1:
            ranges = {"clip": self.clip, "critic.clip": self.critic.clip}
            reason = "there is one gradient step for each rollout. Raise epochs or minibatches"
            unused |= {key: reason for key, value in ranges.items() if value is not None}
        if not self.critic.shared and equal(getattr(self.optimizer, "name", None), "adam"):
            unused["critic.weight"] = "the critic is not shared, and Adam's steps do not depend on the scale of a loss"
        if isinstance(self.env.action_space, Discrete):
            unused["overshoot"] = "this game's actions are discrete"
        if type(self.advantage) is Reinforce and not (self.critic.shared or self.loss_terms):
            unused |= dict.fromkeys(("gae_lambda", "critic_lr"), "reinforce reads no critic")
        if isinstance(self.advantage, GAE) and not self.advantage.standardise:
            unused["advantage.per_seat"] = "advantage.standardise is false"
        if self.anneal and equal(self.entropy, 0):
            unused["anneal.entropy"] = "entropy is 0"
        return unused

    def learner_init(self, key: Array) -> OnPolicyState:
        value_key, *keys = random.split(key, 1 + len(self.valued_groups))
        values, seats = self._values_of_random_play(value_key), self.env.num_agents
        weights = [self._init_weights(group, key, values) for group, key in zip(self.valued_groups, keys, strict=True)]
        groups = tuple(
            GroupState(
                optimisers=group.optimiser_states(self.optimizer),
                target_critic=None,
                advantage_carry=None if group.actor is None else self.advantage.initial_carry(self.num_envs, seats),
            )
            for group in weights
        )
        memory = self.critic.initial_memory(self.num_envs, seats)
        state = OnPolicyState((), groups, memory, None).with_valued_weights(weights)
        return self._with_target_critics(state)

    def learner_warm_start(self, state: OnPolicyState, weights: tuple[ActorCritic, ...]) -> OnPolicyState:
        return self._with_target_critics(state._replace(weights=weights))

    def _with_target_critics(self, state: OnPolicyState) -> OnPolicyState:
        """Each starts as a copy of its critic."""
        if self.critic.target_rate is None:
            return state
        pairs = zip(state.sets, state.valued_weights, strict=True)
        return state._replace(sets=tuple(group._replace(target_critic=params.critic) for group, params in pairs))

    def regrouped(self, weights: tuple[ActorCritic, ...], groups: Sequence[int]) -> tuple[ActorCritic, ...]:
        return tuple(weights[index] for index in groups)

    def learner_agents(self, state: OnPolicyState) -> tuple[Agent, ...]:
        groups = zip(self.sets, state.weights, strict=True)
        return tuple(Agent(policy=self.policy, seats=seats, params=without_terms(x.actor)) for seats, x in groups)

    def behaviour(self, state: OnPolicyState) -> tuple[Agent, ...]:
        """Each agent carries its critic, and so does a snapshot of it."""
        groups = zip(self.learner_agents(state), state.weights, strict=True)
        return tuple(agent.replace(params=agent.params | {"critic": weights.critic}) for agent, weights in groups)

    snapshot = behaviour

    def exploration(self, state: OnPolicyState) -> float | None:
        return self.random_actions

    def update(self, state: OnPolicyState, steps: Steps, key: Array) -> tuple[OnPolicyState, Metrics]:
        valued = [self._valued(position, steps, state) for position in range(len(self.lineup))]
        values = values_of(self.critic, valued, state.critic_memory, steps)
        experience = experience_of(steps, values, self.lineup, self.reward_scale, self.gamma, self.gae_lambda)
        keys = random.split(key, len(state.sets)) if len(state.sets) > 1 else [key]
        results = [self._learn(index, state, steps, valued, experience, key) for index, key in enumerate(keys)]
        weights, groups, metrics = zip(*results, strict=True)
        state = state.with_valued_weights(weights)._replace(sets=groups, critic_memory=values.memory)
        state = state._replace(others_critic=with_new_dropout(state.others_critic, key))
        return state, numbered(metrics[: len(self.sets)])

    def _inherited_network(self) -> Network:
        return self.critic.default_network(self.network)

    def _annealed(self) -> dict[str, Any]:
        if not self.anneal:
            return {}
        return {"lr": self.anneal.lr, "critic_lr": self.anneal.lr, "entropy": self.anneal.entropy} | self.anneal.others

    def _check_advantage(self) -> None:
        advantage, name = self.advantage, type(self.advantage).__name__
        advantage.check(self.env)
        if advantage.needs_action_values and self.critic.kind != "q":
            raise ConfigError(f"{name} needs action values: set the critic's kind to 'q'.")
        if isinstance(advantage, Shaping) and self.critic.sees_actions:
            raise ConfigError(
                "shaping needs the effect of a seat's action on the others, which critic.sees_actions subtracts."
            )

    def _values_of_random_play(self, key: Array) -> Array:
        """`[seats]`. Critics start here: errors that all share a sign would mislead a product of advantages."""
        if self.normalise_rewards:
            return jnp.zeros(self.env.num_agents, jnp.float32)
        played = random_play(self.env, key, self.num_envs, self.rollout_steps)
        stops = jnp.maximum(1 - self.gamma * (1 - played.terminated.mean()), 1 / self.env.horizon / 10)
        return self.reward_scale * played.reward.mean((0, 1)) / stops

    def _init_weights(self, seats: Seats, key: Array, values: Array) -> ActorCritic:
        actor_key, critic_key, *term_keys = random.split(key, 2 + len(self.loss_terms))
        space, acts = self.env.observation_space, seats in self.sets
        critic = self.critic.init(critic_key, self.env, take_seats(values, seats).mean(), has_actor=acts)
        if not acts:
            return ActorCritic(None, critic)
        terms = zip(self.loss_terms, term_keys, strict=True)
        term_params = tuple(term.init(key, self.env, self.network.feature_count(space)) for term, key in terms)
        actor = self.policy.init(actor_key, space) | ({"terms": term_params} if term_params else {})
        return with_followed_terms(ActorCritic(actor, critic), self.loss_terms)

    def _group_of(self, block: Block) -> int:
        """The position of its weights among `valued_groups`."""
        return self.sets.index(block.owner) if block.owner in self.sets else len(self.sets)

    def _valued(self, position: int, steps: Steps, state: OnPolicyState) -> Valued:
        valued = Valued(position, steps.players[position])
        if self.lineup[position].owner not in self.sets:
            return valued.with_critic(state.others_critic)
        params = valued.agent.params
        return valued._replace(
            critic_params=self.critic.whole(params["critic"], params), shares_body=self.critic.shared
        )

    def _learn(
        self,
        index: int,
        state: OnPolicyState,
        steps: Steps,
        valued: Sequence[Valued],
        experience: Experience,
        key: Array,
    ) -> tuple[ActorCritic, GroupState, Metrics]:
        weights, group = state.valued_weights[index], state.sets[index]
        blocks = {i: block for i, block in enumerate(self.lineup) if self._group_of(block) == index}
        trained = {i: block.seats for i, block in blocks.items() if not (weights.actor and all(block.past))}
        seats = sorted(sum(trained.values(), ()))

        targets = take_seats(experience.returns(), seats, axis=2)
        if group.target_critic:
            # The target network starts each rollout from the critic's memory.
            lagging = [valued[position].with_critic(group.target_critic) for position in trained]
            next_value = values_of(self.critic, lagging, state.critic_memory, steps).next_value
            reward = take_seats(experience.reward, seats, axis=2)
            targets = experience._replace(reward=reward, next_value=next_value).returns()
        advantage, carry, logged, actor_memory = experience.value, None, {}, None  # A critic alone needs none.
        if weights.actor:
            advantage, carry, logged = self._advantage(state.valued_weights, steps, experience, group.advantage_carry)
            actor_memory = merge_seats([steps.start_memories[i] for i in trained], list(trained.values()), axis=1)
        rows = rows_of(self.env, steps, experience, advantage, bool(weights.actor), bool(self.loss_terms))
        samples = samples_of(self.env, self.critic, steps, rows, seats, targets)
        memory = ActorCritic(actor_memory, take_seats(state.critic_memory, seats, axis=1))
        options = FitOptions(**{field.name: getattr(self, field.name) for field in dataclasses.fields(FitOptions)})
        weights, optimisers, losses = fit(options, weights, group.optimisers, samples, memory, key)
        target = group.target_critic
        if target is not None:
            target = optax.incremental_update(weights.critic, target, self.critic.target_rate)
        return (
            with_followed_terms(weights, self.loss_terms),
            GroupState(optimisers, target, carry),
            joined(losses, logged),
        )

    def _advantage(self, weights: tuple[ActorCritic, ...], steps: Steps, experience: Experience, carry: Any) -> tuple:
        if (inputs := baseline_inputs(self.env, self.critic, steps)) is not None:
            shifts = [
                self.critic.baseline_shift(
                    weights[self._group_of(block)].critic, take_seats(inputs, block.seats, axis=2)
                )
                for block in self.lineup
            ]
            shift = merge_seats(shifts, [block.seats for block in self.lineup], axis=2)
            experience = experience._replace(value=experience.value + shift)
        hook = self.advantage
        results = results_of(hook, hook(experience, carry), ("advantage", "carry"), experience.reward.shape)
        check_unchanged(hook, carry, results[1])
        return results

"""Online tabular Q-learning (Watkins 1989), as Calvano et al. 2020 use it."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.value_table import ValueTable
from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import joined_axes, take_seats
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import Metrics, as_rates, pooled
from jaxmarl_social.core.options import derived, leaf, static
from jaxmarl_social.core.xla.backend import branch
from jaxmarl_social.envs.pricing import Pricing
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.seating import State
from jaxmarl_social.learners.self_play import LearnerAlgorithm
from jaxmarl_social.learners.tabular_q.market import play_market
from jaxmarl_social.learners.tabular_q.rule import FOR_EVER, Rule, Tables, Transition, joint_actions

MOST_JOINT_ACTIONS = 2**22
MOST_VALUES = 2**30  # of all its seats, so that an int32 can index them


class TabularQ(LearnerAlgorithm):
    """Q-learning with a table for each seat, which is updated after every step (Calvano et al. 2020).

    In step t, a seat takes a uniformly random legal action with the probability `exp(-exploration_decay t)`, and
    otherwise its greedy one. After the action a has led from the observation s to s' with the reward r:

        Q[s, a] += lr (r + gamma max Q[s', .] - Q[s, a])

    It plays games with one discrete action whose observations can be counted, as the game's `one_hot_sizes` or
    `binary_observations` declares. Alone or against a fixed `opponent`, it acts on its newest table in every step, and
    a run freezes once it has converged. It then plays `pricing` as one endless episode, whatever the `horizon`. Beside
    other learners it never freezes. There it learns from a rollout's steps in order, and acts on the table that it had
    when the rollout began.

    It reports `converged`, the number of `steps_learned` from, and `epsilon`, the probability of a random action.

    Attributes:
        num_envs: The number of games that are played in parallel. They share the tables, and all their steps count.
        rollout_steps: The number of steps that count as one update. It does not change how the tables learn.
        lr: The step size, alpha.
        gamma: The discount, delta.
        exploration_decay: How fast exploration dies out, beta. With 0, the seats play at random throughout.
        patience: A run has converged when no seat's greedy action has changed in any row for this many steps.
        initial_value: The value with which the tables are filled. By default, an action's value is its mean reward in
            the first step against uniformly random play, divided by `1 - gamma`.
    """

    imagined_rollouts = 0
    _splits_games = False

    num_envs: int = static(1, at_least=1, below=2**31)
    rollout_steps: int = static(10_000, at_least=1, below=2**31)
    lr: float = leaf(0.15, at_least=0, at_most=1, tune=True)
    gamma: float = leaf(0.95, at_least=0, below=1)
    exploration_decay: float = leaf(4e-6, at_least=0, tune=True)
    patience: int = leaf(100_000, at_least=1, below=FOR_EVER)
    initial_value: float | None = leaf(None)
    policy: ValueTable = derived()
    num_rows: int = derived()
    freezes: bool = derived(False)

    def derive(self) -> dict[str, Any]:
        space = self.env.action_space
        if not isinstance(space, Discrete) or space.shape:
            raise ConfigError("a table needs a game in which a seat takes one discrete action.")
        policy, rows = ValueTable.for_game(self.env)
        return super().derive() | {"policy": policy, "num_rows": rows}

    def validate(self) -> None:
        if (values := len(self.seats) * self.num_rows * self.env.action_space.choices) > MOST_VALUES:
            raise ConfigError(f"the tables would hold {values:,} values, and the limit is {MOST_VALUES:,}. Use iql.")
        if self.initial_value is None and not self._can_list_joint_actions:
            problem = f"must be set, as the game has more than {MOST_JOINT_ACTIONS:,} joint actions to average over."
            raise ConfigError(problem, "initial_value")

    @property
    def sets(self) -> tuple[Seats, ...]:
        return tuple((seat,) for seat in self.seats)

    @property
    def rule(self) -> Rule:
        return Rule(self.lr, self.gamma, self.exploration_decay, self.patience, self.freezes)

    def learner_init(self, key: Array) -> Tables:
        shape = len(self.seats), self.num_rows, self.env.action_space.choices
        values = self._values_against_random_play(key)[:, None] if self.initial_value is None else self.initial_value
        return Tables(jnp.full(shape, values, jnp.float32), jnp.int32(0), jnp.int32(0))

    def regrouped(self, weights: Array, groups: Sequence[int]) -> Array:
        return take_seats(weights, groups)

    def learner_agents(self, state: Tables) -> tuple[Agent, ...]:
        tables = zip(self.seats, state.weights, strict=True)
        return tuple(Agent(policy=self.policy, seats=(seat,), params=table) for seat, table in tables)

    def exploration(self, state: Tables) -> Array:
        return self.rule.epsilon(state.steps)

    def update(self, state: Tables, steps: Steps, key: Array) -> tuple[Tables, Metrics]:
        before, after = steps.before, steps.after
        transitions = Transition(
            row=self.policy.rows(before.obs),
            legal=before.action_mask,
            active=before.active,
            action=steps.move.action,
            reward=after.reward,
            next_row=self.policy.rows(after.obs),
            next_legal=after.action_mask,
            terminated=jnp.broadcast_to(after.terminated[..., None], after.reward.shape),
        )
        in_order = joined_axes(take_seats(transitions, self.seats, axis=2))
        return jax.lax.scan(lambda tables, step: (self.rule.learn(tables, step), None), state, in_order)[0], {}

    def learner_diagnostics(self, state: Tables) -> Metrics:
        converged = self.rule.has_converged(state)
        return as_rates({"converged": converged, "steps_learned": state.steps, "epsilon": self.exploration(state)})

    def step(self, state: State) -> tuple[State, Metrics]:
        """Plays and learns `rollout_steps` steps one by one, unless the run has converged."""
        frozen_at_end = self.bound_to(freezes=True)
        play = jax.jit(TabularQ._play_market if self._is_plain_market else TabularQ._play_steps)
        nothing = jax.tree.map(jnp.zeros_like, jax.eval_shape(play, frozen_at_end, state)[1])
        has_converged = self.rule.has_converged(state.learners[0])
        following, metrics = branch(has_converged, lambda: (state, nothing), lambda: play(frozen_at_end, state))
        return following._replace(updates=state.updates + 1), metrics

    def _play_steps(self, state: State) -> tuple[State, Metrics]:
        """Each step is a rollout of its own."""
        env = self.env.ending_at(FOR_EVER) if isinstance(self.env.game, Pricing) else self.env
        stepwise = self.bound_to(env=env, rollout_steps=1)

        def one_step(before: State, _: None) -> tuple[State, Metrics]:
            after, _steps, metrics = stepwise._play(before)
            return after._replace(updates=state.updates), metrics

        following, metrics = jax.lax.scan(one_step, state, length=self.rollout_steps)
        return following, pooled(metrics)

    def _play_market(self, state: State) -> tuple[State, Metrics]:
        """What `_play_steps` does, far faster."""
        assert state.games is not None
        ((learner, tables),) = self._with_states(state)
        assert isinstance(learner, TabularQ)
        key, play_key = random.split(state.key)
        market, timestep = state.games.state, state.games.timestep
        tables, history, metrics = play_market(
            self.env, learner.rule, tables, market.history[0], play_key, self.rollout_steps
        )
        history = history[None]
        timestep = timestep._replace(obs=jax.vmap(self.env.observe)(history))
        games = state.games._replace(state=market._replace(history=history), timestep=timestep)
        rest = (tables._replace(weights=None),)
        return state._replace(weights=tables.weights, learners=rest, games=games, key=key), metrics

    @property
    def _is_plain_market(self) -> bool:
        """Whether nothing but its own tables and the rules of `Pricing` has a part in a step."""
        is_plain = self.num_envs == 1 and self.opponent is None and not self.transforms
        return type(self) is TabularQ and type(self.env) is Pricing and is_plain and self._can_list_joint_actions

    @property
    def _can_list_joint_actions(self) -> bool:
        return self.env.action_space.choices**self.env.num_agents <= MOST_JOINT_ACTIONS

    def _values_against_random_play(self, key: Array) -> Array:
        """`[its seats, choices]`: equation 8 of the paper."""
        seats, choices = self.env.num_agents, self.env.action_space.choices

        def first_reward(key: Array, actions: Array) -> Array:
            reset_key, step_key = random.split(key)
            return self.env.step(step_key, self.env.reset(reset_key)[0], actions)[1].reward

        actions = joint_actions(seats, choices)
        rewards = jax.vmap(first_reward)(random.split(key, len(actions)), actions)
        by_own_action = [rewards[:, seat].reshape(choices**seat, choices, -1).mean((0, 2)) for seat in self.seats]
        return jnp.stack(by_own_action) / (1 - self.gamma)

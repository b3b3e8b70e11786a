"""The options of the on-policy learner, and the checks between them."""

import dataclasses
from typing import Any, Literal, Self

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import MLP, Network
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.algorithms.advantages import GAE, Advantage, Shaping
from jaxmarl_social.algorithms.base import Algorithm
from jaxmarl_social.algorithms.on_policy.critic import Critic
from jaxmarl_social.algorithms.on_policy.lineup import Lineup, make_lineup
from jaxmarl_social.algorithms.on_policy.pool import Pool
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import derived, leaf, static


class Anneal(Component):
    """Over `updates` updates, coefficients move by a cosine to these multiples of their start.

    Attributes:
        lr: for both step sizes.
        beta: for the weight of a shaping advantage.
    """

    updates: int = leaf(at_least=1, below=2**31)
    lr: float = leaf(0.05, at_least=0)
    entropy: float = leaf(1.0, at_least=0)
    beta: float = leaf(1.0, at_least=0)


class Rival(Component):
    """What differs for every set of weights but the first. Anything left out is as for the first."""

    advantage: Advantage | None = leaf(None)
    lr: float | None = leaf(None, at_least=0)
    critic_lr: float | None = leaf(None, at_least=0)
    entropy: float | None = leaf(None, at_least=0)
    clip: float | None = leaf(None, above=0)
    random_actions: float | None = leaf(None, at_least=0, at_most=1)


class OnPolicySettings(Algorithm):
    """
    Attributes:
        clip: PPO's range for the probability ratio. None gives the plain policy gradient.
        entropy: the weight of the entropy bonus.
        overshoot: the weight of a penalty on a Gaussian's mean beyond the action's range, where the game's clipping
            would leave it no gradient to return by.
        random_actions: the chance of a uniformly random action while training. Such steps are trained on like any
            other, with no importance weight, so that states which the policy avoids are still taught.
        reward_scale: multiplies the rewards that are learned from, never those that are reported.
        normalise_rewards: first divide them by a running estimate of the spread of each seat's returns.
        weights: one set for all seats ("shared"), for each "team", or for each seat ("separate"). "auto" shares
            them if the game is symmetric and there is no `rival`, and otherwise gives each team its own.
        opponent: a scripted strategy's name, or an agent, that plays `opponent_seats` and does not learn.
        opponent_seats: by default, all but the first team.
    """

    network: Network = static(MLP())
    critic: Critic = leaf(Critic())
    advantage: Advantage = leaf(GAE())
    gamma: float = leaf(0.96, at_least=0, at_most=1)
    gae_lambda: float = leaf(0.95, at_least=0, at_most=1)
    lr: float = leaf(1e-3, at_least=0)
    critic_lr: float = leaf(3e-3, at_least=0)
    entropy: float = leaf(0.01, at_least=0)
    overshoot: float = leaf(0.01, at_least=0)
    clip: float | None = leaf(0.2, above=0)
    max_grad_norm: float | None = leaf(10.0, above=0)
    epochs: int = static(2, at_least=1)
    minibatches: int = static(2, at_least=1)
    anneal: Anneal | None = leaf(None)
    random_actions: float | None = leaf(None, at_least=0, at_most=1)
    reward_scale: float = leaf(1.0, above=0)
    normalise_rewards: bool = static(False)
    weights: Literal["auto", "shared", "team", "separate"] = static("auto")
    rival: Rival | None = leaf(None)
    pool: Pool | None = static(None)
    opponent: Any = leaf(None)
    opponent_seats: tuple[int, ...] | None = static(None, at_least=0)
    lineup: Lineup = derived()

    def validate(self) -> None:
        super().validate()
        with within("critic"):
            self._set(critic=self.critic.beside(self.network, self.env))
        self._seat_opponent()
        alike = self.env.symmetric and self.rival is None
        sharing = ("shared" if alike else "team") if self.weights == "auto" else self.weights
        self._set(lineup=make_lineup(self.env, sharing, self.pool, self.opponent.seats if self.opponent else ()))
        if self.rival and len(self.lineup.learners) - self.lineup.fixed < 2:
            raise ConfigError("needs a second set of weights to apply to: see `weights` and `opponent`.", "rival")
        for key, advantage in [("advantage", self.advantage), ("rival.advantage", self.rival and self.rival.advantage)]:
            if advantage:
                with within(key):
                    self._check_advantage(advantage)
        self._check_sizes()

    @property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(network=self.network, action_space=self.env.action_space)

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return ("pool.size",) if self.pool else ()

    def of(self, learner: int) -> Self:
        """The settings of one set of weights."""
        if learner == 0 or self.rival is None:
            return self
        changes = {field.name: getattr(self.rival, field.name) for field in dataclasses.fields(self.rival)}
        return self.replace(**{name: value for name, value in changes.items() if value is not None})

    def _seat_opponent(self) -> None:
        everyone = range(self.env.num_agents)
        if self.opponent is None:
            if self.opponent_seats is not None:
                raise ConfigError("needs an opponent.", "opponent_seats")
            return
        if self.pool:
            raise ConfigError("cannot be combined with a fixed opponent.", "pool")
        rest = tuple(seat for seat in everyone if seat not in self.env.teams[0]) or tuple(everyone[1:])
        seated = isinstance(self.opponent, Agent) and len(self.opponent.seats) < len(everyone)
        seats = self.opponent_seats or (self.opponent.seats if seated else rest)
        if not set(seats) < set(everyone):
            raise ConfigError(f"must be some, but not all, of {list(everyone)}; got {list(seats)}.", "opponent_seats")
        with within("opponent"):
            agent = self.opponent if isinstance(self.opponent, Agent) else scripted_agent(self.env, self.opponent)
            self._set(opponent=agent.in_seats(seats))

    def _check_advantage(self, advantage: Advantage) -> None:
        advantage.check(self.env)
        if advantage.needs_action_values and self.critic.kind != "q":
            raise ConfigError(f"{type(advantage).__name__} needs action values: set the critic's kind to 'q'.")
        if isinstance(advantage, Shaping) and self.critic.sees_actions:
            raise ConfigError(
                "shaping needs the effect of a seat's action on the others, which critic.sees_actions subtracts."
            )

    def _check_sizes(self) -> None:
        if self.pool and self.num_envs % self.pool.groups:
            raise ConfigError(f"{self.pool.groups} does not divide num_envs, {self.num_envs}.", "pool.groups")
        assert self.critic.network is not None
        recurrent = self.network.has_memory or self.critic.network.has_memory
        what, size = ("num_envs", self.num_envs) if recurrent else ("num_envs x rollout_steps", self.steps_per_update)
        if size % self.minibatches:
            raise ConfigError(f"{self.minibatches} does not divide {what}, {size}.", "minibatches")

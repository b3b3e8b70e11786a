"""The contract of a learner, which learns from steps that it is given and does not own its play."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import MLP, Network
from jaxmarl_social.core.built_in import LEARNERS
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import derived, leaf, static
from jaxmarl_social.envs.base import Env
from jaxmarl_social.learners.base import fit_networks
from jaxmarl_social.learners.parts.anneal import Anneal, by_position, scaled
from jaxmarl_social.learners.parts.hooks import RewardTransform
from jaxmarl_social.learners.parts.lineup import Lineup, Seats, check_count
from jaxmarl_social.learners.parts.optimiser import OWN_STEP_SIZE, check_step_sizes, overruled_step_sizes
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.parts.unused import Unused


class LearnerOptions(Component):
    """What every learner takes. A built-in learner shares its options with the algorithm that seats it alone."""

    reward_transforms: tuple[RewardTransform, ...] = leaf(())
    anneal: Anneal | None = leaf(None)


class PolicyOptions(LearnerOptions):
    """Of a learner that trains one kind of `NetworkPolicy`."""

    network: Network = static(MLP())

    @functools.cached_property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(network=self.network, action_space=self.env.action_space)  # type: ignore[attr-defined]


class Learner(LearnerOptions):
    """Subclass this, and implement `init`, `agent` and `update`. `validate` runs once it has its seats.

    Its state is a named tuple whose field `weights` holds the trained parameters.

    Attributes:
        seats: those that it holds. Its algorithm sets them, with `env`, `num_envs`, `rollout_steps` and `lineup`.
        updates: how many it has had, as a traced number. Its annealed coefficients already reflect them.
        whole_episodes: every rollout must begin new episodes.
        shapeable: it learns by the gradient of the `NetworkPolicy` that it plays, so LOLA can look ahead.
        takes_pool: snapshots may play its own seats in some games, as it heeds `steps.current` or learns off-policy.
    """

    registry = LEARNERS
    whole_episodes: ClassVar[bool] = False
    shapeable: ClassVar[bool] = False
    takes_pool: ClassVar[bool] = False

    env: Any = derived(static=False)
    seats: Seats = derived()
    num_envs: int = derived()
    rollout_steps: int = derived()
    lineup: Lineup = derived()
    updates: Any = derived(static=False)

    def init(self, key: Array) -> Any:
        raise NotImplementedError

    def agent(self, state: Any) -> Agent:
        """What plays `self.seats`."""
        raise NotImplementedError

    def update(self, state: Any, steps: Steps, key: Array) -> tuple[Any, Mapping[str, Any]]:
        """The state after learning from a rollout of all seats, and metrics."""
        raise NotImplementedError

    def exploration(self, state: Any) -> ArrayLike | None:
        """The chance that a random legal action replaces its own in training, which broadcasts to `[games, seats]`."""
        return None

    def diagnostics(self, state: Any) -> Mapping[str, Any]:
        """As for an `Algorithm`, like `warm_start`."""
        return {}

    def warm_start(self, state: Any, weights: Any) -> Any:
        return state._replace(weights=weights)

    def agents(self, state: Any) -> tuple[Agent, ...]:
        """Override this in place of `agent`, with `sets`, to hold several sets of weights."""
        return (self.agent(state),)

    def other_agents(self, state: Any) -> dict[str, tuple[Agent, ...]]:
        """More to save, by the role under which `load_agent` opens them."""
        return {}

    def behaviour(self, state: Any) -> tuple[Agent, ...]:
        """What plays in training, if that differs from what is evaluated."""
        return self.agents(state)

    def snapshot(self, state: Any) -> tuple[Agent, ...]:
        """What is kept to be played against later."""
        return self.agents(state)

    @property
    def sets(self) -> tuple[Seats, ...]:
        """The seats of each agent of `behaviour`."""
        return (self.seats,)

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        """The seats of each set of weights."""
        return self.sets

    @property
    def transforms(self) -> tuple[RewardTransform, ...]:
        """`reward_transforms`, and those that its other options stand for."""
        return self.reward_transforms

    @property
    def store_sizes(self) -> tuple[str, ...]:
        return ()

    @property
    def imagined_rollouts(self) -> float | None:
        """How many rollouts' worth of steps `update` plays itself. With None, those of `collect` are counted."""
        return None

    def unused_options(self) -> Unused:
        """As for an `Algorithm`."""
        unused = dict.fromkeys(overruled_step_sizes(self), OWN_STEP_SIZE)
        names = {by_position(self, key): key for key in self._annealed()}
        for key in self._annealed().keys() - names.values():
            unused[f"anneal.{key}"] = f"anneal.{names[by_position(self, key)]} names the same coefficient"
        if self.anneal and "lr" not in names:
            unused["anneal.lr"] = f"{type(self).__name__} has no lr"
        return unused

    def seated(self, env: Env, seats: Seats, num_envs: int, rollout_steps: int) -> Self:
        """A checked copy that holds `seats`."""
        learner = self.create(**self._given())
        learner._set(env=env, seats=seats, num_envs=num_envs, rollout_steps=rollout_steps)
        fit_networks(learner, env)
        learner.validate()
        sharing = "weights" if "weights" in self.option_names() else ""
        check_count(len(learner.sets), "sets of weights", sharing)
        check_step_sizes(learner, learner._annealed())
        for key, final in learner._annealed().items():
            with within(f"anneal.{key}"):
                scaled(learner, key, final)
        return learner

    def at(self, updates: Array) -> Self:
        """As it is after so many updates."""
        learner = self._with(updates=updates)
        finals = {by_position(self, key): final for key, final in self._annealed().items()}
        for key, final in finals.items():
            learner = scaled(learner, key, self.anneal.factor(updates, final))  # type: ignore[union-attr]
        return learner

    def replace(self, **changes: Any) -> Self:
        copy = super().replace(**changes)
        if self.env is None:
            return copy
        place = self.env, self.seats, self.num_envs, self.rollout_steps
        return copy.seated(*place)._with(lineup=self.lineup, updates=self.updates)

    @classmethod
    def register_as(cls, name: str) -> None:
        """`algo=NAME` then trains it in every seat."""
        from jaxmarl_social.learners.self_play import alone

        if LEARNERS.is_free(name, cls):
            alone(cls).register_as(name)
        super().register_as(name)

    def __post_init__(self) -> None:
        self._check_options()

    def _annealed(self) -> dict[str, Any]:
        """The multiple at which each coefficient ends, by its dotted name."""
        if not self.anneal:
            return {}
        has_lr = "lr" in self.option_names() or not self.anneal.others
        return ({"lr": self.anneal.lr} if has_lr else {}) | self.anneal.others

    def _check_opponents(self, agents: Sequence[Agent]) -> None:
        """Refuse fixed players that it cannot learn against."""

    def _refuse_messages(self, name: str) -> None:
        """For a learner that runs each seat's network apart from the others'."""
        for key, network in self.nested(Network).items():
            if network.joins_seats:
                raise ConfigError(f"{name} cannot train a network that passes messages. Use ppo.", key)

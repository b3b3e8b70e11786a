"""The contract of a learner, which learns from steps that it is given and does not own its play."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.built_in import ALGORITHMS, LEARNERS
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import Parsed, derived, leaf
from jaxmarl_social.envs.base import Env
from jaxmarl_social.learners.base import Algorithm, fitted_networks
from jaxmarl_social.learners.parts.anneal import Anneal, by_position, scaled
from jaxmarl_social.learners.parts.hooks import RewardTransform
from jaxmarl_social.learners.parts.lineup import Lineup, Seats, check_count
from jaxmarl_social.learners.parts.optimiser import OWN_STEP_SIZE, check_step_sizes, overruled_step_sizes
from jaxmarl_social.learners.parts.outlook import Outlook
from jaxmarl_social.learners.parts.rollout import Steps
from jaxmarl_social.learners.parts.unused import Unused

# The options that say who plays. They belong to the algorithm that seats a learner.
SEATING_OPTIONS = ("env", "num_envs", "rollout_steps", "opponent", "opponent_seats", "pool")


class Learner(Component):
    """The base class for a learning rule. A subclass implements `init`, `agent` and `update`.

    A learner never plays a game itself, so it can be seated against any other learner or opponent. It is a frozen set
    of options. `seated` binds them to a game, and returns a separate copy that can learn. `validate` runs at that
    point, and may refuse the game with a `ConfigError`.

    Under `algo=NAME`, a registered learner also takes the options `num_envs` (128), `rollout_steps` (16), `opponent`,
    `opponent_seats` and `pool`.

    Attributes:
        env: The game, once the learner is seated. `num_envs` and `rollout_steps` then give the size of a rollout.
        seats: The seats that it holds, as a tuple. One agent plays them all, unless the learner overrides `sets`.
        updates: The number of updates so far, as a traced number. Annealed coefficients already reflect it.
        whole_episodes: Set it to True if every rollout must begin with new episodes.
        shapeable: Set it to True if it learns by the gradient of the `NetworkPolicy` that it plays. LOLA can then
            look ahead through it, and a payer can differentiate through its `update`.
        takes_pool: Set it to True to allow `pool`, under which snapshots play its seats in some games. It must then
            learn only where `steps.current` is true, or learn off-policy.
        reward_transforms: Transforms that change the rewards that it learns from, in their order.
        anneal: A schedule that moves its coefficients along half a cosine. Without one, they stay constant.
    """

    registry = LEARNERS
    whole_episodes: ClassVar[bool] = False
    shapeable: ClassVar[bool] = False
    takes_pool: ClassVar[bool] = False

    reward_transforms: Parsed[tuple[RewardTransform, ...]] = leaf(())
    anneal: Parsed[Anneal | None] = leaf(None)
    env: Any = derived(static=False)
    seats: Seats = derived()
    num_envs: int = derived()
    rollout_steps: int = derived()
    lineup: Lineup = derived()
    updates: Any = derived(static=False)

    def init(self, key: Array) -> Any:
        """Returns the first state, a NamedTuple whose field `weights` holds the trained parameters."""
        raise NotImplementedError

    def agent(self, state: Any) -> Agent:
        """Returns the `Agent` that plays `self.seats`. It is also the agent that is evaluated and saved."""
        raise NotImplementedError

    def update(self, state: Any, steps: Steps, key: Array) -> tuple[Any, Mapping[str, Any]]:
        """Learns from a rollout of all seats. Returns the next state, of the same shapes and dtypes, and metrics."""
        raise NotImplementedError

    def update_payments(self, state: Any, steps: Steps, outlook: Outlook, key: Array) -> tuple[Any, Mapping[str, Any]]:
        """Override it to learn what to pay. It returns the state and metrics, as `update` does.

        A learner pays if its agent's policy overrides `Policy.payments`. If any player pays, this is called after all
        learners have had their `update`, with the state that its own returned. `steps` is the same rollout, before any
        reward transform, and `outlook` gives the updated players as a differentiable function of `steps.payments`.
        """
        return state, {}

    def exploration(self, state: Any) -> ArrayLike | None:
        """The probability of a random legal action in training, which broadcasts to `[games, seats]`."""
        return None

    def diagnostics(self, state: Any) -> Mapping[str, Any]:
        """Metrics to take with each evaluation, such as a table of learned values."""
        return {}

    def warm_start(self, state: Any, weights: Any) -> Any:
        """A fresh `state` with another run's `weights`. Override it to refresh copies, such as target networks."""
        return state._replace(weights=weights)

    def agents(self, state: Any) -> tuple[Agent, ...]:
        """Override this in place of `agent`, with `sets`, to hold several sets of weights."""
        return (self.agent(state),)

    def other_agents(self, state: Any) -> dict[str, tuple[Agent, ...]]:
        """More to save, by the role under which `load_agent` opens them."""
        return {}

    def behaviour(self, state: Any) -> tuple[Agent, ...]:
        """Returns the agents that play in training. Override it if they differ from those that are evaluated."""
        return self.learner_agents(state)

    def snapshot(self, state: Any) -> tuple[Agent, ...]:
        """The agents that are stored, to be played against later."""
        return self.learner_agents(state)

    def regrouped(self, weights: Any, groups: Sequence[int]) -> Any:
        """Weights for its `parameter_groups`, from those of a run whose group `groups[k]` becomes its k-th."""
        return weights

    # `Seating` calls the next four, as a built-in learner is also an `Algorithm`, which has methods of the plain names.

    def learner_init(self, key: Array) -> Any:
        return self.init(key)

    def learner_agents(self, state: Any) -> tuple[Agent, ...]:
        return self.agents(state)

    def learner_diagnostics(self, state: Any) -> Mapping[str, Any]:
        return self.diagnostics(state)

    def learner_warm_start(self, state: Any, weights: Any) -> Any:
        return self.warm_start(state, weights)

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
        """Why each option that has no effect beside the others has none, by its dotted key."""
        unused = dict.fromkeys(overruled_step_sizes(self), OWN_STEP_SIZE)
        names = {by_position(self, key): key for key in self._annealed()}
        for key in self._annealed().keys() - names.values():
            unused[f"anneal.{key}"] = f"anneal.{names[by_position(self, key)]} names the same coefficient"
        if self.anneal and "lr" not in names:
            unused["anneal.lr"] = f"{type(self).__name__} has no lr"
        return unused

    def derive(self) -> dict[str, Any]:
        """Like `validate`, it runs once the learner has its seats."""
        return fitted_networks(self, self.env)

    def seated(self, env: Env, seats: Seats, num_envs: int, rollout_steps: int) -> Self:
        """A checked copy that holds `seats`."""
        learner = self.unseated()
        learner._take_seats(env=env, seats=seats, num_envs=num_envs, rollout_steps=rollout_steps)
        return learner

    def unseated(self) -> Self:
        """A copy that holds only its options, without a game."""
        return self.create(**self.arguments())

    def at(self, updates: Array) -> Self:
        """A copy whose coefficients are annealed as they are after so many updates."""
        learner = self.bound_to(updates=updates)
        if self.anneal is None:
            return learner
        finals = {by_position(self, key): final for key, final in self._annealed().items()}
        for key, final in finals.items():
            learner = scaled(learner, key, self.anneal.factor(updates, final))
        return learner

    def replace(self, **changes: Any) -> Self:
        """A seated learner keeps its seats."""
        copy = super().replace(**changes)
        if self.env is None or copy.env is not None:
            return copy
        copy = copy.seated(self.env, self.seats, self.num_envs, self.rollout_steps)
        return copy.bound_to(lineup=self.lineup, updates=self.updates)

    @classmethod
    def from_config(cls, config: Any, **given: Any) -> Self:
        if not issubclass(cls, Algorithm):
            refuse_seating_options(config)
        return super().from_config(config, **given)

    @classmethod
    def register_as(cls, name: str) -> None:
        """`algo=NAME` then trains it in every seat, and `algo.learners` may list it."""
        if LEARNERS.is_free(name, cls):
            ALGORITHMS.register(name, cls)
        LEARNERS.register(name, cls)

    def _complete(self) -> None:
        """It is derived and validated only when it is seated."""

    def _take_seats(self, **place: Any) -> None:
        """Completes the construction of a learner, in the game and the seats of `place`."""
        self._hold(place)
        self._hold(self.derive())
        self.validate()
        check_count(len(self.sets), "sets of weights", "weights" if "weights" in self.option_names() else "")
        check_step_sizes(self, self._annealed())
        for key, final in self._annealed().items():
            with within(f"anneal.{key}"):
                scaled(self, key, final)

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


def refuse_seating_options(config: Any) -> None:
    """For the config of a learner that another algorithm seats."""
    for name in SEATING_OPTIONS:
        if isinstance(config, Mapping) and name in config:
            raise ConfigError("is an option of the algorithm that seats the learner. Set it there.", name)

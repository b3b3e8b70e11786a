"""The contract between a training run and the runner."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self, cast

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.built_in import ALGORITHMS
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.metrics import Rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.wrappers.mediator import mediator_of
from jaxmarl_social.learners.parts.lineup import Seats
from jaxmarl_social.learners.parts.step_count import rewards_played
from jaxmarl_social.learners.parts.unused import Unused, typed_keys, warn_of_typed

# The algorithm that seats a user's learner is a subclass of `Algorithm`, so it is found by name like the others.
_AROUND_A_LEARNER = Registry("algorithm", {"self_play": "learners.self_play:SelfPlay"})


class Algorithm(Component):
    """One training run, as pure functions of a state that holds everything that changes, including its random key.

    Sizes are static, while coefficients, the game and any fixed opponent are leaves. `validate` refuses a game that the
    algorithm cannot play. The state is a named tuple whose field `weights` holds the trained parameters and nothing
    else.

    Attributes:
        env: The game to train on.
        num_envs: The number of games that are played in parallel.
        rollout_steps: The number of steps that each game is played for one update. Episodes and memories run on from
            one update to the next.
    """

    registry = ALGORITHMS
    _splits_games: ClassVar[bool] = True  # whether several devices may share one run
    _trains_mediator: ClassVar[bool] = False
    _typed: ClassVar[tuple[str, ...]] = ()  # the options that an instance's constructor was given

    env: Any = leaf()
    num_envs: int = static(128, at_least=1, below=2**31)
    rollout_steps: int = static(16, at_least=1, below=2**31)

    def __new__(cls, **options: Any) -> Self:
        algorithm = super().__new__(cls)
        vars(algorithm).update(_typed=typed_keys(options))
        return algorithm

    def __post_init__(self) -> None:
        super().__post_init__()
        self.warn_of_unused(self._typed)

    @classmethod
    def create(cls, **options: Any) -> Self:
        """A config may hold every option, so none of these counts as typed."""
        cls.check_names(options, cls.option_names())
        algorithm = cls.__new__(cls)
        cls.__init__(algorithm, **options)
        return algorithm

    @classmethod
    def from_config(cls, config: Any, **given: Any) -> Any:
        """The name of a user's `Learner` stands for the algorithm that seats it alone."""
        options = {"name": config} if isinstance(config, str) else config
        if isinstance(options, Mapping) and "name" in options:
            kind = ALGORITHMS[options["name"]]
            if not issubclass(kind, Algorithm):
                rest = {str(name): value for name, value in options.items() if name != "name"}
                return cast(Any, _AROUND_A_LEARNER["self_play"]).create(**rest | given, learner=kind)
        return super().from_config(config, **given)

    def replace(self, **changes: Any) -> Self:
        algorithm = super().replace(**changes)
        algorithm.warn_of_unused(typed_keys({name: x for name, x in changes.items() if not isinstance(x, Component)}))
        return algorithm

    def unused_options(self) -> Unused:
        """Why each option that has no effect beside the others has none, by its dotted key."""
        return {}

    def warn_of_unused(self, typed: Collection[str]) -> None:
        """`typed` are the dotted keys that a user set, as opposed to those of defaults and stored configs."""
        if typed:
            warn_of_typed(self, self.unused_options(), typed)

    def derive(self) -> dict[str, Any]:
        check_game(self.env)
        if mediator_of(self.env) and not self._trains_mediator:
            raise ConfigError(f"{type(self).__name__} cannot train the game's mediator. Use ppo, or another learner.")
        return fitted_networks(self, self.env)

    @property
    def store_sizes(self) -> tuple[str, ...]:
        """The options that size its buffers and pools, to name when a job does not fit in memory."""
        return ()

    @property
    def steps_per_update(self) -> int:
        """The game steps that one `step` plays. Steps played with `collect` are counted, also inside `vmap` and `scan`.

        Override it if you call `env.step` yourself or play inside a `while_loop`, so that a comparison gives every
        method the same budget.
        """
        traced = _one_update.trace(self, jax.eval_shape(jax.random.key, 0))
        return rewards_played(traced.jaxpr) // self.env.num_agents or self.num_envs * self.rollout_steps

    @property
    def parameter_groups(self) -> tuple[Seats, ...]:
        """The seats of each set of trained weights. Seats in one group share it, and opponents' are in none."""
        groups: list[Seats] = []

        def note_seats(state: Any) -> None:
            """The agents cannot be returned, as a policy's static options may follow from traced coefficients."""
            with jax.ensure_compile_time_eval():
                groups.extend(agent.seats for agent in self.saved_agents(state)["agent"])

        jax.eval_shape(note_seats, jax.eval_shape(self.init, jax.random.key(0)))
        return tuple(groups)

    @property
    def _steps_held(self) -> int:
        """How many of the steps of one update are in memory at once."""
        return self.num_envs * self.rollout_steps

    @property
    def _independent_shares(self) -> int:
        """Into how many equal shares its games fall, which devices can play without exchanging anything."""
        return self.num_envs

    def init(self, key: Array) -> Any:
        """Returns the first state of one run, a NamedTuple whose field `weights` holds the trained parameters."""
        raise NotImplementedError

    def step(self, state: Any) -> tuple[Any, Mapping[str, Rate | Array]]:
        """Makes one update. Returns the next state, and a dict of metrics."""
        raise NotImplementedError

    def agents(self, state: Any) -> tuple[Agent, ...]:
        """The players to evaluate, which together cover every seat."""
        raise NotImplementedError

    def saved_agents(self, state: Any) -> dict[str, tuple[Agent, ...]]:
        """The learned agents by role, for checkpoints. `load_agent` opens the role "agent" unless told otherwise."""
        return {"agent": self.agents(state)}

    def diagnostics(self, state: Any) -> Mapping[str, Rate | Array]:
        """Metrics that need more than the agents, such as a table of learned values. Taken with each evaluation."""
        return {}

    def warm_start(self, state: Any, weights: Any) -> Any:
        """A fresh `state` with another run's `weights`. Override it to refresh copies, such as target networks."""
        return state._replace(weights=weights)


@jax.jit
def _one_update(algorithm: Algorithm, key: Array) -> Any:
    """It is only ever traced, and `jit` keeps the trace for all the settings of a sweep."""
    state = jax.eval_shape(algorithm.init, key)
    if not hasattr(state, "weights"):  # The runner refuses such a state, in better words than `step` would.
        return None
    return algorithm.step(jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), state))[0]


def check_game(env: Any) -> None:
    if not isinstance(env, Env):
        raise ConfigError(f"must be a game, such as make('ipd'); got {env!r}.", "env")


def fitted_networks(component: Component, env: Env) -> dict[str, Network]:
    """Those of the component's options that are networks, fitted to the observations of `env`."""
    fitted = {}
    for name in component.option_names():
        if isinstance(network := getattr(component, name), Network):
            with within(name):
                fitted[name] = network.fitted_to(env.observation_space)
    return fitted

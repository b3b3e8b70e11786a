"""Games made from other games."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from jax import Array

from jaxmarl_social.core.built_in import WRAPPERS
from jaxmarl_social.core.options import derived, leaf
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.canvas import Canvas
from jaxmarl_social.envs.spaces import Space
from jaxmarl_social.envs.strategies import Strategy


class Wrapper(Env):
    """The base class for a game that is made from another game, `self.env`. It passes on whatever a subclass does not
    override.

    Attributes:
        symmetric: Set it to True if the wrapper treats all seats alike. Seats can then still share weights in a
            symmetric game.
        only_rewards: Set it to True if the wrapper changes nothing but `reward`, `critic_obs` and the metrics, which
            matter only to learning. A tournament can then leave it out.
        judged_with: The options that the wrapper takes when trained agents are evaluated, unless a run sets others.
        view_options: The options that change what an observation means but not its shape. Agents that were trained with
            other values are refused.
    """

    registry = WRAPPERS
    only_rewards: ClassVar[bool] = False
    judged_with: ClassVar[Mapping[str, Any]] = {}

    env: Any = leaf()
    num_agents: int = derived()
    horizon: int = derived()

    def derive(self) -> dict[str, Any]:
        symmetric = self.symmetric and self.env.symmetric
        return {"num_agents": self.env.num_agents, "horizon": self.env.horizon, "symmetric": symmetric}

    @property
    def version(self) -> int:  # type: ignore[override]
        return self.env.version

    @property
    def symmetric_teams(self) -> bool:  # type: ignore[override]
        return self.env.symmetric or self.env.symmetric_teams

    @property
    def why_ineffective(self) -> str | None:
        """The reason why the wrapper changes nothing in this game, or None if it has an effect. `make` warns of it."""
        return None

    @property
    def game(self) -> Env:
        return self.env.game

    @property
    def action_space(self) -> Space:
        return self.env.action_space

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        return self.env.teams

    @property
    def fixed_length(self) -> bool:
        return self.only_rewards and self.env.fixed_length

    @property
    def sums_rewards(self) -> bool:
        return self.env.sums_rewards

    @property
    def longest_episode(self) -> int:
        return self.env.longest_episode if self.horizon == self.env.horizon else self.horizon

    @property
    def budgeted_length(self) -> int:
        return self.env.budgeted_length if self.horizon == self.env.horizon else self.horizon

    @property
    def ending_share(self) -> float:
        return self.env.ending_share

    @property
    def strategies(self) -> dict[str, Strategy]:
        return self.env.strategies

    @property
    def openings(self) -> dict[str, list[Any]]:
        same_actions = (self.num_agents, self.action_space) == (self.env.num_agents, self.env.action_space)
        return self.env.openings if same_actions else {}

    def inner_state(self, state: Any) -> Any:
        """Returns the state of `self.env` within this wrapper's state. Override it if the wrapper has a state of its
        own.
        """
        return state

    def draw(self, state: Any, canvas: Canvas) -> None:
        self.env.draw(self.inner_state(state), canvas)

    def describe(self, state: Any) -> dict[str, Any]:
        return self.env.describe(self.inner_state(state))

    def overview(self, state: Any) -> Array:
        return self.env.overview(self.inner_state(state))

    def with_game(self, game: Env) -> Env:
        return self.replace(env=self.env.with_game(game))

    def ending_at(self, step: Array) -> Self:
        return self.bound_to(env=self.env.ending_at(step))

    def reset(self, key: Array) -> tuple[Any, TimeStep]:
        return self.env.reset(key)

    def step(self, key: Array, state: Any, actions: Array) -> tuple[Any, TimeStep]:
        return self.env.step(key, state, actions)

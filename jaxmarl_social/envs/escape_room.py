"""Escape Room (Yang et al. 2020, arXiv 2006.06051): some must pull a lever, at a loss, so that the others can leave."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation, about_others
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy, always

PLACES = ("lever", "start", "door")
LEVER, START, DOOR = range(len(PLACES))


class RoomState(NamedTuple):
    places: Array  # [seats]
    t: Array


class EscapeRoom(Env):
    """In each step every seat goes to the lever (action 0), the start (1) or the door (2). All begin at the start.

    The door is open in a step if at least `pullers` seats choose the lever. Whoever then chooses the door earns
    `door_reward`, and the episode ends. Any other change of place costs `move_cost`. With N seats and M pullers, the
    best team return is `10 (N - M) - M`.

    A seat's `obs.vector` holds one-hot vectors of its own place, and then of those of seats i - 1, i - 2 and so on.

    Attributes:
        num_agents: The number of seats.
        horizon: The most steps that an episode lasts.
        pullers: How many seats it takes to open the door. By default it is half of the seats, rounded up, which gives
            the paper's rooms (2, 1), (3, 2) and (5, 3).
        door_reward: What each seat that leaves earns.
        move_cost: What any other change of place costs.
    """

    symmetric = True
    binary_observations = True

    num_agents: int = static(2, at_least=2, at_most=256)
    horizon: int = static(5, at_least=1, below=2**31)
    pullers: int | None = static(None, at_least=1)
    door_reward: float = leaf(10.0)
    move_cost: float = leaf(1.0)

    def derive(self) -> dict[str, Any]:
        if self.pullers is not None and self.pullers >= self.num_agents:
            problem = f"must be less than the {self.num_agents} seats, or nobody could leave; got {self.pullers}."
            raise ConfigError(problem, "pullers")
        return {"pullers": self.pullers or (self.num_agents + 1) // 2}

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=len(PLACES))

    @property
    def ending_share(self) -> float:
        return 0.5

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | {f"always_{place}": always(x, len(PLACES)) for x, place in enumerate(PLACES)}

    @default_numerics
    def reset(self, key: Array) -> tuple[RoomState, TimeStep]:
        state = RoomState(jnp.full(self.num_agents, START, jnp.int32), jnp.int32(0))
        return state, self._show(state, 0.0, escaped=False)

    @default_numerics
    def step(self, key: Array, state: RoomState, actions: Array) -> tuple[RoomState, TimeStep]:
        """An action out of range is played as the nearest one."""
        assert self.pullers is not None
        places = jnp.clip(actions, LEVER, DOOR).astype(jnp.int32)
        leaves = (places == DOOR) & ((places == LEVER).sum() >= self.pullers)
        reward = jnp.where(leaves, self.door_reward, jnp.where(places != state.places, -self.move_cost, 0.0))
        state = RoomState(places, state.t + 1)
        return state, self._show(state, reward, leaves.any())

    def describe(self, state: RoomState) -> dict[str, Any]:
        return {"step": state.t, "place": [PLACES[place] for place in state.places.tolist()]}

    def _show(self, state: RoomState, reward: Any, escaped: Any) -> TimeStep:
        places = jnp.concatenate([state.places[:, None], about_others(state.places)], axis=1)
        obs = Observation(vector=jax.nn.one_hot(places, len(PLACES), dtype=jnp.float32).reshape(self.num_agents, -1))
        timestep = self.timestep(obs, state.t, reward, terminated=escaped)
        return timestep._replace(metrics={"escaped": rate(escaped, timestep.done)})

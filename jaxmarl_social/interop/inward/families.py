"""What JaxMARL's interface leaves unsaid: when an episode ends and why, who plays with whom, and who won."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.metrics import Metrics, rate
from jaxmarl_social.interop.inward.layers import depth, state_finder

_LIMIT_NAMES = ("max_steps", "time_limit", "episode_length", "max_episode_steps", "horizon", "num_inner_steps")
_MASK_NAMES = ("get_avail_actions", "get_legal_moves")


class Family:
    """An environment of which only the interface is known. A `state` is always that of the outermost layer.

    Attributes:
        steps_late: how many steps after its time limit an episode ends. Some check the limit before counting a step.
        one_team: whether its rules pay every agent the same.
    """

    steps_late = 1
    one_team = False

    def __init__(self, layers: Sequence[Any], game: Any) -> None:
        """`game` is the layer that this family's rules are about."""
        self.layers, self.game, self.agents = layers, game, list(layers[0].agents)

    @functools.cached_property
    def limit(self) -> int | None:
        """The steps that it says an episode has. A meta-episode is several inner ones."""
        for layer in self.layers:
            for name in _LIMIT_NAMES:
                if (steps := getattr(layer, name, None)) is not None and not callable(steps):
                    rounds = getattr(layer, "num_outer_steps", 1) if name == "num_inner_steps" else 1
                    return int(steps * rounds) if 0 < steps * rounds < 2**31 - 1 else None
        return None

    @functools.cached_property
    def classes(self) -> list[Any]:
        """The name of each agent's class, or nothing if it names none."""
        with contextlib.suppress(NotImplementedError, AttributeError, TypeError, KeyError):
            named = self.layers[0].agent_classes
            named = named() if callable(named) else named
            classes: dict[str, Any] = {}
            for name, members in named.items():
                classes |= dict.fromkeys([members] if isinstance(members, str) else members, name)
            return [classes[agent] for agent in self.agents]
        return []

    @property
    def sides(self) -> Sequence[Any]:
        """For each agent, a label that its teammates share."""
        if self.one_team:
            return [0] * len(self.agents)
        with contextlib.suppress(AttributeError, TypeError, KeyError, ValueError):
            teams = dict(zip(self.game.agents, map(int, np.asarray(self.game.teams)), strict=False))
            return [teams[agent] for agent in self.agents]
        return self.classes if len(set(self.classes)) > 1 else self.agents

    @property
    def alike(self) -> bool:
        """Whether agents with equal spaces are interchangeable. A user's environment says so by naming one class."""
        if self.classes:
            return len(set(self.classes)) == 1
        return type(self.layers[-1]).__module__.startswith("jaxmarl.")

    def by_agent(self, values: Any) -> list[Any]:
        """Some environments answer in their agents' order, and not by name."""
        return [values[key] for key in (self.agents if isinstance(values, Mapping) else range(len(self.agents)))]

    def observations(self, obs: Any) -> list[Any]:
        return self.by_agent(obs)

    def joint(self, actions: list[Array]) -> Any:
        return dict(zip(self.agents, actions, strict=True))

    def legal(self, state: Any) -> list[Array] | None:
        """Each agent's mask, from the outermost layer that has any."""
        for layer in self.layers:
            name = min(_MASK_NAMES, key=functools.partial(depth, layer))
            if depth(layer, name) < np.inf:
                with contextlib.suppress(NotImplementedError):
                    layer_state = jax.eval_shape(layer.reset, jax.random.key(0))[1]
                    jax.eval_shape(getattr(layer, name), layer_state)  # Without masks, its state need not be found.
                    return self.by_agent(getattr(layer, name)(state_finder(self.layers[0], layer)(state)))
        return None

    def acting(self, state: Any) -> ArrayLike:
        """Whose turn it is."""
        return True

    def decided(self, state: Any, reward: Array) -> ArrayLike:
        """Whether an episode that ends at its time limit would have ended there anyway."""
        return False

    def metrics(self, state: Any, done: Array) -> Metrics:
        return {}

    def _game_state(self, state: Any) -> Any:
        return state_finder(self.layers[0], self.game)(state)


class Punctual(Family):
    steps_late = 0


class Cooperative(Punctual):
    one_team = True


class SwitchRiddle(Cooperative):
    def decided(self, state: Any, reward: Array) -> ArrayLike:
        return reward.any()


class Hanabi(Family):
    one_team = True

    def acting(self, state: Any) -> ArrayLike:
        """The last action is to wait, which is legal only for the players whose turn it is not."""
        legal = self.game.get_legal_moves(self._game_state(state))
        return jnp.stack(self.by_agent(legal))[:, -1] == 0


class WorldComm(Family):
    @property
    def sides(self) -> Sequence[Any]:
        """The leader is a class of its own."""
        return ["adversary" in agent for agent in self.agents]


class SMAX(Family):
    def decided(self, state: Any, reward: Array) -> ArrayLike:
        return ~self._standing(state).all()

    def metrics(self, state: Any, done: Array) -> Metrics:
        """A side wins only by outliving the other, whatever damage it was paid for."""
        standing = self._standing(state)
        won = standing & ~standing[::-1] & done
        return {"won": rate(won if len(set(self.sides)) == 2 else won[self.sides[0]], done)}

    def _standing(self, state: Any) -> Array:
        """`[2]`: whether the allies and the enemies have a unit left."""
        alive, allies = self._game_state(state).unit_alive, self.game.num_allies
        return jnp.stack([alive[:allies].any(), alive[allies:].any()])


class Storm(Punctual):
    def observations(self, obs: Any) -> list[Any]:
        """It stacks the views on the first axis, and the inventories on the last."""
        if not (isinstance(obs, Mapping) and "inventory" in obs):
            return self.by_agent(obs)
        return list(zip(obs["inventory"].T, obs["observations"], strict=True))


class StormForTwo(Punctual):
    def joint(self, actions: list[Array]) -> Any:
        """It unpacks them, and would play a dict's keys."""
        return tuple(actions)


class JaxNav(Punctual):
    def legal(self, state: Any) -> None:
        """Its mask is that of the continuous actions, whichever are played."""

    def decided(self, state: Any, reward: Array) -> ArrayLike:
        robots = self._game_state(state)
        return (robots.goal_reached | robots.move_term | robots.term).all()


class Ours(Punctual):
    """One of our games, perhaps inside JaxMARL's wrappers."""

    @property
    def alike(self) -> bool:
        return self.game.env.symmetric

    def acting(self, state: Any) -> ArrayLike:
        return self._game_state(state).timestep.active

    def decided(self, state: Any, reward: Array) -> ArrayLike:
        return self._game_state(state).timestep.terminated


_BY_CLASS = {
    "AsJaxMARL": Ours,
    "CoinGame": Punctual,
    "HanabiEnv": Hanabi,
    "InTheGrid": Storm,
    "InTheGrid_2p": StormForTwo,
    "InTheMatrix": Punctual,
    "JaxNav": JaxNav,
    "Overcooked": Cooperative,
    "OvercookedV2": Cooperative,
    "SMAX": SMAX,
    "SimpleWorldCommMPE": WorldComm,
    "SwitchRiddle": SwitchRiddle,
}


def family_of(layers: Sequence[Any]) -> Family:
    for layer in layers:
        for kind in type(layer).__mro__:
            if kind.__module__.startswith("jaxmarl") and kind.__name__ in _BY_CLASS:
                return _BY_CLASS[kind.__name__](layers, layer)
    return Family(layers, layers[-1])

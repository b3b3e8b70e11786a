"""Helpers for scripted players, which know only their own view."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.envs.grid import geometry
from jaxmarl_social.envs.grid.beams import Beam
from jaxmarl_social.envs.grid.geometry import MOVES, STEPS, Window
from jaxmarl_social.envs.numerics import default_numerics

_FAR = 1000
_STEPS = np.array([(0, 0), *STEPS.values()], np.int32)  # the places that the first five actions lead to


class Sight:
    """One seat's view, for a scripted player. `GridGame.sight` makes it.

    `sight["apple"]` is that plane, bool `[rows, columns]`, in which the seat faces up. The methods that choose return
    weights of the game's actions, as a `Strategy` does.

    Attributes:
        places: `[rows, columns, 2]`, each cell of the view as (cells ahead, cells to the right).
    """

    def __init__(self, planes: dict[str, Array], window: Window, actions: tuple[str, ...]) -> None:
        self._planes, self._window, self._actions = planes, window, actions
        self.places = window.places

    def __getitem__(self, plane: str) -> Array:
        if plane not in self._planes:
            raise ConfigError(unknown("plane", plane, self._planes))
        return self._planes[plane]

    def play(self, action: str) -> Array:
        """Chooses the action of that name."""
        if action not in self._actions:
            raise ConfigError(unknown("action", action, self._actions))
        return jax.nn.one_hot(self._actions.index(action), len(self._actions))

    def neighbours(self, things: Array, radius: float) -> Array:
        """For each cell of the view, how many other cells within a Euclidean distance hold `things`."""
        return geometry.neighbours(things, radius)

    def in_reach(self, beam: Beam, targets: Array, stops: Array | bool = False) -> Array:
        """Whether a shot would reach one of `targets`. Each lane ends at a wall, and at the first of `stops`."""
        window, ends, found = self._window, self["wall"] | stops, jnp.bool(False)
        for lane in beam.places:
            going = jnp.bool(True)
            for ahead, right in lane[lane[:, 0] <= window.ahead].tolist():
                found |= going & targets[window.ahead - ahead, window.side + right]
                going &= ~ends[window.ahead - ahead, window.side + right]
        return found

    @default_numerics
    def head_for(self, wanted: Array, avoid: Array | bool = False) -> Array:
        """Chooses the free steps that come closer to a `wanted` cell as the crow flies, or else a stroll."""
        distances = np.abs(self.places - _STEPS[:, None, None]).sum(-1).reshape(len(_STEPS), -1).astype(np.float32)
        return self._closer(jnp.where(wanted.ravel(), distances, _FAR).min(-1), self._blocked(avoid))

    @default_numerics
    def route_to(self, wanted: Array, avoid: Array | bool = False) -> Array:
        """Like `head_for`, but by the shortest way in view round walls, players and `avoid`. It takes longer to run.

        A `wanted` cell that cannot be entered, such as another player's, is approached.
        """
        blocked = self._blocked(avoid)

        def spread(_: int, distances: Array) -> Array:
            padded = jnp.pad(distances, 1, constant_values=_FAR)
            vertical = jnp.minimum(padded[:-2, 1:-1], padded[2:, 1:-1])
            horizontal = jnp.minimum(padded[1:-1, :-2], padded[1:-1, 2:])
            return jnp.where(blocked, distances, jnp.minimum(distances, jnp.minimum(vertical, horizontal) + 1))

        distances = jax.lax.fori_loop(0, sum(wanted.shape), spread, jnp.where(wanted, 0, _FAR).astype(jnp.int16))
        return self._closer(self._after_steps(distances), blocked)

    def _blocked(self, avoid: Array | bool) -> Array:
        return self["wall"] | self["other"] | avoid

    def _after_steps(self, plane: Array) -> Array:
        return plane[self._window.ahead - _STEPS[:, 0], self._window.side + _STEPS[:, 1]]

    def _closer(self, distances: Array, blocked: Array) -> Array:
        free = ~self._after_steps(blocked)
        closer = free & (distances < distances[0])
        stroll = jnp.concatenate([free * np.array([0, 12, 0, 1, 1]), jnp.ones(2)])  # mostly forward, with some turns
        weights = jnp.where(closer.any(), jnp.pad(closer, (0, 2)), stroll)
        return jnp.pad(weights, (0, len(self._actions) - len(MOVES)))

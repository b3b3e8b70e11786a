"""Agents' action spaces as the one space that all our seats share."""

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.spaces import Box, Discrete, Space

_NO_BOUND = 1e30  # Gym's environments write the largest float for it.


class Actions:
    """Agents with fewer choices or parts than others are padded.

    Attributes:
        space: the space that all our seats share.
        alike: whether no agent is padded.
    """

    def __init__(self, spaces: Sequence[Any]) -> None:
        self._spaces, kinds = spaces, sorted(set(map(_kind, spaces)))
        self.space: Space
        if kinds == ["Box"]:
            self._sizes = [[math.prod(space.shape)] for space in spaces]
            self.space = Box(parts=max(self._sizes)[0])
        elif kinds in (["Discrete"], ["MultiDiscrete"]):
            self._sizes = [np.ravel(x.n if hasattr(x, "n") else x.num_categories).tolist() for x in spaces]
            parts = max(map(len, self._sizes)) if kinds == ["MultiDiscrete"] else None
            self.space = Discrete(choices=max(map(max, self._sizes)), parts=parts)
        else:
            raise ConfigError(f"its actions must be all Discrete, MultiDiscrete or Box, but are {', '.join(kinds)}.")
        self.alike = all(sizes == self._sizes[0] for sizes in self._sizes)

    def theirs(self, actions: Array) -> list[Array]:
        """Each agent's action in its own space, from ours, `[seats, ...]`."""
        agents = list(zip(self._spaces, self._sizes, actions, strict=True))
        if isinstance(self.space, Box):
            return [_stretched(action[: sizes[0]].reshape(space.shape), space) for space, sizes, action in agents]
        if self.space.parts:
            return [jnp.clip(action[: len(sizes)], 0, np.array(sizes) - 1) for _, sizes, action in agents]
        return [jnp.clip(action, 0, sizes[0] - 1) for _, sizes, action in agents]

    def mask(self, legal: Sequence[Array] | None) -> Array:
        """`[seats, ..., choices]` from each agent's legal actions. Where none is legal, or None is given, all are."""
        space: Any = self.space
        parts = space.parts or 1
        sizes = np.array([sizes + [1] * (parts - len(sizes)) for sizes in self._sizes])
        mask = exists = jnp.arange(space.choices) < sizes[..., None]
        if legal is not None:
            mask = exists & jnp.stack([self._by_part(*pair) for pair in zip(legal, self._sizes, strict=True)])
            mask = jnp.where(mask.any(-1, keepdims=True), mask, exists)
        return mask.reshape(len(sizes), *space.shape, space.choices)

    def _by_part(self, legal: Array, sizes: list[int]) -> Array:
        """`[parts, choices]`, from the parts' masks in a row or one above the other."""
        space: Any = self.space
        widths = sizes if jnp.size(legal) == sum(sizes) else [max(sizes)] * len(sizes)
        if jnp.size(legal) != sum(widths):
            raise ConfigError(f"it masks {jnp.size(legal)} actions of an agent that has {sum(sizes)}.")
        rows = jnp.split(jnp.ravel(legal).astype(bool), np.cumsum(widths)[:-1])
        padded = jnp.stack([jnp.pad(row, (0, space.choices - len(row))) for row in rows])
        return jnp.pad(padded, ((0, (space.parts or 1) - len(rows)), (0, 0)))


def _kind(space: Any) -> str:
    """Gymnax's spaces and subclasses count too."""
    marks = {"n": "Discrete", "num_categories": "MultiDiscrete", "low": "Box"}
    return next((kind for mark, kind in marks.items() if hasattr(space, mark)), type(space).__name__)


def _stretched(action: Array, space: Any) -> Array:
    """From -1..1 to the space's bounds. Towards a missing bound, an action is neither stretched nor clipped."""
    has_low, has_high = np.abs(space.low) < _NO_BOUND, np.abs(space.high) < _NO_BOUND
    low = np.where(has_low, space.low, np.where(has_high, np.subtract(space.high, 2), -1)).astype(np.float32)
    high = np.where(has_high, space.high, low + 2).astype(np.float32)
    action = jnp.clip(action, np.where(has_low, -1, -np.inf), np.where(has_high, 1, np.inf))
    return (action + 1) / 2 * (high - low) + low

"""How a mechanism's action is joined to the game's, and taken apart again.

The joined action lists the game's parts and then the added ones. In a continuous game, an added choice among n is a
number from -0.5 to n - 0.5, which is rounded.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.spaces import Box, Discrete, Space, joined_spaces


class AddedActions(NamedTuple):
    """The two spaces of a seat. 0 is the neutral value of every added part."""

    game: Any
    added: Any

    def check(self) -> None:
        if not isinstance(self.added, Discrete | Box):
            raise ConfigError(f"its added_space must be a js.Discrete or a js.Box, got {self.added!r}.")
        if isinstance(self.added, Box):
            low, high = self.added.bounds()
            if isinstance(self.game, Discrete):
                raise ConfigError("adds a continuous action, which needs a game with continuous actions.")
            if np.any(low > 0) or np.any(high < 0):
                raise ConfigError("the bounds of its added_space must include 0, which is the neutral action.")

    @property
    def space(self) -> Space:
        added = self.added
        if isinstance(self.game, Box) and isinstance(added, Discrete):
            added = Box(low=-0.5, high=[size - 0.5 for size in added.sizes])
        return joined_spaces([self.game, added])

    def split(self, actions: Array, legal: Any) -> tuple[Array, Array]:
        """The game's actions and the added ones, from `[seats, parts]`. A choice that is not `legal` is neutral."""
        seats, count = len(actions), math.prod(self.game.shape)
        moves = actions[:, :count].reshape(seats, *self.game.shape)
        choices = actions[:, count:].reshape(seats, *self.added.shape)
        if isinstance(self.added, Box):
            return moves, self.added.clip(choices)
        if isinstance(self.game, Box):
            choices = jnp.clip(jnp.round(choices), 0, np.reshape(self.added.sizes, (1, *self.added.shape)) - 1)
        choices = choices.astype(jnp.int32)
        return moves, jnp.where((jax.nn.one_hot(choices, self.added.choices, dtype=bool) & legal).any(-1), choices, 0)

    def by_choice(self, of_game: Array, of_added: Array) -> Array:
        """Masks or weights `[..., *shape, choices]` of both spaces, as one array `[..., parts, choices]`."""
        rows = []
        for values, space in ((of_game, self.game), (of_added, self.added)):
            values = values if space.shape else values[..., None, :]
            spare = max(self.game.choices, self.added.choices) - space.choices
            rows.append(jnp.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, spare)]))
        return jnp.concatenate(rows, -2)

    def with_neutral(self, choice: Any) -> Any:
        """What a strategy of the game chose, with the neutral action after it."""
        if isinstance(self.game, Discrete):
            neutral = jax.nn.one_hot(np.zeros(self.added.shape, int), self.added.choices, dtype=jnp.float32)
            return self.by_choice(
                jnp.broadcast_to(choice, (*self.game.shape, self.game.choices)).astype(jnp.float32), neutral
            )
        if isinstance(choice, tuple):
            return tuple(map(self.with_neutral, choice))
        move = jnp.broadcast_to(jnp.asarray(choice, jnp.float32), self.game.shape)
        return jnp.pad(move, (0, math.prod(self.added.shape)))

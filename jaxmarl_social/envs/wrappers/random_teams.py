"""Random teams, for which every way to write the number of seats as a sum of sizes is equally likely."""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up, ranks
from jaxmarl_social.envs import random
from jaxmarl_social.envs.spaces import draw

MAX_TABULATED = 10_000  # 33 seats can be divided in more ways, and 100 in 190 million.


class Divisions(NamedTuple):
    """Of `seats` into teams of `least` to `most`. If only one size is left, the seats left over form a smaller team."""

    seats: int
    least: int
    most: int

    def number(self) -> float:
        return 1 if self._is_fixed else self._counts()[self.seats].sum()

    def draw(self, key: Array) -> Array:
        """Each seat's team, `[seats]`."""
        if self.number() > MAX_TABULATED:
            size_key, seat_key = random.split(key)
            return self._draw_in_turn(size_key)[random.permutation(seat_key, self.seats)]
        labels = np.array([np.repeat(np.arange(len(sizes)), sizes) for sizes in self._listed()], np.int32)
        words = random.bits(key, (1 + self.seats,))
        return look_up(labels, random.below(words[0], len(labels)), ranks(words[1:]))

    @property
    def _is_fixed(self) -> bool:
        return self.seats < self.least or self.least == self.most

    def _listed(self) -> Iterator[tuple[int, ...]]:
        if self._is_fixed:
            return iter([(self.least,) * (self.seats // self.least) + (self.seats % self.least,)])
        counts = self._counts()

        def falling(total: int, most: int) -> Iterator[tuple[int, ...]]:
            if total == 0:
                yield ()
                return
            for first in np.flatnonzero(counts[total, : most + 1]).tolist():
                yield from ((first, *rest) for rest in falling(total - first, first))

        return falling(self.seats, self.most)

    def _counts(self) -> np.ndarray:
        """`[total, size]`: in how many ways `total` seats divide so that the largest team has this size."""
        counts = np.zeros((self.seats + 1, self.seats + 1))
        counts[0, 0] = 1
        for total in range(1, self.seats + 1):
            for size in range(self.least, min(self.most, total) + 1):
                counts[total, size] = counts[total - size, : size + 1].sum()
        return counts

    def _draw_in_turn(self, key: Array) -> Array:
        """The teams of the seats in a row, largest first. A size is as likely as the divisions that it leaves open."""
        counts, sizes = jnp.asarray(self._counts(), jnp.float32), np.arange(self.seats + 1)

        def next_team(carry: tuple[Array, Array], key: Array) -> tuple[tuple[Array, Array], Array]:
            left, most = carry
            size = draw(key, jnp.where(sizes <= most, counts[left], 0))
            return (left - size, size), self.seats - left + size

        everyone = jnp.int32(self.seats)
        ends = jax.lax.scan(next_team, (everyone, everyone), random.split(key, self.seats // self.least))[1]
        return jnp.searchsorted(ends, np.arange(self.seats), side="right").astype(jnp.int32)

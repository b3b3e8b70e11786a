"""Memories that are sampled uniformly: a queue of the newest items, and a reservoir over all of them."""

from typing import Any, Self

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxmarl_social.core import random
from jaxmarl_social.core.arrays import joined_axes, look_up
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.xla.fusion import barrier
from jaxmarl_social.core.xla.games_axis import replicated, split_games
from jaxmarl_social.learners.parts.replay.packing import Layout

_WORD = 2.0**32


def check_capacity(capacity: int, batch_size: int, key: str = "capacity") -> None:
    """For a learner's `validate`. `key` is the name of its option."""
    if capacity < batch_size:
        raise ConfigError(f"a buffer of {capacity} is smaller than a batch: batch_size is {batch_size}.", key)


def as_items(tree: Any, length: int | None = None) -> Any:
    """A rollout's `[time, games, ...]` as single steps `[items, ...]`, or as sequences `[items, length, ...]`."""
    if length is None:
        return joined_axes(tree)
    pieces = jax.tree.map(lambda x: x.reshape(len(x) // length, length, *x.shape[1:]).swapaxes(1, 2), tree)
    return joined_axes(pieces)


class Buffer(struct.PyTreeNode):
    """Items are pytrees of one structure. Methods take and return them with a leading batch axis."""

    layout: Layout = struct.field(pytree_node=False)
    rows: Array  # [capacity, words]
    size: Array  # how many rows hold an item

    @property
    def capacity(self) -> int:
        return self.rows.shape[-2]

    def read(self, slots: Array) -> Any:
        return self.layout.unpack(split_games(look_up(replicated(self.rows), barrier(split_games(slots)))))

    def sample(self, key: Array, count: int) -> Any:
        """`count` items, uniformly and with replacement. An empty buffer gives zeros."""
        return self.read(random.below(random.bits(key, (count,)), jnp.maximum(self.size, 1)))

    @staticmethod
    def _blank(item: Any, capacity: int) -> tuple[Layout, Array, Array]:
        layout = Layout.of(item)
        return layout, jnp.zeros((capacity, layout.words), jnp.uint32), jnp.int32(0)

    def _write(self, slots: Array, items: Any, added: Array) -> Self:
        """Items whose slot is `capacity` are dropped."""
        slots, packed = replicated((slots, self.layout.pack(items)))
        rows = replicated(self.rows.at[slots].set(packed, mode="drop", wrap_negative_indices=False))
        return self.replace(rows=rows, size=self.size + jnp.minimum(added, self.capacity - self.size))


class Fifo(Buffer):
    """A replay buffer that keeps the newest `capacity` items. Keep it in your learner's state.

    An item is any pytree of arrays. Methods take and return items with one leading axis, so reshape
    `[time, games, seats]` to one axis first.
    """

    cursor: Array  # the slot of the next item

    @classmethod
    def empty(cls, item: Any, capacity: int) -> Self:
        """`item` is one example, or its shapes and dtypes."""
        return cls(*cls._blank(item, capacity), jnp.int32(0))

    def add(self, items: Any, valid: Array | None = None) -> Self:
        """Append, in order, the `items` that are `valid` (by default all)."""
        slots, added = self.next_slots(items, valid)
        return self._write(slots, items, added).replace(cursor=(self.cursor + added) % self.capacity)

    def next_slots(self, items: Any, valid: Array | None = None) -> tuple[Array, Array]:
        """Where `add` would put each item (`capacity` for nowhere), and how many are valid."""
        valid, earlier, added = _counted(items, valid)
        stored = valid & (added - earlier <= self.capacity)
        return jnp.where(stored, jax.lax.rem(self.cursor + earlier, jnp.int32(self.capacity)), self.capacity), added


class Reservoir(Buffer):
    """A sample of all the items ever offered (Vitter's algorithm R), of which there may be 2^64."""

    offered: Array  # uint32 [2], the high and the low word of their number

    @classmethod
    def empty(cls, item: Any, capacity: int) -> Self:
        """`item` is one example, or its shapes and dtypes."""
        return cls(*cls._blank(item, capacity), jnp.zeros(2, jnp.uint32))

    def add(self, key: Array, items: Any, valid: Array | None = None, recency: Array | float = 0.0) -> Self:
        """Offer the `valid` items as if one by one.

        The k-th ever takes a random slot with the probability `(1 + recency) capacity / k`. Once that is below 1, an
        item's chance of being held is in proportion to `k ** recency`.
        """
        valid, earlier, added = _counted(items, valid)
        high, low = self.offered
        k = high * _WORD + low + (earlier + 1.0)
        # With 64 random bits, even a tiny probability keeps the relative precision of float32.
        coarse, fine = barrier(random.bits(key, (2, len(valid))))
        replaces = (coarse + fine / _WORD) / _WORD * k < (1 + recency) * self.capacity
        appends = earlier < self.capacity - self.size
        slots = jnp.where(appends, self.size + earlier, random.below(fine, self.capacity))
        slots = jnp.where(valid & (appends | replaces), slots, self.capacity)

        # The last claim on a slot must win, and a scatter promises no order: first mark each row with its last claim.
        claims = jnp.arange(len(valid), dtype=jnp.uint32)
        marked = self.rows.at[slots, 0].set(0, mode="drop").at[slots, 0].max(claims, mode="drop")
        slots = jnp.where(marked.at[slots, 0].get(mode="clip") == claims, slots, self.capacity)

        total = low + added.astype(jnp.uint32)
        return self.replace(rows=marked, offered=jnp.stack([high + (total < low), total]))._write(slots, items, added)


def _counted(items: Any, valid: Array | None) -> tuple[Array, Array, Array]:
    """Which items are valid, how many valid ones come before each, and how many there are."""
    if valid is None:
        count = len(jax.tree.leaves(items)[0])
        return jnp.ones(count, bool), jnp.arange(count, dtype=jnp.int32), jnp.int32(count)
    valid = replicated(valid)
    running = barrier(jnp.cumsum(valid, dtype=jnp.int32))
    return valid, running - valid, running[-1]

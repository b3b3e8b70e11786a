"""Prioritised replay (Schaul et al. 2016), in the proportional form that Ape-X uses."""

from typing import Any, Self

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core import random
from jaxmarl_social.learners.parts.replay.buffers import Fifo


class Prioritised(struct.PyTreeNode):
    """A queue whose items are drawn in proportion to their positive priorities. The caller applies any exponent.

    `sums` and `minima` are binary trees: node 1 is the root, node i has the children 2i and 2i + 1, and the second
    half holds the priorities. Parents are recomputed from their children, so rounding errors never pile up.
    """

    queue: Fifo
    sums: Array
    minima: Array

    @classmethod
    def empty(cls, item: Any, capacity: int) -> Self:
        nodes = 2 << (capacity - 1).bit_length()
        return cls(Fifo.empty(item, capacity), jnp.zeros(nodes, jnp.float32), jnp.full(nodes, jnp.inf, jnp.float32))

    @property
    def size(self) -> Array:
        return self.queue.size

    def add(self, items: Any, priorities: Array, valid: Array | None = None) -> Self:
        slots, _ = self.queue.next_slots(items, valid)
        return self.replace(queue=self.queue.add(items, valid)).reprioritise(slots, priorities)

    def sample(self, key: Array, count: int, beta: ArrayLike) -> tuple[Any, Array, Array]:
        """`count` items, their slots, and their importance weights (P / P_min)^-beta, with P_min over the buffer."""

        def descend(_: int, position: tuple[Array, Array]) -> tuple[Array, Array]:
            node, point = position
            left, right = self.sums[2 * node], self.sums[2 * node + 1]
            goes_right = (point >= left) & (right > 0)
            return 2 * node + goes_right, jnp.where(goes_right, point - left, point)

        start = (jnp.ones(count, jnp.int32), random.uniform(key, (count,)) * self.sums[1])
        nodes, _ = jax.lax.fori_loop(0, self._depth, descend, start)
        slots = nodes - len(self.sums) // 2
        weights = jnp.where(self.size > 0, (self.sums[nodes] / self.minima[1]) ** -jnp.asarray(beta), 0.0)
        return self.queue.read(slots), slots, weights

    def reprioritise(self, slots: Array, priorities: Array) -> Self:
        """Slots that hold no item are ignored."""
        nodes, held = slots + len(self.sums) // 2, slots < self.size

        def put(tree: Array, nodes: Array, values: Array) -> Array:
            return tree.at[jnp.where(held, nodes, len(tree))].set(values.astype(tree.dtype), mode="drop")

        def ascend(_: int, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            sums, minima, nodes = carry
            left, right = nodes & ~1, nodes | 1
            return (
                put(sums, nodes >> 1, sums[left] + sums[right]),
                put(minima, nodes >> 1, jnp.minimum(minima[left], minima[right])),
                nodes >> 1,
            )

        sums = put(self.sums, nodes, priorities)
        # Read back, so that both trees agree on a slot that was given two priorities.
        start = (sums, put(self.minima, nodes, sums[nodes]), nodes)
        sums, minima, _ = jax.lax.fori_loop(0, self._depth, ascend, start)
        return self.replace(sums=sums, minima=minima)

    @property
    def _depth(self) -> int:
        return len(self.sums).bit_length() - 2

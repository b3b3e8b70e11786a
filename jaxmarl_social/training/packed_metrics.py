"""Metrics as one array, which leaves a device in one transfer where each metric would take two."""

import dataclasses
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmarl_social.core.metrics import Metrics


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class PackedMetrics:
    values: Any  # [..., entries]: every total and count, flattened and joined; None if there are none
    structure: Any = dataclasses.field(metadata={"static": True})
    shapes: tuple[tuple[int, ...], ...] = dataclasses.field(metadata={"static": True})

    def unpacked(self) -> Metrics:
        """On the host. Each array has the leading axes of `values`."""
        if self.values is None:
            return {}
        ends = np.cumsum([math.prod(shape) for shape in self.shapes], dtype=int)
        parts = zip(np.split(self.values, ends, axis=-1)[:-1], self.shapes, strict=True)
        return self.structure.unflatten([part.reshape(part.shape[:-1] + shape) for part, shape in parts])


def packed(metrics: Metrics) -> PackedMetrics:
    leaves, structure = jax.tree.flatten(metrics)
    # An empty array cannot be gathered from several devices.
    values = jnp.concatenate([jax.lax.reshape(x, (np.size(x),)) for x in leaves]) if leaves else None
    return PackedMetrics(values, structure, tuple(map(np.shape, leaves)))

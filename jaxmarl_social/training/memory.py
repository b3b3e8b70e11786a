"""Refusing a job that cannot fit, from its shapes and before anything is allocated."""

from pathlib import Path
from typing import Any

import jax
import psutil

from jaxmarl_social.algorithms.base import Algorithm
from jaxmarl_social.core.errors import ConfigError

# The states, their successors while a chunk runs, and the host's copy while a checkpoint is written.
COPIES = 3
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """In bytes: of the accelerators together, or else of this machine or its container."""
    reported = [(device.memory_stats() or {}).get("bytes_limit", 0) for device in jax.local_devices()]
    if all(reported):
        return sum(reported)
    limits = [Path(path).read_text().strip() for path in _CGROUP_LIMITS if Path(path).exists()]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdecimal())])


def check_memory(algorithm: Algorithm, state_shapes: Any, seeds: int) -> None:
    """The estimate is a lower bound: it counts the states, and the observations of one rollout."""
    rollout = algorithm.steps_per_update * algorithm.env.num_agents * _bytes(algorithm.env.observation_space)
    needed = COPIES * _bytes(state_shapes) + rollout
    if needed > (limit := memory_limit()):
        sizes = ("num_envs", "rollout_steps") if rollout > needed / 2 else algorithm.store_sizes or ("num_envs",)
        raise ConfigError(
            f"{seeds} seeds need about {needed / 1e9:,.1f} GB ({needed / seeds / 1e9:,.2f} GB each), but there is "
            f"only {limit / 1e9:,.1f} GB of memory. Lower {' or '.join(['seeds', *(f'algo.{s}' for s in sizes)])}."
        )


def _bytes(shapes: Any) -> int:
    return sum(x.size * x.dtype.itemsize for x in jax.tree.leaves(shapes))

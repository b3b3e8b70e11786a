"""How many devices a job's runs are spread over, and how many share each run."""

import math
from typing import Any, NamedTuple

import jax

from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.learners.base import Algorithm

# The least of an `update_size` that repays a device's waits for the others. The CPU's is measured, by
# `python -m benchmarks.devices`. An accelerator's is a guess: below it, launches bind it and splitting saves none.
CPU_SHARE, ACCELERATOR_SHARE = 12_000_000, 1_000_000_000


class Placement(NamedTuple):
    """A grid of devices. Each row trains `runs_per_row` runs, and splits their games over its `devices_per_run`."""

    rows: int
    devices_per_run: int
    runs_per_row: int


def placement(algorithm: Algorithm, runs: int, devices_per_run: int | None = None) -> Placement:
    """A run gets at most `devices_per_run`, and by default the spare ones that its updates are large enough for."""
    devices, hosts = jax.device_count(), jax.process_count()
    most = min(devices_per_run or max(devices // runs, 1), devices if algorithm._splits_games else 1)
    if most > 1 and not devices_per_run:
        weights = jax.eval_shape(algorithm.init, jax.random.key(0)).weights
        most = min(most, update_size(algorithm, weights) // (CPU_SHARE if on_cpu() else ACCELERATOR_SHARE))
    shares = algorithm.num_envs if devices_per_run else algorithm._independent_shares
    divided = shares if hosts == 1 else math.gcd(shares, devices)  # With several hosts, every device must take part.
    per_run = max((count for count in range(1, most + 1) if divided % count == 0), default=1)
    runs_per_row = math.ceil(runs / (devices // per_run))
    return Placement(math.ceil(runs / runs_per_row) if hosts == 1 else devices // per_run, per_run, runs_per_row)


def update_size(algorithm: Algorithm, weights: Any) -> int:
    """The number of one run's `weights` times the game steps of an update, to which its arithmetic is proportional."""
    return sum(x.size for x in jax.tree.leaves(weights)) * algorithm.steps_per_update

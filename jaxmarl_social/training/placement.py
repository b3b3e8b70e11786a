"""A job's runs are spread over all devices. If there are fewer runs than devices, several devices may share one run.

On a CPU each core is a device, up to `SLURM_CPUS_PER_TASK` if that is set. A run that was saved on one number of
devices resumes on any other.

Devices that share a run split its games, minibatches and replay samples, and average its gradients. The random numbers
are the same, so the run equals an unsplit one to rounding, which training may then amplify. Each device holds the run's
whole state, including any replay buffer.

- An update's size is its game steps times the number of weights. By default a run takes one CPU device for each 12
  million of that size, and one accelerator for each billion. The second figure is a guess, so time `devices_per_run` on
  your hardware, for example with `python -m benchmarks.devices`.
- The number of devices must divide `num_envs`, and with several hosts also the number of all devices.
- By default a device plays whole `groups` of a pool, and a run with a pool whose episodes end out of step with its
  rollouts is not split.
- Meta-shapers, PSRO and learners that use `jax.pure_callback` or `io_callback` are never split.
- The devices wait for each other at every gradient step. If other programs use the cores, set `devices_per_run=1`.
"""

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

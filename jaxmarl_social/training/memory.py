"""A job estimates its memory from the shapes of its arrays, before anything is allocated.

A device needs its runs' states and the compiler's working memory. A host's process needs its own runs' states, which
pass through it to be saved, and a few pieces of a checkpoint. The host has the machine's memory or its control group's
limit, divided among the job's processes. The jobs of a `--multirun` do not count each other.

If the runs do not fit, fewer are vmapped together. If they still do not fit, the seeds are trained in parts under
`parts/`, which are then joined. Each part has every setting of a sweep, and applies a `stop` rule on its own. If even
one run does not fit, the job is refused with a message that names the key to lower.

The estimate was fitted to jobs on a CPU, and has not been measured on an accelerator. `python -m benchmarks.memory`
sets it beside measured peaks.
"""

import functools
import platform
from pathlib import Path
from typing import NamedTuple

import jax
import psutil

from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.arrays import size_in_bytes
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.xla.backend import on_cpu
from jaxmarl_social.core.xla.hosts import shared
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.training.programs import Programs

PIECE_BYTES = 2**26  # of the states that are saved or read at a time, unless one run has more
# As `python -m benchmarks.memory` measures them: the copies made in saving a piece, and what compiling leaves behind.
_PIECE_COPIES, _COMPILER_BYTES = 4, 6e8
_WEIGHT_COPIES = 6  # An optimiser's moments, gradients and target networks come to fewer than this.


class TooManyRunsError(ConfigError):
    """The runs do not fit together, but `fitting` of them would."""

    def __init__(self, problem: str, fitting: int) -> None:
        super().__init__(problem)
        self.fitting = fitting


class Memory(NamedTuple):
    """Peaks in bytes. The memory of a CPU's devices is also the host's."""

    device: int  # of each
    host: int  # of each process


class _Budget(NamedTuple):
    """One kind of memory, summed over the job's devices or processes."""

    name: str
    limit: float
    fixed: float  # whatever the runs
    held: float  # for each run
    working: float  # for each run that is being computed

    def needed(self, runs: int, at_once: int) -> float:
        return self.fixed + runs * self.held + at_once * self.working

    def fitting(self, at_once: int) -> int:
        free = self.limit - self.fixed
        return int(max(free // (self.held + self.working), (free - at_once * self.working) // self.held))


def checked_memory(programs: Programs, working: float, at_once: int, gigabytes: float | None) -> Memory:
    """Each of the `at_once` runs being computed takes `working` bytes. `gigabytes` limits all devices together."""
    runs, (rows, per_run, _), hosts = len(programs.runs), programs.placement, jax.process_count()
    state = size_in_bytes(programs.host_shapes) / runs
    on_devices = state * per_run * programs.placement.runs_per_row * rows / runs  # with the padding
    device_limit, host_limit, in_use = _limits()
    device = _Budget("device", gigabytes * 1e9 if gigabytes else device_limit * rows * per_run, 0, on_devices, working)
    saving = _PIECE_COPIES * state * min(runs_in_a_piece(state), runs / hosts)
    held, fixed = state, saving  # An accelerator's states pass through the host to be saved or restored.
    if on_cpu():
        # It saves between chunks, in their working memory. Each array that it restores is briefly there twice.
        largest = max(map(size_in_bytes, jax.tree.leaves(programs.host_shapes))) / runs
        held, fixed = on_devices + largest, max(saving - working * at_once / hosts, 0)
    host = _Budget("host", host_limit * hosts, (in_use + _COMPILER_BYTES + fixed) * hosts, held, working * on_cpu())
    for budget in sorted((device, host), key=lambda budget: budget.fitting(at_once)):
        _check(budget, runs, at_once, programs)
    return Memory(int(device.needed(runs, at_once) / (rows * per_run)), int(host.needed(runs, at_once) / hosts))


def runs_in_a_piece(state_bytes: float) -> int:
    return max(int(PIECE_BYTES // state_bytes), 1)


def rollout_bytes(algorithm: Algorithm) -> int:
    """A lower bound of one run's working memory, which needs no compiling: the observations of one rollout."""
    return algorithm._steps_held * algorithm.env.num_agents * size_in_bytes(algorithm.env.observation_space)


def keys_to_lower(programs: Programs, working: bool) -> str:
    """The keys that set the size of one run's `working` memory, or else of its state."""
    algorithm, scratch = programs.variants[0].algorithm, programs.scratch_bytes
    runs, state = len(programs.runs), size_in_bytes(programs.host_shapes)
    needed = max(programs.working_bytes / programs.at_once, rollout_bytes(algorithm)) if working else state / runs
    if working and scratch.get("evaluate", 0) > scratch.get("train", 0):
        return "evaluation.episodes"
    networks = algorithm.nested(Network)
    if networks and _WEIGHT_COPIES * size_in_bytes(programs.host_shapes.weights) / runs >= needed:
        return f"the sizes in algo.{next(iter(networks))}"
    sizes = ("num_envs", "rollout_steps") if working else algorithm.store_sizes or ("num_envs",)
    return " or ".join(f"algo.{size}" for size in sizes)


def host_memory() -> int:
    """The machine's, or the lowest limit of this process's control groups, as a container or SLURM sets them."""
    limits, listing = [str(psutil.virtual_memory().total)], Path("/proc/self/cgroup")
    for line in listing.read_text().splitlines() if listing.exists() else ():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (group, *group.parents):
            files = (
                Path("/sys/fs/cgroup", folder, "memory.max"),
                Path("/sys/fs/cgroup/memory", folder, "memory.limit_in_bytes"),
            )
            limits += [file.read_text().strip() for file in files if file.exists()]
    return min(int(limit) for limit in limits if limit.isdecimal())


def _limits() -> tuple[float, float, float]:
    """Of a device and of a process, and what a process has taken. All hosts get the same, and so decide alike."""
    device = min((x.memory_stats() or {}).get("bytes_limit", 2**62) for x in jax.local_devices())
    machines, devices, hosts, in_use = zip(*shared((platform.node(), device, host_memory(), _in_use())), strict=True)
    host = min(memory / machines.count(name) for name, memory in zip(machines, hosts, strict=True))
    return min(devices), host, max(in_use)


@functools.cache
def _in_use() -> int:
    """Before the first job, so that the parts of a run are all judged alike."""
    return psutil.Process().memory_info().rss


def _check(budget: _Budget, runs: int, at_once: int, programs: Programs) -> None:
    if (needed := budget.needed(runs, at_once)) <= budget.limit:
        return
    there_is = f"there is only {_gb(budget.limit)} of {budget.name} memory"
    if (fitting := min(budget.fitting(at_once), runs - 1)) < 1:
        lower = keys_to_lower(programs, budget.working > budget.held)
        raise ConfigError(f"one run needs about {_gb(budget.needed(1, 1))}, but {there_is}. Lower {lower}.")
    problem = f"{runs} runs need about {_gb(needed)} together, but {there_is}, in which {fitting} fit. Lower seeds."
    raise TooManyRunsError(problem, fitting)


def _gb(size: float) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e9 else 4}f} GB"

"""The only training loop. Compiled chunks of updates alternate with evaluation and whatever observes the job."""

import dataclasses
import time
import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmarl_social.agents.base import Agent, seated
from jaxmarl_social.algorithms.base import Algorithm
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.metrics import Metrics, added, as_numbers
from jaxmarl_social.envs import as_judged
from jaxmarl_social.evaluation.evaluators import Evaluator, default_evaluators
from jaxmarl_social.training.memory import check_memory
from jaxmarl_social.training.programs import CURVES, FINAL, Programs
from jaxmarl_social.training.schedule import Schedule

Row = dict[str, float]


@dataclasses.dataclass
class Progress:
    """How far a job has come. A checkpoint stores this beside the states."""

    update: int = 0
    diverged: dict[int, int] = dataclasses.field(default_factory=dict)  # seed -> the update that found it non-finite
    reached_target: bool = False
    compile_seconds: float = 0.0
    run_seconds: float = 0.0
    cpu_seconds: float = 0.0


class Observer:
    """Told about a job between its chunks."""

    def started(self, job: "Job") -> None:
        """The programs are compiled and the states are ready."""

    def logged(self, job: "Job", rows: list[Row]) -> None:
        """`rows` has one entry for each seed that is still finite."""

    def stopped(self, job: "Job") -> None:
        """The job is over or was interrupted; `job.final` tells which."""


class Job:
    """Every seed of one algorithm, trained in step."""

    def __init__(
        self, algorithm: Algorithm, schedule: Schedule, evaluators: Sequence[Evaluator], greedy: bool = False
    ) -> None:
        self.algorithm, self.schedule, self.seeds = algorithm, schedule, schedule.seed_list
        self.last_update = schedule.last_update(algorithm.steps_per_update)
        self.programs = Programs(algorithm, evaluators, self.seeds, greedy, schedule.group_size)
        self.progress = Progress()
        self.states: Any = None
        self.initial_weights: Any = None
        self.final: dict[str, np.ndarray] | None = None
        self.interrupted = False
        check_memory(algorithm, self.programs.state_shapes, len(self.seeds))
        self._check_stop_rule()

    @property
    def env_steps(self) -> int:
        """For each run."""
        return self.progress.update * self.algorithm.steps_per_update

    @property
    def finite(self) -> np.ndarray:
        return np.array([seed not in self.progress.diverged for seed in self.seeds])

    @property
    def finished(self) -> bool:
        return self.progress.update >= self.last_update or self.progress.reached_target or not self.finite.any()

    def run(self, observers: Sequence[Observer] = ()) -> None:
        """Train from `states` and `progress` if they were set, and otherwise from the start."""
        self.programs.compile()
        self.progress.compile_seconds += self.programs.compile_seconds
        self._clock = (time.perf_counter(), time.process_time())
        if self.states is None:
            self.states = self._fresh_states()
        for observer in observers:
            observer.started(self)
        while not (self.finished or self.interrupted):
            rows = self._chunk()
            for observer in observers:
                observer.logged(self, rows)
        if self.finished:
            rounds = (self.programs.evaluate(self.states, FINAL, index) for index in range(self.schedule.final_rounds))
            self.final = self._numbers(reduce(added, rounds))
        self._count_time()
        for observer in observers:
            observer.stopped(self)

    def interrupt(self) -> None:
        """Stop after the current chunk. Safe to call from a signal handler."""
        self.interrupted = True

    def _fresh_states(self) -> Any:
        states = self.programs.init()
        if self.initial_weights is not None:
            warmed = jax.jit(jax.vmap(self.algorithm.warm_start))(
                states, self.programs.to_devices(self.initial_weights)
            )
            states = self.programs.to_devices(self.programs.to_host(warmed), self.programs.state_shapes)
        return states

    def _chunk(self) -> list[Row]:
        """Train up to the next logged update. The untrained agents are logged too, so that curves start at 0."""
        progress, every = self.progress, self.schedule.log_every
        rows = self._rows(self._numbers(self.programs.evaluate(self.states, CURVES, 0))) if progress.update == 0 else []
        updates = min(every - progress.update % every, self.last_update - progress.update)
        self.states, metrics, finite = self.programs.advance(self.states, updates)
        progress.update += updates
        for seed in np.array(self.seeds)[self.finite & ~finite].tolist():
            progress.diverged[seed] = progress.update
            warnings.warn(f"seed {seed} turned non-finite by update {progress.update}; it is left out.", stacklevel=2)
        numbers = self._numbers(metrics | self.programs.evaluate(self.states, CURVES, progress.update))
        if (stop := self.schedule.stop) and self.finite.any():
            progress.reached_target = stop.reached(numbers[stop.metric][self.finite])
        self._count_time()
        return rows + self._rows(numbers)

    def _numbers(self, metrics: Metrics) -> dict[str, np.ndarray]:
        return {name: np.where(self.finite, values, np.nan) for name, values in as_numbers(metrics, 1).items()}

    def _rows(self, numbers: dict[str, np.ndarray]) -> list[Row]:
        return [
            {"update": self.progress.update, "env_steps": self.env_steps, "seed": seed}
            | {name: float(values[run]) for name, values in numbers.items() if np.isfinite(values[run])}
            for run, seed in enumerate(self.seeds)
            if seed not in self.progress.diverged
        ]

    def _count_time(self) -> None:
        (wall, cpu), self._clock = self._clock, (time.perf_counter(), time.process_time())
        self.progress.run_seconds += self._clock[0] - wall
        self.progress.cpu_seconds += self._clock[1] - cpu

    def _check_stop_rule(self) -> None:
        training, evaluation = self.programs.trace()
        names = as_numbers(jax.tree.map(lambda x: np.ones(x.shape), training | evaluation), 1)
        if self.schedule.stop and self.schedule.stop.metric not in names:
            raise ConfigError(unknown("metric", self.schedule.stop.metric, names), "stop.metric")


class Result(NamedTuple):
    """What `train_agents` returns. Arrays have a leading axis of seeds."""

    algorithm: Algorithm
    seeds: tuple[int, ...]
    states: Any
    rows: list[Row]  # the learning curves, as in a run folder's metrics.jsonl
    final: dict[str, np.ndarray]  # measured on fresh episodes; NaN for a seed that diverged
    diverged: dict[int, int]

    def agent(self, seed: int, seats: Sequence[int] | None = None) -> Agent:
        """What `seed` learned, playing `seats` (by default all of them)."""
        if seed not in self.seeds:
            raise ConfigError(f"there is no seed {seed}; the seeds are {list(self.seeds)}.")
        agents = self.algorithm.saved_agents(take(self.states, self.seeds.index(seed)))["agent"]
        return seated(agents, range(self.algorithm.env.num_agents) if seats is None else seats)


class _Curves(Observer):
    def __init__(self) -> None:
        self.rows: list[Row] = []

    def logged(self, job: Job, rows: list[Row]) -> None:
        self.rows += rows


def train_agents(
    algorithm: Algorithm, *, evaluators: Sequence[Evaluator] | None = None, greedy: bool = False, **schedule: Any
) -> Result:
    """Train every seed in one compiled program, with no files. `schedule` takes the options of `Schedule`.

    `evaluators` default to self-play and the probes that suit the game; with `greedy` they see argmax play.
    """
    evaluators = default_evaluators(as_judged(algorithm.env)) if evaluators is None else evaluators
    job, curves = Job(algorithm, Schedule.create(**schedule), evaluators, greedy), _Curves()
    job.run([curves])
    assert job.final is not None
    states = take(jax.device_put(job.states, jax.local_devices()[0]), slice(len(job.seeds)))
    return Result(algorithm, job.seeds, states, curves.rows, job.final, job.progress.diverged)

"""The only training loop. Compiled chunks of updates alternate with evaluation and whatever observes the job."""

import dataclasses
import time
import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any

import jax
import numpy as np

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.metrics import Metrics, added, as_numbers
from jaxmarl_social.core.xla.hosts import anywhere
from jaxmarl_social.training.memory import TooManyRunsError, checked_memory, keys_to_lower, rollout_bytes
from jaxmarl_social.training.programs import CURVES, FINAL, Programs, Run, Variant
from jaxmarl_social.training.schedule import Schedule
from jaxmarl_social.training.sweep import run_label

Row = dict[str, float]


@dataclasses.dataclass
class Progress:
    """How far a job has come. A checkpoint stores this beside the states."""

    update: int = 0
    diverged: dict[str, int] = dataclasses.field(default_factory=dict)  # by `run_label`, the update that found it
    reached_target: bool = False
    # By version, the last update that was trained on each earlier version of the game's rules.
    earlier_rules: dict[str, int] = dataclasses.field(default_factory=dict)
    compile_seconds: float = 0.0
    run_seconds: float = 0.0
    cpu_seconds: float = 0.0


class Observer:
    """Told about a job between its chunks."""

    def started(self, job: "Job") -> None:
        """The programs are compiled and the states are ready."""

    def logged(self, job: "Job", rows: list[Row]) -> None:
        """`rows` has one entry for each run that is still finite."""

    def stopped(self, job: "Job") -> None:
        """The job is over or was interrupted; `job.final` tells which."""


class Job:
    """Every seed of every variant, trained in step. Rows and labels name a run's setting if the job is `swept`."""

    def __init__(
        self,
        variants: Sequence[Variant],
        schedule: Schedule,
        greedy: bool = False,
        swept: bool = False,
        programs: Programs | None = None,
    ) -> None:
        self.variants, self.algorithm, self.schedule, self.swept = variants, variants[0].algorithm, schedule, swept
        self.runs = [Run(setting, seed) for setting in range(len(variants)) for seed in schedule.seed_list]
        self.labels = [run_label(seed, setting if swept else None) for setting, seed in self.runs]
        self.last_update = schedule.last_update(self.algorithm.steps_per_update)
        self.programs = programs or Programs(variants, self.runs, greedy, schedule.group_size, schedule.devices_per_run)
        self.progress = Progress()
        self.states: Any = None
        self.initial_weights: Any = None
        self.final: dict[str, np.ndarray] | None = None
        self.interrupted = False
        self._check_memory(rollout_bytes(self.algorithm), at_once=1)
        self._check_stop_rule()

    def compile(self) -> None:
        """The compiler then tells the working memory. If that is too much, fewer runs are vmapped together."""
        while True:
            programs, per_run = self.programs, self.programs.placement.devices_per_run
            try:
                programs.compile()
            except NotImplementedError as error:  # as for a host callback in a user's learner
                if per_run == 1:
                    raise
                warnings.warn(f"each run stays on one device, as its games cannot be split: {error}", stacklevel=2)
                self.programs = Programs(self.variants, self.runs, programs.greedy, self.schedule.group_size, 1)
                continue
            except jax.errors.JaxRuntimeError as error:  # A GPU's compiler allocates arrays, to time its kernels.
                if "RESOURCE_EXHAUSTED" not in str(error):
                    raise
                if programs.group_size == 1 or self.schedule.group_size:
                    lower = "group_size" if programs.group_size > 1 else keys_to_lower(programs, working=True)
                    raise ConfigError(f"the device ran out of memory while compiling. Lower {lower}.") from None
                self._regroup(max(programs.group_size // 4, 1))
                continue
            at_once = programs.at_once
            try:
                return self._check_memory(programs.working_bytes / at_once, at_once)
            except TooManyRunsError as error:
                if programs.group_size == 1 or self.schedule.group_size:
                    raise
                self._regroup(min(max(error.fitting * programs.group_size // at_once, 1), programs.group_size // 2))

    @property
    def env_steps(self) -> int:
        """For each run."""
        return self.progress.update * self.algorithm.steps_per_update

    @property
    def finite(self) -> np.ndarray:
        return np.array([label not in self.progress.diverged for label in self.labels])

    @property
    def finished(self) -> bool:
        return self.progress.update >= self.last_update or self.progress.reached_target or not self.finite.any()

    def run(self, observers: Sequence[Observer] = ()) -> None:
        """Train from `states` and `progress` if they were set, and otherwise from the start."""
        self.compile()
        self.progress.compile_seconds += self.programs.compile_seconds
        self._clock = (time.perf_counter(), time.process_time())
        if self.states is None:
            self.states = self.programs.init(self.initial_weights)
        for observer in observers:
            observer.started(self)
        while not (self.finished or anywhere(self.interrupted)):
            rows = self._chunk()
            for observer in observers:
                observer.logged(self, rows)
        if self.finished:
            rounds = self.programs.evaluations(self.states, FINAL, range(self.schedule.final_rounds))
            self.final = self._numbers(reduce(added, rounds))
        self._count_time()
        for observer in observers:
            observer.stopped(self)

    def interrupt(self) -> None:
        """Stop after the current chunk. Safe to call from a signal handler."""
        self.interrupted = True

    def _chunk(self) -> list[Row]:
        """Train up to the next logged update. The untrained agents are logged too, so that curves start at 0."""
        progress, every = self.progress, self.schedule.log_every
        rows = self._rows(self._numbers(self.programs.evaluate(self.states, CURVES, 0))) if progress.update == 0 else []
        updates = min(every - progress.update % every, self.last_update - progress.update)
        self.states, metrics, finite = self.programs.advance(self.states, updates)
        progress.update += updates
        for label in np.array(self.labels)[self.finite & ~finite].tolist():
            progress.diverged[label] = progress.update
            warnings.warn(f"seed {label} turned non-finite by update {progress.update}; it is left out.", stacklevel=2)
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
            | ({"setting": setting} if self.swept else {})
            | {name: float(values[run]) for name, values in numbers.items() if np.isfinite(values[run])}
            for run, (setting, seed) in enumerate(self.runs)
            if self.labels[run] not in self.progress.diverged
        ]

    def _regroup(self, group_size: int) -> None:
        former = self.programs
        self.programs = Programs(self.variants, self.runs, former.greedy, group_size, former.placement.devices_per_run)
        self.programs.compile_seconds = former.compile_seconds

    def _check_memory(self, working: float, at_once: int) -> None:
        self.memory = checked_memory(self.programs, working, at_once, self.schedule.memory_limit)

    def _count_time(self) -> None:
        (wall, cpu), self._clock = self._clock, (time.perf_counter(), time.process_time())
        self.progress.run_seconds += self._clock[0] - wall
        self.progress.cpu_seconds += self._clock[1] - cpu

    def _check_stop_rule(self) -> None:
        if self.schedule.stop is None:
            return
        training, evaluation = self.programs.trace()
        names = as_numbers(training | evaluation, 1)
        if self.schedule.stop.metric not in names:
            raise ConfigError(unknown("metric", self.schedule.stop.metric, names), "stop.metric")

"""Progress while a job works: a bar on a terminal, and plain lines anywhere else."""

import datetime
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from jaxmarl_social.core.display import counted, number
from jaxmarl_social.core.signals import stopping_gently
from jaxmarl_social.evaluation.statistics import robust_estimate
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.jobs.plan import Plan
from jaxmarl_social.training.runner import Job, Row

_WATCHED = ("trial/reward_0", "exploitability", "self_play/success", "self_play/reward", "train/reward_0")
_SECONDS_BETWEEN_LINES = 2.0


class Terminal(JobObserver):
    """Prints a job's progress, and stops its training at Ctrl-C or SIGTERM.

    Attributes:
        signals: those that have arrived, in order.
    """

    def __init__(self, console: Console | None = None) -> None:
        self.console, self.signals = console or make_console(), list[int]()

    @property
    def stop_requested(self) -> bool:
        return bool(self.signals)

    @property
    def results_console(self) -> Console:
        return self.console

    def note(self, text: RenderableType) -> None:
        self.console.print(text)

    @contextmanager
    def progress(self) -> Iterator[Callable[[float], None] | None]:
        if not self.console.is_terminal:
            yield None
            return
        columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn()
        with Progress(*columns, console=self.console, transient=True) as bar:
            task = bar.add_task("", total=1.0)
            yield lambda done: bar.update(task, completed=done)

    @contextmanager
    def watching(self, job: Job, plan: Plan) -> Iterator[None]:
        runs, game = counted(job.schedule.seeds, "seed"), plan.experiment.config.env["name"]
        if job.swept:
            runs = f"{len(job.variants)} settings x {runs}"
        if plan.in_curriculum:
            game += f" with {job.algorithm.env.num_agents} seats"
        self.console.print(f"Training {runs} on {game} into {plan.folder.path}")
        if sharing := who_shares(job.algorithm.parameter_groups):
            self.console.print(sharing)
        columns = (BarColumn(20), MofNCompleteColumn(), TextColumn("{task.description}"))
        self.bar = Progress(*columns, console=self.console, disable=not self.console.is_terminal)
        with self.stoppable(job):
            try:
                yield
            finally:
                if not self.bar.disable:
                    self.bar.stop()

    def stoppable(self, job: Job) -> AbstractContextManager[None]:
        return stopping_gently(job.interrupt, self.signals)

    def started(self, job: Job) -> None:
        self._start_time, self._start_update, self._line_time = time.monotonic(), job.progress.update, -float("inf")
        resumed = f" Continuing from update {job.progress.update}." if job.progress.update else ""
        self.console.print(f"Compiled in {job.programs.compile_seconds:.1f} s.{resumed}")
        self._task = self.bar.add_task("", total=job.last_update, completed=job.progress.update)
        self.bar.start()

    def logged(self, job: Job, rows: list[Row]) -> None:
        now, update = time.monotonic(), job.progress.update
        per_second = (update - self._start_update) / (now - self._start_time)
        steps = per_second * job.algorithm.steps_per_update * len(job.runs)
        left = datetime.timedelta(seconds=round((job.last_update - update) / per_second))
        status = f"{steps:,.0f} steps/s  {'at most ' if job.schedule.stop else ''}{left} left"
        latest = [row for row in rows if row["update"] == update]
        if watched := next((name for name in _WATCHED if any(name in row for row in latest)), None):
            status += f"  {watched} {number(robust_estimate(row.get(watched) for row in latest).mean)}"
        self.bar.update(self._task, completed=update, description=status)
        if self.bar.disable and (job.finished or now - self._line_time >= _SECONDS_BETWEEN_LINES):
            self._line_time = now
            self.show(f"update {update}/{job.last_update}  {status}", job.finished)

    def show(self, line: str, last: bool) -> None:
        self.console.print(line)


def who_shares(groups: Sequence[Sequence[int]]) -> str:
    """A sentence on the seats that each set of weights plays. It is empty if only one seat learns."""
    shared = [seats for seats in groups if len(seats) > 1]
    if not shared:
        return "Each learning seat has its own weights." if len(groups) > 1 else ""
    sentences = [f"Seats {_listed(seats)} share one set of weights." for seats in shared]
    if len(shared) < len(groups):
        sentences.append("Every other learning seat has its own.")
    return " ".join(sentences)


def _listed(seats: Sequence[int]) -> str:
    if len(seats) > 2 and list(seats) == list(range(seats[0], seats[-1] + 1)):
        return f"{seats[0]} to {seats[-1]}"
    return f"{', '.join(map(str, seats[:-1]))} and {seats[-1]}"


def make_console(quiet: bool = False, **options: Any) -> Console:
    """Names and paths are printed as they are. Away from a terminal, nothing is wrapped or cut."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, quiet=quiet, **options)
    if not console.is_terminal:
        console.width = 200
    return console

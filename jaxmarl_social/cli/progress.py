"""Progress while a job trains: a bar on a terminal, and plain lines anywhere else."""

import datetime
import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from jaxmarl_social.evaluation.statistics import estimate
from jaxmarl_social.reporting.tables import number
from jaxmarl_social.training.runner import Job, Observer, Row

_WATCHED = ("exploitability", "self_play/success", "self_play/reward", "train/reward_0")
_SECONDS_BETWEEN_LINES = 2.0


class ProgressDisplay(Observer):
    def __init__(self, console: Console) -> None:
        self.console = console
        columns = (BarColumn(20), MofNCompleteColumn(), TextColumn("{task.description}"))
        self.bar = Progress(*columns, console=console, disable=not console.is_terminal)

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
        status = (
            f"{steps:,.0f} steps/s  {datetime.timedelta(seconds=round((job.last_update - update) / per_second))} left"
        )
        latest = [row for row in rows if row["update"] == update]
        if watched := next((name for name in _WATCHED if any(name in row for row in latest)), None):
            status += f"  {watched} {number(estimate(row.get(watched) for row in latest).mean)}"
        self.bar.update(self._task, completed=update, description=status)
        if self.bar.disable and (job.finished or now - self._line_time >= _SECONDS_BETWEEN_LINES):
            self._line_time = now
            self.console.print(f"update {update}/{job.last_update}  {status}")

    def close(self) -> None:
        if not self.bar.disable:
            self.bar.stop()


def make_console(quiet: bool = False) -> Console:
    """Names and paths are printed as they are. Away from a terminal, nothing is wrapped or cut."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, quiet=quiet)
    if not console.is_terminal:
        console.width = 200
    return console

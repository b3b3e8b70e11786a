"""How a job reports its progress, and how it is stopped."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from rich.console import Console, RenderableType

from jaxmarl_social.jobs.plan import Plan
from jaxmarl_social.training.runner import Job, Observer


class Stopped(KeyboardInterrupt):
    """Training was interrupted, and has been saved in `folder`, from which it can be resumed."""

    def __init__(self, folder: Path, update: int | None = None) -> None:
        super().__init__()
        self.folder, self.update = folder, update


class JobObserver(Observer):
    """Every job tells one of these what it does. This one shows nothing, and never stops a job.

    While a job trains, the observer also gets the runner's `started`, `logged` and `stopped`. To stop the training,
    it calls `job.interrupt()`; the run is then saved, and the job raises `Stopped`.
    """

    @property
    def stop_requested(self) -> bool:
        """Whether the job should end before its next step."""
        return False

    @property
    def results_console(self) -> Console:
        """Where a finished run's table is printed."""
        return Console(quiet=True)

    def note(self, text: RenderableType) -> None:
        """A line or a table about the work."""

    def progress(self) -> contextlib.AbstractContextManager[Callable[[float], None] | None]:
        """For a step that does not train. Yields what to call with the fraction that is done, or None."""
        return contextlib.nullcontext()

    def watching(self, job: Job, plan: Plan) -> contextlib.AbstractContextManager[None]:
        """Entered before a training job's folder is opened, and left however the job ends."""
        return contextlib.nullcontext()

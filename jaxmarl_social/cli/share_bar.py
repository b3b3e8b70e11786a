"""Progress of a job that knows what share of it is done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn


@contextmanager
def share_bar(console: Console) -> Iterator[Callable[[float], None] | None]:
    """Yields what to call with the share; None away from a terminal."""
    if not console.is_terminal:
        yield None
        return
    with Progress(BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), console=console, transient=True) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda share: bar.update(task, completed=share)

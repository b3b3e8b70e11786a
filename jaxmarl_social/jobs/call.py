"""A command owns its process. A call such as `js.run_experiment` shares one with your program, and leaves it as it was.

- Ctrl-C or a notebook's stop button finishes the current chunk of updates, saves, and raises `KeyboardInterrupt`. A
  second one raises at once. Without `out`, the run then stays in a temporary folder. SIGTERM also saves, and then
  reaches your own handler.
- If JAX has not started yet, each CPU core becomes a device. Otherwise the devices stay as they are. Several hosts need
  the command.
- Your compilation cache is used if you have set one. Otherwise the command's cache is used during the call.
- Hydra, signal handlers, matplotlib's backend and your own open W&B run are left as they were.
- Any thread may make a call, and calls take turns.
- A result without `out` writes a temporary folder when it is first passed to another call. That folder is removed when
  your program ends.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import jax
from jax.experimental.compilation_cache.compilation_cache import reset_cache
from rich.console import Console

from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import checked_argument
from jaxmarl_social.core.signals import STOP_SIGNALS, stopping_gently
from jaxmarl_social.jobs.console import Terminal, make_console
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.storage.provenance import recorded_as
from jaxmarl_social.storage.scratch import scratch_folder
from jaxmarl_social.training.runner import Job

_JAX_SETTINGS = (
    *("jax_platforms", "jax_enable_compilation_cache", "jax_compilation_cache_dir"),
    *("jax_persistent_cache_min_compile_time_secs", "jax_persistent_cache_enable_xla_caches"),
)
# JAX's settings belong to the process, and one job already uses every device.
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def python_call(hardware: Hardware, progress: bool = True, recorded: str | None = None) -> Iterator["CallObserver"]:
    """Sets up devices and the cache as a command does, and yields the job's observer.

    Devices that have started stay, and so does a cache that the user has chosen. A signal that was held back until a
    run was saved reaches the program's own handler at the end.

    Args:
        progress: False prints nothing.
        recorded: the call as text, which results record in place of the command line.
    """
    observer = CallObserver(quiet=not checked_argument("progress", progress, bool))
    if hardware.distributed or jax.distributed.is_initialized():
        raise ConfigError("a job on several hosts needs the command, such as jaxmarl_social.train.", "distributed")
    with _ONE_AT_A_TIME, recorded_as(recorded) if recorded else nullcontext():
        previous = {name: getattr(jax.config, name) for name in _JAX_SETTINGS}
        if hardware.cache_dir is True and previous["jax_compilation_cache_dir"]:
            hardware = hardware.replace(cache_dir=previous["jax_compilation_cache_dir"])
        try:
            hardware.set_up()
            reset_cache()  # JAX reads these settings only once.
            yield observer
        finally:
            for name, value in previous.items():
                jax.config.update(name, value)
            reset_cache()
            if observer.signals:
                signal.raise_signal(observer.signals[0])


@contextmanager
def resumable_call(
    name: str, arguments: Arguments, hardware: Hardware, out: Path | None, progress: bool
) -> Iterator[tuple[Path, JobObserver]]:
    """`python_call` for a job that resumes from its folder. Yields that folder and the observer.

    A temporary folder is kept if the job is interrupted.
    """
    with python_call(hardware, progress, f"js.{name}(**{arguments.values!r})") as observer:
        folder = out or scratch_folder()
        try:
            yield folder, observer
        except KeyboardInterrupt:
            if any(folder.glob("**/*.json")):
                folder = out or folder.rename(f"{folder}-stopped")
                print(f"\nStopped and saved. To continue, repeat the call with out={str(folder)!r}", file=sys.stderr)
            raise


class CallObserver(Terminal):
    """The command's progress. In a notebook it is one line that changes, and no interrupt ends the kernel."""

    def __init__(self, quiet: bool) -> None:
        self.in_notebook = make_console().is_jupyter
        plain = {"force_jupyter": False, "force_terminal": False} if self.in_notebook else {}
        super().__init__(make_console(quiet, **plain))

    @property
    def results_console(self) -> Console:
        return Console(quiet=True)  # The result that is returned shows its own table.

    def stoppable(self, job: Job) -> AbstractContextManager[None]:
        """Only the main thread can handle signals. One that the program ignores, or handles in C, is left alone."""
        in_main = threading.current_thread() is threading.main_thread()
        numbers = [x for x in STOP_SIGNALS if in_main and signal.getsignal(x) not in (signal.SIG_IGN, None)]
        return stopping_gently(job.interrupt, self.signals, numbers, then=signal.default_int_handler)

    def show(self, line: str, last: bool) -> None:
        if not self.in_notebook or self.console.quiet:
            return super().show(line, last)
        print(f"\r{line:<80}", end="\n" if last else "", flush=True)

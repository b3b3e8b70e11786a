"""A command owns its process. A call shares one with the user's program, and leaves it as it was."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NoReturn

import jax
from hydra.core.global_hydra import GlobalHydra
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime
from hydra.version import VersionBase
from jax.experimental.compilation_cache.compilation_cache import reset_cache

from jaxmarl_social.cli.process import STOP_SIGNALS, stopping_gently
from jaxmarl_social.cli.progress import Terminal, make_console
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.training.runner import Job

_SETTINGS = (
    *("jax_platforms", "jax_enable_compilation_cache", "jax_compilation_cache_dir"),
    *("jax_persistent_cache_min_compile_time_secs", "jax_persistent_cache_enable_xla_caches"),
)


@contextmanager
def own_hydra() -> Iterator[None]:
    """Hydra can be initialised only once, so the user's is set aside, with its job's name and its version."""
    kinds, instances = (GlobalHydra, JobRuntime, VersionBase), Singleton._instances
    theirs = {kind: instances.pop(kind) for kind in kinds if kind in instances}
    try:
        yield
    finally:
        for kind in kinds:
            instances.pop(kind, None)
        instances.update(theirs)  # type: ignore[arg-type]


@contextmanager
def using(hardware: Hardware) -> Iterator[None]:
    """As a command sets up, but devices that have started stay, and so does a cache that the user has chosen."""
    if hardware.distributed or jax.distributed.is_initialized():
        raise ConfigError("a run on several hosts needs the command, python -m jaxmarl_social.train.", "distributed")
    theirs = {name: getattr(jax.config, name) for name in _SETTINGS}
    if hardware.cache_dir is True and theirs["jax_compilation_cache_dir"]:
        hardware = hardware.replace(cache_dir=theirs["jax_compilation_cache_dir"])
    try:
        hardware.set_up()
        reset_cache()  # JAX reads these settings only once.
        yield
    finally:
        for name, value in theirs.items():
            jax.config.update(name, value)
        reset_cache()


class Cell(Terminal):
    """The command's progress. In a notebook it is one line that changes, and no interrupt ends the kernel."""

    def __init__(self, quiet: bool, show_seats: bool) -> None:
        self.in_notebook = make_console().is_jupyter
        plain = {"force_jupyter": False, "force_terminal": False} if self.in_notebook else {}
        super().__init__(make_console(quiet, **plain), show_seats, signals=[])

    def stoppable(self, job: Job) -> AbstractContextManager[None]:
        """Only the main thread can handle signals. One that the program ignores, or handles in C, is left alone."""
        in_main = threading.current_thread() is threading.main_thread()
        numbers = [own for own in STOP_SIGNALS if in_main and signal.getsignal(own) not in (signal.SIG_IGN, None)]
        return stopping_gently(job.interrupt, self.signals, numbers, then=signal.default_int_handler)

    def show(self, line: str, last: bool) -> None:
        if not self.in_notebook or self.console.quiet:
            return super().show(line, last)
        print(f"\r{line:<80}", end="\n" * last, flush=True)

    def pass_on_signal(self) -> NoReturn:
        """One that was held back until the run was saved now reaches the program's own handler."""
        signal.raise_signal(self.signals[0])
        raise KeyboardInterrupt

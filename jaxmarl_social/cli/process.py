"""What a command does to its process, and a library import must not: global settings, signals and exit codes."""

import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxmarl_social.core.errors import ConfigError

BAD_INPUT = 2


def run_command(main: Callable[[Sequence[str]], int], help_text: Callable[[], str], argv: Sequence[str]) -> int:
    """The exit code of `main(argv)`. Bad input and warnings are one line each on standard error."""
    if {"-h", "--help"} & set(argv):
        print(help_text())
        return 0
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
        try:
            return main(argv)
        except ConfigError as error:
            print(f"error: {error}", file=sys.stderr)
            return BAD_INPUT
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            return 128 + signal.SIGINT


def set_up_jax(cache_dir: Any = True) -> None:
    """One CPU device for each core, and a compilation cache in `cache_dir` (True: the user's cache; None: none).

    XLA's own threads do little for small networks, so each core takes its own seeds. JAX's environment variables
    take precedence.
    """
    import jax

    chosen = jax.config.jax_num_cpu_devices > 0 or "host_platform_device_count" in os.environ.get("XLA_FLAGS", "")  # type: ignore[attr-defined]
    if not chosen:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jax.config.update("jax_num_cpu_devices", cores)
    if cache_dir is True:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        cache_dir = os.environ.get("JAX_COMPILATION_CACHE_DIR") or home / "jaxmarl_social"
    if cache_dir in (None, False, "false"):
        jax.config.update("jax_enable_compilation_cache", False)
    else:
        jax.config.update("jax_compilation_cache_dir", str(Path(cache_dir).expanduser()))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


@contextmanager
def stopping_gently(stop: Callable[[], None]) -> Iterator[list[int]]:
    """The first Ctrl-C or SIGTERM calls `stop` and joins the yielded list. A second Ctrl-C ends the process at once."""
    received: list[int] = []

    def handle(number: int, _: Any) -> None:
        received.append(number)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        stop()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

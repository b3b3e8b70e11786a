"""What a command does to its process, and a library import must not: warnings, signals and exit codes."""

import gc
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from jaxmarl_social.core.errors import ConfigError

BAD_INPUT = 2
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run_and_exit(main: Callable[[Sequence[str]], int], help_text: Callable[[], str]) -> NoReturn:
    """Importing and tracing make millions of lasting objects, which Python would search for garbage again and again."""
    gc.set_threshold(100_000, 20, 100)
    code = run_command(main, help_text, sys.argv[1:])
    gc.freeze()
    sys.exit(code)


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


@contextmanager
def stopping_gently(
    stop: Callable[[], None], received: list[int], numbers: Sequence[int] = STOP_SIGNALS, then: Any = signal.SIG_DFL
) -> Iterator[None]:
    """The first of these signals calls `stop` and joins `received`. A second Ctrl-C goes to the handler `then`."""

    def handle(number: int, _: Any) -> None:
        received.append(number)
        if signal.SIGINT in numbers:
            signal.signal(signal.SIGINT, then)
        stop()

    previous = {number: signal.signal(number, handle) for number in numbers}
    if received:  # It came while compiling, or as the job before was ending.
        stop()
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

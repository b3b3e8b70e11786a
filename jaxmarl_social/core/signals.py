"""Finishing the work in hand when Ctrl-C or SIGTERM arrives."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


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

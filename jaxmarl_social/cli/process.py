"""What a command does to its process, and a library import must not: warnings and exit codes."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import NoReturn

from jaxmarl_social.core.errors import ConfigError

BAD_INPUT = 2


def run_and_exit(main: Callable[[Sequence[str]], int], help_text: Callable[[], str]) -> NoReturn:
    """Importing and tracing make millions of lasting objects, which Python would search for garbage again and again."""
    gc.set_threshold(100_000, 20, 100)
    try:
        code = run_command(main, help_text, sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # A reader such as `head` has left. Python would flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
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

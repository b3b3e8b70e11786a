"""Timing another checkout's package, in calls that alternate with ours. A shared machine's speed drifts in minutes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import jax

_SCRIPT = """
import pkgutil, sys
sys.path.insert(0, sys.argv[1])
import jaxmarl_social
del sys.path[0]
from benchmarks.elsewhere import serve
serve(pkgutil.resolve_name(sys.argv[2])(*sys.argv[3:]))
"""


def serve(work: Callable[[], object]) -> None:
    """Call `work` for each line that comes in, and answer with the CPU time that it took."""
    for _ in sys.stdin:
        start = time.process_time()
        jax.block_until_ready(work())
        print("seconds", time.process_time() - start, flush=True)


class Elsewhere(subprocess.Popen):
    """A process with the package of `checkout`. It serves what "module:function" of the benchmarks in `home` makes."""

    def __init__(self, checkout: Path, maker: str, *arguments: str, home: Path = Path(__file__).parents[1]) -> None:
        super().__init__(
            [sys.executable, "-c", _SCRIPT, checkout.resolve(), maker, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=home,
            env=os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
        )
        self.cpu_seconds: list[float] = []
        self()  # Start up and compile now, while nothing else is being timed.

    def __call__(self) -> None:
        print(file=self.stdin, flush=True)
        for line in self.stdout:  # A peer may print when it is imported.
            if line.startswith("seconds"):
                return self.cpu_seconds.append(float(line.split()[1]))
        raise RuntimeError("the other checkout stopped with the error above")

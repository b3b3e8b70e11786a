"""Timing programs side by side, with compile time apart."""

import math
import resource
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax

SHORTEST_TURN = 0.1  # seconds


class Timing(NamedTuple):
    first_seconds: float  # the first call, which compiles
    seconds: float  # the median of the later calls, by the wall clock
    cpu_seconds: float  # and in CPU time, over all threads


class Program(NamedTuple):
    """A jitted function with its arguments."""

    function: Any
    arguments: tuple[Any, ...]

    def __call__(self) -> Any:
        return self.function(*self.arguments)

    def megabytes(self) -> float:
        """The most that it holds on its device, by the compiler's count."""
        sizes = self.function.lower(*self.arguments).compile().memory_analysis()
        return (sizes.argument_size_in_bytes + sizes.output_size_in_bytes + sizes.temp_size_in_bytes) / 1e6


def peak_megabytes() -> float:
    """Of this process so far, on the host."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def compare(programs: Mapping[str, Callable[[], Any]], repeats: int = 7) -> dict[str, Timing]:
    """Call the programs in turn, so that a busy moment slows them all. The clock stops when results are ready."""
    calls: dict[str, list[tuple[float, float]]] = {name: [] for name in programs}
    for _ in range(1 + repeats):
        for name, program in programs.items():
            wall, cpu = time.perf_counter(), time.process_time()
            jax.block_until_ready(program())
            calls[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    return {
        name: Timing(first[0], *map(statistics.median, zip(*later, strict=True)))
        for name, (first, *later) in calls.items()
    }


def seconds_of(program: Callable[[], Any], calls: int = 1) -> float:
    """For one of so many calls in a row, by the wall clock."""
    start = time.perf_counter()
    for _ in range(calls):
        jax.block_until_ready(program())
    return (time.perf_counter() - start) / calls


def seconds_a_call(programs: Mapping[str, Callable[[], Any]], repeats: int) -> dict[str, float]:
    """The median of alternating turns, for compiled programs whose calls may differ greatly in length.

    A short call is repeated within its turn. Alone, it would mostly measure the caches and memory that the others left.
    """
    calls = {name: math.ceil(SHORTEST_TURN / seconds_of(program)) for name, program in programs.items()}
    turns = [{name: seconds_of(program, calls[name]) for name, program in programs.items()} for _ in range(repeats)]
    return {name: statistics.median(turn[name] for turn in turns) for name in programs}

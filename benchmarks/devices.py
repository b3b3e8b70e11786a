"""One run on several devices: `python -m benchmarks.devices [EXPERIMENT ...]`.

It trains one seed by the train command on one core and on two in turn, and compares their `run_seconds`, which count
all but compiling. `--updates` times the updates alone. Both need Linux, and the machine must be idle.
With `--h100` it compiles one seed for eight H100s without them, and counts the collectives in an update, with the
bytes of their results on one device. That needs what `python -m benchmarks.launches --help` lists.
"""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import jax

from benchmarks import tables
from benchmarks.elsewhere import Elsewhere
from benchmarks.launches import h100s, tally
from benchmarks.learner_speed import Training, experiment_of
from benchmarks.timing import compare
from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.placement import update_size
from jaxmarl_social.training.programs import Programs, Run

EXPERIMENTS, TARGET = ("formation_mpnn", "cleanup_ppo"), 1.6
COLLECTIVES = ("all-reduce", "all-gather", "reduce-scatter", "all-to-all", "collective-permute")


def on_cores(cores: str, updates: str, *arguments: str) -> Callable[[], None]:
    """A chunk of training, for a process that has not started JAX's devices yet."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    jax.config.update("jax_num_cpu_devices", int(cores))
    training = Training(arguments)
    return lambda: training.advance(int(updates))


def run_seconds(cores: int, arguments: list[str]) -> float:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch, "run"))
        command = [sys.executable, "-m", "jaxmarl_social.train", "seeds=1", "seed=1000", f"out={folder.path}"]
        subprocess.run(["taskset", "-c", allowed, *command, *arguments], stdout=subprocess.DEVNULL, check=True)
        return folder.summary()["run_seconds"]


def runs_row(name: str, overrides: list[str], repeats: int) -> tables.Row:
    rounds = [[run_seconds(cores, [f"+exp={name}", *overrides]) for cores in (1, 2)] for _ in range(repeats)]
    one, two = map(statistics.median, zip(*rounds, strict=True))
    return {"Experiment": f"`{name}`", "Seconds on one core": one, "On two": two, "Ratio": one / two}


def updates_row(name: str, overrides: list[str], repeats: int) -> tables.Row:
    arguments = [f"+exp={name}", *overrides]
    algorithm = experiment_of(arguments).algorithm
    size = update_size(algorithm, jax.eval_shape(algorithm.init, jax.random.key(0)).weights)
    updates = max(min(2**29 // size, 200), 1)
    one, two = (
        Elsewhere(Path(__file__).parents[1], "benchmarks.devices:on_cores", cores, str(updates), *arguments)
        for cores in "12"
    )
    with one, two:
        first, second = (1e3 * x.seconds / updates for x in compare({"one": one, "two": two}, repeats).values())
    return {"Experiment": f"`{name}`", "Size": size, "One core, ms": first, "Two, ms": second, "Ratio": first / second}


def collectives(hlo: str) -> dict[str, tuple[int, int]]:
    """For each kind in one update of a compiled training program: how many, and the bytes of their results."""

    def measure(operation: str, result: str) -> dict[str, int]:
        if (kind := operation.removesuffix("-done")) not in COLLECTIVES:
            return {}
        arrays = re.findall(r"[a-z](\d*)\[([\d,]*)\]", result)  # pred has no width, and takes a byte
        size = sum(int(bits or 8) // 8 * math.prod(map(int, re.findall(r"\d+", shape))) for bits, shape in arrays)
        return {kind: 1, f"{kind} bytes": size}

    found: Counter[str] = tally(hlo, measure, one_pass=True)
    return {kind: (found[kind], found[f"{kind} bytes"]) for kind in COLLECTIVES if found[kind]}


def h100_rows(name: str, overrides: list[str], count: int = 8) -> list[tables.Row]:
    devices, variants = h100s(count), experiment_of([f"+exp={name}", *overrides]).variants
    absent = mock.patch.multiple(
        jax,
        devices=lambda: devices,
        device_count=lambda: count,
        device_put=lambda x, sharding: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding),
    )
    with tracing_for("gpu"):
        with absent:
            traced = Programs(variants, [Run(0, 1000)], devices_per_run=count).traced["train"]
        found = collectives(traced.lower().compile().as_text())
    return [
        {"Experiment": f"`{name}`", "Collective": kind, "In an update": times, "Bytes": size}
        for kind, (times, size) in found.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="*", default=EXPERIMENTS, help=f"by default {' and '.join(EXPERIMENTS)}")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="such as devices_per_run=2")
    parser.add_argument("--repeats", type=int, help="by default 3, or 15 with --updates")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--updates", action="store_true")
    mode.add_argument("--h100", action="store_true")
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    if arguments.store and (arguments.updates or arguments.h100 or arguments.set):
        parser.error("--store keeps only whole runs of the shipped settings.")
    os.environ["JAX_PLATFORMS"] = "cpu"
    jax.config.update("jax_platforms", "cpu")
    if arguments.repeats is not None and arguments.repeats < 1:
        parser.error("--repeats must be at least 1.")
    if not arguments.h100:
        if len(os.sched_getaffinity(0)) < 2:
            parser.error("needs two cores.")
        print(f"The target for {' and '.join(EXPERIMENTS)} is {TARGET}. The load is {os.getloadavg()[0]:.1f}.")
    for name in arguments.experiments:
        if arguments.h100:
            rows = h100_rows(name, arguments.set)
        elif arguments.updates:
            rows = [updates_row(name, arguments.set, arguments.repeats or 15)]
        else:
            rows = [runs_row(name, arguments.set, arguments.repeats or 3)]
        tables.publish("devices", rows, arguments.store)


if __name__ == "__main__":
    main()

"""Whole commands, from start to exit: `python -m benchmarks.command_speed [PART ...]`. Linux only.

The parts are `start`, `scaling`, `sweep`, `saving` and `comparison`. Each begins with an empty compilation cache of
its own, which its later commands share, as a user's would.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks import tables

ROOT = Path(__file__).resolve().parents[1]
IPD_AA = ("+exp=ipd_aa",)
GRID = {"algo.lr": (1e-3, 2e-3, 3e-3, 5e-3), "algo.advantage.beta": (0.1, 0.2, 0.3, 0.4)}

Findings = Iterator[tuple[str, str]]  # a case and its result


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    compiling: float = 0.0  # with tracing, which the cache does not spare
    training: float = 0.0


def run_process(arguments: Sequence[str], cores: int | None = None, fails: bool = False, checkout: Path = ROOT) -> Cost:
    """`python` with these arguments, from start to exit. Unless it `fails` on purpose, a failure ends the benchmark."""
    allowed, start = sorted(os.sched_getaffinity(0))[:cores], time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=checkout,  # whose package it then finds first
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if fails else None,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status and not fails:
        sys.exit(f"python {' '.join(arguments)} failed.")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1e3)


def train(scratch: Path, *arguments: str, cores: int | None = None, runs: bool = True, checkout: Path = ROOT) -> Cost:
    """Run the command and print what it cost. Without `runs`, it is one that only answers."""
    out = Path(tempfile.mkdtemp(dir=scratch), "run")
    command = ["-m", "jaxmarl_social.train", *arguments, f"out={out}", f"cache_dir={scratch / 'cache'}"]
    cost = run_process(command, cores, not runs, checkout)
    if runs:
        summary = json.loads(Path(out, "summary.json").read_text())
        cost = cost._replace(compiling=summary["compile_seconds"], training=summary["run_seconds"])
    figures = "{:.1f} s, {:.0f} MB, compiling {:.1f} s, training {:.1f} s".format(*cost)
    print(f"  {' '.join(arguments)} on {cores or 'all'} cores: {figures}", flush=True)
    return cost


def start(scratch: Path) -> Findings:
    for cache in ("an empty", "a filled"):
        yield f"`+exp=ipd_aa`, with {cache} compilation cache", f"{train(scratch, '+exp=ipd_aa').seconds:.1f} s"
    for question in ("--help", "sedes=4", "algo.lr=-1", "algo.network.hiden=[4]"):
        train(scratch, question, "+exp=ipd_aa", runs=False)


def scaling(scratch: Path) -> Findings:
    def second_time(*arguments: str, cores: int | None = None) -> Cost:
        train(scratch, *arguments, "updates=1", cores=cores)
        return train(scratch, *arguments, cores=cores)

    base = second_time(*IPD_AA, "seeds=4")
    seeds = second_time(*IPD_AA, "seeds=40")
    updates = train(scratch, *IPD_AA, "seeds=4", "updates=9000")
    one_core = second_time(*IPD_AA, "seeds=40", cores=1)
    for name, more in (("seeds", seeds), ("updates", updates)):
        time_ratio, memory_ratio = more.training / base.training, more.megabytes / base.megabytes
        yield f"Ten times the {name}", f"{time_ratio:.1f} times the training time, {memory_ratio:.2f} times the memory"
    training, whole = one_core.training / seeds.training, one_core.seconds / seeds.seconds
    yield "All cores against one, 40 seeds", f"{training:.2f} times as fast in training, {whole:.2f} times in all"


def sweep(scratch: Path) -> Findings:
    (scratch / "apart").mkdir()
    together = train(scratch, *IPD_AA, "seeds=4", *(f"+sweep.{key}={list(values)}" for key, values in GRID.items()))
    apart = sum(
        train(scratch / "apart", *IPD_AA, "seeds=4", *map("{}={}".format, GRID, values)).seconds
        for values in itertools.product(*GRID.values())
    )
    yield "A sweep of 16 settings and 4 seeds", f"{together.seconds:.0f} s, against {apart:.0f} s for 16 commands"


def saving(scratch: Path) -> Findings:
    """In this process, with a clock round everything that observes the job."""
    from jaxmarl_social import train as command
    from jaxmarl_social.training.runner import Job, Observer

    spent, run = list[float](), Job.run

    def clocked(method: Callable[..., None]) -> Callable[..., None]:
        def call(*arguments: object) -> None:
            begun = time.perf_counter()
            method(*arguments)
            spent.append(time.perf_counter() - begun)

        return call

    def run_timed(job: Job, observers: Sequence[Observer]) -> None:
        for observer, event in itertools.product(observers, ("started", "logged", "stopped")):
            setattr(observer, event, clocked(getattr(observer, event)))
        run(job, observers)

    with mock.patch.object(Job, "run", run_timed):
        command.main(["+exp=negotiation_aa", "seeds=2", f"out={scratch / 'run'}", f"cache_dir={scratch / 'cache'}"])
    seconds = json.loads((scratch / "run/summary.json").read_text())["run_seconds"]
    yield "Logging and saving in `negotiation_aa`", f"{sum(spent):.1f} s beside {seconds:.1f} s of training"


def comparison(scratch: Path) -> Findings:
    command = [sys.executable, "-m", "jaxmarl_social.compare", "games=[ipd,stag_hunt]", "methods=[ppo,aa,loqa,lola]"]
    command += ["steps=1e6", "trials=8", "seeds=16", f"out={scratch / 'paper'}", f"cache_dir={scratch / 'cache'}"]
    for label in ("Four methods compared on two matrix games, with 8 trials and 16 seeds", "The same comparison again"):
        begun = time.perf_counter()
        subprocess.run(command, cwd=ROOT, check=True)
        yield label, f"{time.perf_counter() - begun:.0f} s"


PARTS = {part.__name__: part for part in (start, scaling, sweep, saving, comparison)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    tables.add_store_option(parser)
    arguments, rows = parser.parse_args(), []
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}.")
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            rows += [{"Case": case, "Result": result} for case, result in PARTS[name](Path(scratch))]
    tables.publish("command_speed", rows, arguments.store)


if __name__ == "__main__":
    main()

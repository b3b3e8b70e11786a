"""Whole commands, from start to exit: `python -m benchmarks.command_speed [PART ...]`. Linux only.

The parts are `start`, `scaling`, `sweep`, `saving` and `comparison`. Each begins with an empty compilation cache of
its own, which its later commands share, as a user's would.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

ROOT = Path(__file__).resolve().parents[1]
IPD_AA = ("+exp=ipd_aa",)
GRID = {"algo.lr": (1e-3, 2e-3, 3e-3, 5e-3), "algo.advantage.beta": (0.1, 0.2, 0.3, 0.4)}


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


def start(scratch: Path) -> None:
    for _ in range(2):
        train(scratch, "+exp=ipd_aa")
    for question in ("--help", "sedes=4", "algo.lr=-1", "algo.network.hiden=[4]"):
        train(scratch, question, "+exp=ipd_aa", runs=False)


def scaling(scratch: Path) -> None:
    def second_time(*arguments: str, cores: int | None = None) -> Cost:
        train(scratch, *arguments, "updates=1", cores=cores)
        return train(scratch, *arguments, cores=cores)

    base = second_time(*IPD_AA, "seeds=4")
    seeds = second_time(*IPD_AA, "seeds=40")
    updates = train(scratch, *IPD_AA, "seeds=4", "updates=6000")
    one_core = second_time(*IPD_AA, "seeds=40", cores=1)
    for name, more in (("seeds", seeds), ("updates", updates)):
        time_ratio, memory_ratio = more.training / base.training, more.megabytes / base.megabytes
        print(f"Ten times the {name}: {time_ratio:.1f} times the training time, {memory_ratio:.2f} times the memory")
    training, whole = one_core.training / seeds.training, one_core.seconds / seeds.seconds
    print(f"All cores against one: {training:.2f} in training, {whole:.2f} from start to exit")


def sweep(scratch: Path) -> None:
    (scratch / "apart").mkdir()
    together = train(scratch, *IPD_AA, "seeds=4", *(f"+sweep.{key}={list(values)}" for key, values in GRID.items()))
    apart = sum(
        train(scratch / "apart", *IPD_AA, "seeds=4", *map("{}={}".format, GRID, values)).seconds
        for values in itertools.product(*GRID.values())
    )
    print(f"One sweep {together.seconds:.0f} s, separate commands {apart:.0f} s: {apart / together.seconds:.1f}")


def saving(scratch: Path) -> None:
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
    print(f"Logging and saving: {sum(spent):.1f} s of {seconds:.1f} s of training, {sum(spent) / seconds:.1%}")


def comparison(scratch: Path) -> None:
    command = [sys.executable, "-m", "jaxmarl_social.compare", "games=[ipd,stag_hunt]", "methods=[ppo,aa,loqa,lola]"]
    command += ["steps=1e6", "trials=8", "seeds=16", f"out={scratch / 'paper'}", f"cache_dir={scratch / 'cache'}"]
    for label in ("A comparison", "The same command again"):
        begun = time.perf_counter()
        subprocess.run(command, cwd=ROOT, check=True)
        print(f"{label}: {time.perf_counter() - begun:.0f} s", flush=True)


PARTS = {part.__name__: part for part in (start, scaling, sweep, saving, comparison)}


def main() -> None:
    if set(sys.argv[1:]) - set(PARTS):
        sys.exit(__doc__)
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))


if __name__ == "__main__":
    main()

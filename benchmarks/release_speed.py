"""Training beside another checkout's: `python -m benchmarks.release_speed CHECKOUT [EXPERIMENT ...]`. Linux only.

Both run in this Python on all cores, from seed 1000. `ipd_aa` is timed in whole commands, the median of three that
alternate: its training time leaves compiling out and takes in evaluation, logging and saving, and its memory is the
process's peak. The other experiments train 2 seeds in nine alternating chunks, each a fiftieth of their length. Their
memory is the states and the compiler's count of working space.
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import tables
from benchmarks.command_speed import IPD_AA, ROOT, Cost, train
from benchmarks.elsewhere import Elsewhere
from benchmarks.learner_speed import Training, experiment_of
from benchmarks.timing import compare
from jaxmarl_social.config.hardware import Hardware

EXPERIMENTS = ("coin_aa", "negotiation_aa", "kuhn_nfsp", "ipd_rusp", "harvest_ppo", "formation_mpnn")
SEEDS, CHUNKS_IN_A_RUN = 2, 50
# The seeds of commands that share a cache, in order, and what is timed in each.
COMMANDS = {
    "`ipd_aa`, 8 seeds, whole command, cold cache": (8, "seconds"),
    "The same, warm cache": (8, "seconds"),
    "`ipd_aa`, training 32 seeds": (32, "training"),
}


def row(name: str, was: float, now: float, their_megabytes: float, our_megabytes: float) -> tables.Row:
    seconds = {"Its seconds": was, "Our seconds": now, "Ratio": was / now}
    return {"Job": name, **seconds, "Its MB": their_megabytes, "Our MB": our_megabytes}


def command_rows(other: Path) -> Iterator[tables.Row]:
    costs: dict[str, tuple[list[Cost], list[Cost]]] = {name: ([], []) for name in COMMANDS}
    for _ in range(3):
        with tempfile.TemporaryDirectory() as theirs, tempfile.TemporaryDirectory() as ours:
            for name, (seeds, _field) in COMMANDS.items():
                for measured, scratch, checkout in zip(costs[name], (theirs, ours), (other, ROOT), strict=True):
                    measured.append(train(Path(scratch), *IPD_AA, f"seeds={seeds}", "seed=1000", checkout=checkout))
    for name, (_, field) in COMMANDS.items():
        was, now = (Cost(*map(statistics.median, zip(*measured, strict=True))) for measured in costs[name])
        yield row(name, getattr(was, field), getattr(now, field), was.megabytes, now.megabytes)


def chunks(name: str, memory_file: str) -> Callable[[], None]:
    Hardware(cache_dir=None).set_up()
    training, updates = Training([f"+exp={name}"], SEEDS), experiment_of([f"+exp={name}"]).config.updates
    Path(memory_file).write_text(str(training.megabytes))
    return lambda: training.advance(updates // CHUNKS_IN_A_RUN)


def chunk_costs(other: Path, name: str) -> list[float]:
    """The seconds of theirs and of ours, and then their megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        files, maker = [Path(scratch, side) for side in ("theirs", "ours")], "benchmarks.release_speed:chunks"
        with (
            Elsewhere(other, maker, name, str(files[0]), home=other) as theirs,  # Only its own know its internals.
            Elsewhere(ROOT, maker, name, str(files[1])) as ours,
        ):
            timings = compare({"theirs": theirs, "ours": ours}, repeats=9)
        return [timing.seconds for timing in timings.values()] + [float(file.read_text()) for file in files]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, help="for example from `git worktree add FOLDER COMMIT`")
    parser.add_argument("experiments", nargs="*", default=["ipd_aa", *EXPERIMENTS])
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    other = arguments.checkout.resolve()
    if not (other / "jaxmarl_social").is_dir():
        parser.error(f"{other} is not a checkout of jaxmarl_social.")
    for name in arguments.experiments:
        rows = list(command_rows(other)) if name == "ipd_aa" else [row(f"`{name}`", *chunk_costs(other, name))]
        tables.publish("release_speed", rows, arguments.store)


if __name__ == "__main__":
    main()

"""Train experiments on seeds that they were not tuned on, and write one table beside the published figures.

    python -m benchmarks.reproduce [EXPERIMENT ...] [--out runs/reproduce]

Finished runs in the folder are reused, and unfinished ones continue. `targets/*.yaml` lists each experiment's seeds
and figures, each a `metric`, perhaps `minus` another. A seed succeeds if it meets every bound of its experiment.
"""

import argparse
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.core.display import number
from jaxmarl_social.core.errors import unknown
from jaxmarl_social.evaluation.statistics import estimate
from jaxmarl_social.learners.departures import departures
from jaxmarl_social.reporting.tables import interval
from jaxmarl_social.storage.files import read_mapping
from jaxmarl_social.storage.run_folder import RunFolder

FIRST_SEED = 1000  # tuning uses seeds below 100
HEADINGS = (
    *("Experiment", "Figure", "Published", "Target", "Ours", "95% interval", "Seeds that succeed", "CPU s a seed"),
    "Departures from the paper",
)


def targets() -> dict[str, Any]:
    files = sorted((Path(__file__).parent / "targets").glob("*.yaml"))
    return {name: target for path in files for name, target in read_mapping(path).items()}


def command_of(name: str, target: dict[str, Any]) -> list[str]:
    """`experiment` and `overrides` let a target be a variation of an experiment, or with a null one, any command."""
    experiment = target.get("experiment", name)
    return ([f"+exp={experiment}"] if experiment else []) + target.get("overrides", [])


def train(name: str, target: dict[str, Any], folder: RunFolder) -> None:
    arguments = command_of(name, target)
    arguments += [f"seeds={target['seeds']}", f"seed={target.get('first_seed', FIRST_SEED)}"]
    arguments += [f"out={folder.path}", "resume=auto"]
    if subprocess.run([sys.executable, "-m", "jaxmarl_social.train", *arguments]).returncode:
        sys.exit(f"{name} did not finish.")


def values(final: dict[str, Any], figure: dict[str, Any]) -> np.ndarray:
    """By seed; NaN where there is none."""
    less = final[figure["minus"]] if "minus" in figure else 0
    return np.array(final[figure["metric"]], float) - np.array(less, float)


def meets(value: float, figure: dict[str, Any]) -> bool:
    return figure.get("at_least", -math.inf) <= value <= figure.get("at_most", math.inf)


def table_rows(name: str, target: dict[str, Any], folder: RunFolder) -> Iterator[tuple[str, ...]]:
    summary, stages = folder.summary(), map(RunFolder, folder.path.glob("stages/*"))
    final, seeds = summary["final"], len(summary["seeds"])
    seconds = summary["cpu_seconds"] + sum(stage.summary()["cpu_seconds"] for stage in stages)
    bounded = [figure for figure in target["figures"] if {"at_least", "at_most"} & set(figure)]
    successes = sum(all(meets(values(final, figure)[run], figure) for figure in bounded) for run in range(seeds))
    succeeded = f"{successes} of {seeds}" if bounded else f"({seeds} seeds)"
    about_run = (succeeded, f"{seconds / seeds:.0f}", "; ".join(departures(folder.config()["algo"])))
    for index, figure in enumerate(target["figures"]):
        mean, low, high = estimate(values(final, figure))
        bounds = " and ".join(
            f"{sign} {figure[key]}" for key, sign in (("at_least", "≥"), ("at_most", "≤")) if key in figure
        )
        missed = " (missed)" if bounds and not meets(mean, figure) else ""
        cells = (
            " less ".join(f"`{figure[key]}`" for key in ("metric", "minus") if key in figure),
            str(figure.get("published", "")),
            bounds,
            number(mean) + missed,
            interval(low, high),
        )
        yield (f"`{name}`", *cells, *about_run) if index == 0 else ("", *cells, "", "", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="*", help="by default all")
    parser.add_argument("--out", type=Path, default=Path("runs/reproduce"))
    parser.add_argument("--table-only", action="store_true", help="train nothing, and report the finished runs")
    arguments, known = parser.parse_args(), targets()
    for name in set(arguments.experiments) - set(known):
        parser.error(unknown("experiment", name, known))

    rows = [HEADINGS, ("---",) * len(HEADINGS)]
    for name, target in known.items():
        folder = RunFolder(arguments.out / name)
        if name in (arguments.experiments or known) and not arguments.table_only:
            train(name, target, folder)
        if folder.summary_path.exists() and folder.summary()["finished"]:
            rows += table_rows(name, target, folder)
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "results.md").write_text(table, encoding="utf-8")
    print(table)


if __name__ == "__main__":
    main()

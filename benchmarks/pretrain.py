"""Rebuild the agents that come with the package, and print their table.

    python -m benchmarks.pretrain [EXPERIMENT ...] [--runs runs/reproduce]

They are the first seeds of `benchmarks.reproduce`, whatever those earned. Its finished runs are reused.
"""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.reproduce import targets, train
from jaxmarl_social.core.display import number
from jaxmarl_social.core.errors import unknown
from jaxmarl_social.storage.files import as_yaml, write_json, write_yaml
from jaxmarl_social.storage.pretrained import HOME, shipped
from jaxmarl_social.storage.run_folder import RunFolder

SEEDS = 3
# These describe the machine and the checkout that trained them.
LEFT_OUT = ("commands", "git_commit", "working_directory_commit", "estimated_bytes")


def export(run: RunFolder, copy: RunFolder) -> None:
    """Without curves, optimisers or buffers."""
    summary = {key: value for key, value in run.summary().items() if key not in LEFT_OUT}
    checkpoint, seeds = run.checkpoints.at(summary["updates"]), summary["seeds"][:SEEDS]
    rows, share = range(len(seeds)), len(seeds) / len(summary["seeds"])
    config = run.config() | {"seeds": len(seeds), "seeds_at_once": None}
    changes = {"seeds": seeds, "config": as_yaml(config)}
    items = {"agents": checkpoint.read("agents", rows), "state": checkpoint.weights(rows)}
    final = {name: values[: len(seeds)] for name, values in summary["final"].items()}
    seconds = {key: summary[key] * share for key in ("run_seconds", "cpu_seconds")}
    shutil.rmtree(copy.path, ignore_errors=True)
    copy.checkpoints.write(checkpoint.update, items, checkpoint.manifest | changes)
    write_yaml(copy.config_path, config)
    write_json(copy.summary_path, summary | changes | seconds | {"final": final})


def table_rows() -> Iterator[str]:
    """For each shipped run, its experiment's first figure."""
    known = targets()
    for name in shipped():
        metric = known[name]["figures"][0]["metric"]
        values = np.array(RunFolder(HOME / name).summary()["final"][metric])
        yield f"| `{name}` | `{metric}` | {', '.join(map(number, values))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="*", help="by default all that are shipped")
    parser.add_argument("--runs", type=Path, default=Path("runs/reproduce"))
    arguments, known = parser.parse_args(), targets()
    for name in set(arguments.experiments) - set(known):
        parser.error(unknown("experiment", name, known))
    for name in arguments.experiments or shipped():
        train(name, known[name], run := RunFolder(arguments.runs / name))
        export(run, RunFolder(HOME / name))
    print(*table_rows(), sep="\n")


if __name__ == "__main__":
    main()

"""Tune and train the baselines `dilemmas`: `python -m benchmarks.baselines [--out runs/baselines] [--store]`.

It runs `compare baselines=dilemmas chosen=false`, which continues whatever the folder holds. With --store, the chosen
settings replace the shipped ones.
"""

import argparse
import shutil
from pathlib import Path

import jaxmarl_social as js
from benchmarks import tables
from jaxmarl_social.evaluation import measures
from jaxmarl_social.jobs.report import Report
from jaxmarl_social.learners.methods import CONFIGS
from jaxmarl_social.storage.run_folder import RunFolder

NAME = "dilemmas"
METRICS = {"baselines_self_play": measures.SELF_PLAY, "baselines_vs_defector": measures.VS_DEFECTOR}


def rows(report: Report, metric: str) -> list[tables.Row]:
    """A row for each method in the order of the baselines' file, and then for each scripted player."""
    methods = [cell["method"] for cell in RunFolder(report.path).summary()["cells"]]
    table = {method: {"Method": f"`{method}`"} for method in methods}
    for row in report.rows:
        if row["metric"] == metric:
            mean, low, high = (f"{row[key]:z.3f}" for key in ("iqm", "low", "high"))
            table[row["method"]][f"`{row['game']}`"] = mean if low == high else f"{mean} ({low} to {high})"
    for game in report.games:
        for player, figures in game.references.figures.items() if game.references else ():
            scripted = table.setdefault(player, {"Method": f"Scripted `{player}`"})
            scripted[f"`{game.title}`"] = f"{figures[metric]:z.3f}"
    return list(table.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    tables.add_store_option(parser)
    arguments = parser.parse_args()
    report = js.compare_methods(baselines=NAME, chosen=False, out=arguments.out)
    for name, metric in METRICS.items():
        tables.publish(name, rows(report, metric), arguments.store)
    if arguments.store:
        shutil.copyfile(arguments.out / "chosen.yaml", CONFIGS / "chosen" / f"{NAME}.yaml")


if __name__ == "__main__":
    main()

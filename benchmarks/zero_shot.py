"""Success of the weights for five agents in teams of 2 to 8: `python -m benchmarks.zero_shot [FOLDER [GAME ...]]`.

It plays the runs that `benchmarks.reproduce` left in the folder, runs/reproduce by default.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import tables
from jaxmarl_social.config.evaluate import EvaluateConfig
from jaxmarl_social.jobs.run_evaluation import RunEvaluation

SIZES, EPISODES = range(2, 9), 512
RUNS = {"spread": "spread_curriculum/stages/1", "formation": "formation_five", "line": "line_five"}
# Table 4 of Agarwal, Kumar and Sycara 2019, with unrestricted links.
PUBLISHED = {
    "spread": (89, 95, 93, 98, 83, 65, 41),
    "formation": (1, 9, 98, 100, 91, 21, 1),
    "line": (0, 0, 57, 99, 81, 45, 16),
}


def success(run: Path, size: int) -> float:
    config = EvaluateConfig(run=str(run), env={"num_agents": size}, episodes=EPISODES, evaluators="self_play")
    return float(np.mean(RunEvaluation(config).results()["final"]["self_play/success"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("runs/reproduce"))
    parser.add_argument("games", nargs="*", default=list(RUNS), help=", ".join(RUNS))
    tables.add_store_option(parser)
    arguments, rows = parser.parse_args(), []
    for game in arguments.games:
        row = {"Game": f"`{game}`"}
        for size, published in zip(SIZES, PUBLISHED[game], strict=True):
            row[f"{size} agents"] = f"{100 * success(arguments.folder / RUNS[game], size):.0f} ({published})"
        rows.append(row)
    tables.publish("zero_shot", rows, arguments.store)


if __name__ == "__main__":
    main()

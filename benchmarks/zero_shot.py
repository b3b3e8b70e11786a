"""Success of the weights for five agents in teams of 2 to 8: `python -m benchmarks.zero_shot [FOLDER [GAME ...]]`.

It plays the runs that `benchmarks.reproduce` left in the folder, runs/reproduce by default.
"""

import sys
from pathlib import Path

import numpy as np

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
    folder, *games = sys.argv[1:] or ["runs/reproduce"]
    print(f"| Game | {' | '.join(map(str, SIZES))} |\n|{'---|' * (1 + len(SIZES))}")
    for game in games or PUBLISHED:
        ours = (success(Path(folder, RUNS[game]), size) for size in SIZES)
        cells = (f"{100 * rate:.0f} ({theirs})" for rate, theirs in zip(ours, PUBLISHED[game], strict=True))
        print(f"| `{game}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

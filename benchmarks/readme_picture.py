"""Draw the README's picture from the experiments as they are shipped: `python -m benchmarks.readme_picture`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import jaxmarl_social as js
from jaxmarl_social.jobs.run_result import RunResult

PICTURE = Path(__file__).parents[1] / "docs/images/ipd.png"
METHODS = {"Advantage Alignment": ("ipd_aa", "#1f77b4"), "PPO": ("ipd_ppo", "#e66100")}
SITUATIONS = {
    "start": "first\nround",
    "CC": "both\ncooperated",
    "CD": "it was\nexploited",
    "DC": "it exploited\nthe other",
    "DD": "both\ndefected",
}


def draw_curves(axes: Axes, run: RunResult, label: str, colour: str) -> None:
    for seed in run.seeds:
        rows = [row for row in run.rows if row["seed"] == seed]
        steps, rewards = [row["env_steps"] / 1e6 for row in rows], [row["self_play/reward"] for row in rows]
        axes.plot(steps, rewards, color=colour, alpha=0.6, label=label if seed == run.seeds[0] else None)


def draw_policies(axes: Axes, run: RunResult, colour: str, offset: float) -> None:
    """A dot for each seed, side by side so that equal values do not hide each other."""
    spread = np.linspace(-0.13, 0.13, len(run.seeds))
    for position, situation in enumerate(SITUATIONS):
        axes.plot(position + offset + spread, run.final[f"policy/{situation}"], "o", color=colour, markersize=3.5)


def main() -> None:
    figure = Figure(figsize=(11, 3.1), dpi=130, layout="constrained")
    curves, policies = figure.subplots(1, 2)
    for (label, (experiment, colour)), offset in zip(METHODS.items(), (-0.19, 0.19), strict=True):
        run = js.run_experiment(experiment, progress=False)
        draw_curves(curves, run, label, colour)
        draw_policies(policies, run, colour, offset)
    curves.set(title="Reward per round in the prisoner's dilemma", xlabel="millions of game steps")
    curves.set_yticks([-2, -1.5, -1], ["both defect: -2", "random play: -1.5", "both cooperate: -1"])
    curves.legend(frameon=False, loc="center right", title="one line for each seed")
    policies.set(title="Learned probability of cooperating", xlabel="what happened in the last round")
    policies.set_xticks(range(len(SITUATIONS)), SITUATIONS.values())
    for axes in (curves, policies):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PICTURE)


if __name__ == "__main__":
    main()

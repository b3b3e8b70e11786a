"""What a finished run shows: a table for the terminal, and pictures in its folder."""

import os
import shlex
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from jaxmarl_social.core.display import number
from jaxmarl_social.evaluation.measures import (
    OVERVIEW,
    SCENARIOS,
    audit_figures,
    inconclusive_seeds,
    is_inconclusive_in,
)
from jaxmarl_social.evaluation.statistics import robust_estimate
from jaxmarl_social.reporting import collusion, curves
from jaxmarl_social.reporting.drawing import save_picture
from jaxmarl_social.reporting.results.scenario_scores import scenario_figures
from jaxmarl_social.reporting.sweep_goal import comparable_settings, sweep_goal
from jaxmarl_social.reporting.sweeps import SweepResults, without_effect
from jaxmarl_social.reporting.tables import (
    STATISTIC,
    UNITS,
    audit_verdict,
    metrics_table,
    terminal_table,
    with_uncertainty,
)
from jaxmarl_social.storage.files import write_atomically, write_json
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_settings import read_settings
from jaxmarl_social.training.sweep import run_label


def report_run(folder: RunFolder, symmetric: bool, console: Console) -> bool:
    """Print and draw a finished run. Returns whether any seed stayed finite, and so has results."""
    summary = folder.summary()
    if summary["reached_target"]:
        console.print(f"Every seed reached the target at update {summary['updates']}.")
    if any_finite := len(summary["diverged"]) < len(summary["seeds"]):
        _summarise(folder, symmetric, console)
    for run, update in summary["diverged"].items():
        console.print(f"Left out: seed {run} turned non-finite by update {update}.")
    console.print(f"{summary['env_steps']:,} steps a seed in {summary['run_seconds']:.1f} s. Saved in {folder.path}")
    return any_finite


def report_evaluation(results: Mapping[str, Any], per_seat: bool, console: Console) -> None:
    """An audit's table leaves out what the evaluation's has, so that no quantity is shown with two values."""
    console.print(metrics_table(results["final"], per_seat))
    if audit := results["audit"]:
        figures = audit_figures(results)
        console.print("Audit: rewards for one step and seat")
        further = {name: values for name, values in figures.items() if name not in results["final"]}
        console.print(metrics_table(further, in_order=True))
        found = {"final": figures | results["final"], "inconclusive": inconclusive_seeds(results)}
        console.print(audit_verdict({"exact": audit["exact"], **found}))
    if scenarios := results["scenarios"]:
        console.print(
            "Scenarios: returns per seat. A score places the run from 0 to 1 beside random play and an exploiter."
        )
        console.print(_scenario_table(scenarios["played"], scenarios["final"]))
    console.print(f"{STATISTIC} {UNITS}")


def _scenario_table(played: Mapping[str, Any], final: Mapping[str, Any]) -> Table:
    def mean(value: Any) -> str:
        return number(float(np.mean(np.array(value, float))))

    rows = []
    for name, scenario in played.items():
        figures = [scenario[key] for key in ("focal_return", "background_return", "background_equality")]
        figures += [*scenario["anchors"].values(), final.get(f"scenario_{name}/score")]
        shown = name if scenario.get("held_out", True) else f"{name} (not held out)"
        rows.append([shown, scenario["focal_seats"], *map(mean, figures)])
    headings = ["focal seats", "focal", "background", "its equality", "random", "exploiter", "score"]
    return terminal_table(
        ["scenario"], headings, [*rows, ["mean", *[""] * 6, mean(final.get(SCENARIOS))]], no_wrap=True
    )


def report_side_by_side(evaluations: Sequence[Mapping[str, Any]], console: Console) -> None:
    """A row for each run, with the headline figures that any of them has."""
    figures = [(audit_figures(result) if result["audit"] else {}) | result["final"] for result in evaluations]
    if all(result["scenarios"] for result in evaluations):
        scores = scenario_figures([result["scenarios"]["played"] for result in evaluations])
        figures = [found | more for found, more in zip(figures, scores, strict=True)]
    known = list(dict.fromkeys(name for found in figures for name in found))
    headlines = [
        name for name in (*OVERVIEW, SCENARIOS, *curves.headline_names(known)) if not name.startswith("policy/")
    ]
    names = [name for name in dict.fromkeys(headlines) if name in known] or known[:4]
    home = os.path.commonpath([Path(result["run"]).parent for result in evaluations])
    rows = (
        [Path(result["run"]).relative_to(home), result["env"]["name"], *(_cell(result, found, name) for name in names)]
        for result, found in zip(evaluations, figures, strict=True)
    )
    console.print(terminal_table(["run", "game"], names, rows, overflow="fold"))


def _cell(result: Mapping[str, Any], figures: Mapping[str, Any], metric: str) -> str:
    if is_inconclusive_in(result, metric):
        return "inconclusive"
    return with_uncertainty(robust_estimate(figures.get(metric, ())))


def _summarise(folder: RunFolder, symmetric: bool, console: Console) -> None:
    """Writes curves.png, and a sweep's files. Seats are shown apart unless they are alike."""
    summary, sweep = folder.summary(), folder.config().get("sweep")
    manifest = folder.checkpoints.at(summary["updates"]).manifest
    per_seat = not symmetric or len(manifest["agents"]["agent"][0]["seats"]) < manifest["game"]["seats"]
    rows = [row for row in folder.rows() if run_label(row["seed"], row.get("setting")) not in summary["diverged"]]
    if not sweep:
        console.print(metrics_table(summary["final"], per_seat), f"{STATISTIC} {UNITS}")
        if collusion.PROFIT_GAIN in summary["final"]:
            console.print(collusion.collusion_summary(summary["final"]))
    else:
        for key in without_effect(sweep, rows):
            warnings.warn(f"sweep.{key} had no effect: its values gave the same figures at every update.", stacklevel=2)
        results = SweepResults.of(sweep, summary)
        write_atomically(folder.sweep_path, results.csv())
        console.print(results.table(), f"{STATISTIC} {UNITS}")
        _name_the_best(folder, console)
        save_picture(results.figure, folder.path / "sweep.png")
    save_picture(lambda: curves.curves_figure(rows, per_seat), folder.curves_path)


def _name_the_best(folder: RunFolder, console: Console) -> None:
    """Settings are compared only if they are judged alike, and the best is stored only if all are."""
    sources = list(read_settings(folder))
    goal, groups = sweep_goal(sources[0]), comparable_settings(sources)
    if not goal:
        console.print("No setting is named the best, as self-play cannot tell in a zero-sum game. Use `compare`.")
        return
    if len(groups) == len(sources) > 1:
        console.print("No setting is named the best, as each is judged on another game or against another opponent.")
        return
    results = SweepResults.of(sources[0].config["sweep"], sources[0].summary | {"final": {goal.metric: goal.values}})
    for settings in groups:
        if (len(settings) == 1 and len(groups) > 1) or not (best := results.best(goal.metric, settings)):
            continue
        console.print(f"{best.verdict()} To train it:\n  {shlex.join(best.overrides)}")
        for warning in best.warnings():
            warnings.warn(warning, stacklevel=2)
        if len(groups) == 1:
            write_json(folder.path / "best.json", best.record())
            write_atomically(folder.path / "best.txt", "".join(f"{word}\n" for word in best.overrides))

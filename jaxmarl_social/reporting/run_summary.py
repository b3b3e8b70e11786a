"""What a finished run shows: a table for the terminal, and pictures in its folder."""

import warnings

from rich.console import Console
from rich.table import Table

from jaxmarl_social.reporting import curves
from jaxmarl_social.reporting.sweeps import SweepResults, without_effect
from jaxmarl_social.reporting.tables import metrics_table
from jaxmarl_social.storage.files import write_atomically
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.sweep import run_label


def report_run(folder: RunFolder, symmetric: bool, console: Console) -> bool:
    """Whether any seed stayed finite, and so has results."""
    summary = folder.summary()
    if summary["reached_target"]:
        console.print(f"Every seed reached the target at update {summary['updates']}.")
    if any_finite := len(summary["diverged"]) < len(summary["seeds"]):
        console.print(_summarise(folder, symmetric))
    for run, update in summary["diverged"].items():
        console.print(f"Left out: seed {run} turned non-finite by update {update}.")
    console.print(f"{summary['env_steps']:,} steps a seed in {summary['run_seconds']:.1f} s. Saved in {folder.path}")
    return any_finite


def _summarise(folder: RunFolder, symmetric: bool) -> Table:
    """Writes curves.png, and for a sweep sweep.csv and sweep.png. Seats are shown apart unless they are alike."""
    summary, sweep = folder.summary(), folder.config().get("sweep")
    manifest = folder.checkpoints.at(summary["updates"]).manifest
    per_seat = not symmetric or len(manifest["agents"]["agent"][0]["seats"]) < manifest["game"]["seats"]
    rows = [row for row in folder.rows() if run_label(row["seed"], row.get("setting")) not in summary["diverged"]]
    curves.save_figure(curves.curves_figure(rows, per_seat), folder.curves_path)
    if not sweep:
        return metrics_table(summary["final"], per_seat)
    for key in without_effect(sweep, rows):
        warnings.warn(f"sweep.{key} had no effect: its values gave the same figures at every update.", stacklevel=2)
    results = SweepResults.of(sweep, summary)
    write_atomically(folder.sweep_path, results.csv())
    curves.save_figure(results.figure(), folder.path / "sweep.png")
    return results.table()

"""The metrics by which a run's options were chosen. The partners behind them are not held out in its scenarios."""

from collections.abc import Iterable
from pathlib import Path

from jaxmarl_social.storage.files import read_mapping, write_json

_FILE = "tuning.json"


def read_tuned_on(run: Path) -> list[str]:
    """Empty for a run that no comparison has tuned."""
    path = run / _FILE
    return [str(metric) for metric in read_mapping(path).get("tuned_on", ())] if path.exists() else []


def record_tuned_on(run: Path, metrics: Iterable[str]) -> None:
    """Add `metrics` to those that the run's folder already records."""
    known = read_tuned_on(run)
    if new := [metric for metric in metrics if metric not in known]:
        write_json(run / _FILE, {"tuned_on": [*known, *new]})

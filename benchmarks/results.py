"""The experiments' targets and stored results, and the manual's table for each topic.

A file of `targets/` is a topic. It lists each experiment's seeds and figures, each a `metric`, perhaps `minus` another.
With `bounds_the_mean`, an experiment's bounds are not for single seeds.
A page shows its table as `results/TOPIC`. `python -m benchmarks.results` writes those tables again.
"""

import functools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jaxmarl_social
from benchmarks import tables
from jaxmarl_social.storage.files import read_mapping

TARGETS = Path(__file__).parent / "targets"
STORED = tables.FIGURES / "experiments"


@functools.cache
def topics() -> dict[str, dict[str, Any]]:
    return {path.stem: read_mapping(path) for path in sorted(TARGETS.glob("*.yaml"))}


def stored(name: str) -> dict[str, Any] | None:
    path = STORED / f"{name}.json"
    return tables.read(path) if path.exists() else None


def label(figure: dict[str, Any]) -> str:
    return " less ".join(f"`{figure[key]}`" for key in ("metric", "minus") if key in figure)


def meets(value: float, figure: dict[str, Any]) -> bool:
    return figure.get("at_least", -math.inf) <= value <= figure.get("at_most", math.inf)


def topic_table(topic: str) -> str:
    """The figures, and under them each experiment's cost and where it departs from its paper."""
    results = {name: result for name in topics()[topic] if (result := stored(name))}
    figures = [row for name, result in results.items() for row in rows(name, topics()[topic][name], result)]
    details = [
        {
            "Experiment": f"`{name}`",
            "CPU seconds a seed": result["cpu_seconds"],
            "Departures from the paper": "; ".join(result["departures"]),
        }
        for name, result in results.items()
    ]
    parts = [tables.markdown(figures)] if figures else []
    if older := sorted({result["setup"]["version"] for result in results.values()} - {jaxmarl_social.__version__}):
        parts.append(f"† Measured with version {' or '.join(older)}.\n")
    if missing := [f"`{name}`" for name in topics()[topic] if name not in results]:
        parts.append(f"Not measured: {', '.join(missing)}.\n")
    if details:
        summary = "<summary>Training time, and departures from the papers</summary>"
        parts.append(f'<details markdown="1">\n{summary}\n\n{tables.markdown(details)}\n</details>\n')
    return "\n".join(parts)


def rows(name: str, target: dict[str, Any], result: dict[str, Any]) -> Iterator[tables.Row]:
    title: str | None = f"`{name}`"
    if result["setup"]["version"] != jaxmarl_social.__version__:
        title = f"{title} †"
    seeds: str | None = str(result["seeds"])
    if result["successes"] is not None and not target.get("bounds_the_mean"):
        seeds = f"{result['successes']} of {seeds}"
    for figure in target["figures"]:
        found = result["figures"].get(label(figure), {})
        mean = _number(found.get("mean"))
        if mean and not meets(found["mean"], figure):
            mean += " (missed)"
        lowest, highest = _number(found.get("lowest")), _number(found.get("highest"))
        yield {
            "Experiment": title,
            "Seeds": seeds,
            "Figure": label(figure),
            "Mean": mean,
            "Range": f"{lowest} to {highest}" if lowest != highest else None,
            "Random play": _number(found.get("random")),
            "Target": _bounds(figure),
            "Published": str(figure.get("published", "")),
        }
        title = seeds = None


def _bounds(figure: dict[str, Any]) -> str:
    low, high = figure.get("at_least"), figure.get("at_most")
    if low is not None and high is not None:
        return str(low) if low == high else f"{low} to {high}"
    if low is not None:
        return f"≥ {low}"
    return "" if high is None else f"≤ {high}"


def _number(value: float | None) -> str:
    if value is None:
        return ""
    decimals = 1 if abs(value) >= 100 else 2 if abs(value) >= 2 else 3 if abs(value) >= 0.01 else 4
    return f"{round(value, decimals) + 0.0:,.{decimals}f}" if round(value, decimals) else "0"


def write_tables() -> None:
    for topic in topics():
        tables.fill(f"results/{topic}", topic_table(topic))


if __name__ == "__main__":
    write_tables()

"""Results in the JSON layout of marl-eval (Gorsane et al. 2022)."""

import itertools
import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from jaxmarl_social.reporting.results.methods import Method

# It assumes one team score, so the mean return of a seat and each seat's own are separate metrics.
_EXPORTED = r"(self_play|vs_\w+)/(return(_\d+)?|reward|success)|exploitability"


def marl_eval_data(games: Mapping[str, Sequence[Method]]) -> dict[str, Any]:
    """Finished seeds only. An environment of marl-eval holds the methods of one game that it can compare."""
    data: dict[str, Any] = {}
    for game, methods in games.items():
        groups: list[list[Method]] = []
        for method in (own for own in methods if own.finished and _steps(own) and _metrics([own])):
            if group := next((own for own in groups if _can_join(method, own)), None):
                group.append(method)
            else:
                groups.append([method])
        for number, group in enumerate(groups, 1):
            data[_key(game if len(groups) == 1 else f"{game} {number}", data)] = {_key(game): _algorithms(group)}
    return data


def _can_join(method: Method, group: Sequence[Method]) -> bool:
    """marl-eval looks up the runs, steps and metrics of the first method in all the others."""
    alike = len(method.counted) == len(group[0].counted) and _steps(method) == _steps(group[0])
    return alike and bool(_metrics([*group, method]))


def _steps(method: Method) -> set[int]:
    """Those that every seed logged."""
    return set.intersection(*({row["env_steps"] for row in seed.rows} for seed in method.counted.values()))


def _metrics(methods: Sequence[Method]) -> list[str]:
    """Those that have a value throughout."""
    records = [r for own in methods for seed in own.counted.values() for r in (*seed.rows, seed.final or {})]
    return [n for n in records[0] if re.fullmatch(_EXPORTED, n) and all(r.get(n) is not None for r in records)]


def _algorithms(methods: Sequence[Method]) -> dict[str, Any]:
    """Runs must have the same names in every method, so unless the seeds are the same they are counted off."""
    names, steps = _metrics(methods), _steps(methods[0])
    same_seeds = all(own.counted.keys() == methods[0].counted.keys() for own in methods)

    def metrics(record: Any) -> dict[str, list[float]]:
        return {_key(name.removeprefix("self_play/").replace("/", "_")): [record[name]] for name in names}

    algorithms: dict[str, Any] = {}
    for method in methods:
        runs = algorithms[_key(method.name, algorithms)] = {}
        for position, (number, seed) in enumerate(sorted(method.counted.items())):
            rows = enumerate((row for row in seed.rows if row["env_steps"] in steps), 1)
            run = {f"step_{k}": {"step_count": row["env_steps"], **metrics(row)} for k, row in rows}
            runs[f"seed_{number}" if same_seeds else f"run_{position}"] = run | {
                "absolute_metrics": metrics(seed.final)
            }
    return algorithms


def _key(name: str, taken: Container[str] = ()) -> str:
    """marl-eval ignores case, forbids commas, and keeps its own notes under `extra`."""
    name = name.lower().replace(",", ";")
    candidates = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(own for own in candidates if own not in taken and own != "extra")

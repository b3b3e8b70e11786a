"""Results in the JSON layout of marl-eval (Gorsane et al. 2022)."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from jaxmarl_social.workflows.methods import Method

# It assumes one team score, so the mean return of a seat and each seat's own are separate metrics.
_EXPORTED = r"(self_play|vs_\w+)/(return(_\d+)?|reward|success)|exploitability"


def marl_eval_data(games: Mapping[str, Sequence[Method]]) -> dict[str, Any]:
    """Finished seeds only. marl-eval needs equal seeds and steps in an environment, so others get their own."""
    data: dict[str, Any] = {}
    for game, methods in games.items():
        alike: dict[tuple[int, tuple[int, ...]], list[Method]] = {}
        for method in (own for own in methods if own.finished):
            seeds = method.counted.values()
            shared = set.intersection(*({row["env_steps"] for row in seed.rows} for seed in seeds))
            alike.setdefault((len(seeds), tuple(sorted(shared))), []).append(method)
        for number, ((_, steps), own) in enumerate(alike.items(), 1):
            name = _key(game)
            data[name if len(alike) == 1 else f"{name} {number}"] = {name: _algorithms(own, steps)}
    return data


def _algorithms(methods: Sequence[Method], steps: Sequence[int]) -> dict[str, Any]:
    records = [r for own in methods for seed in own.counted.values() for r in (*seed.rows, seed.final or {})]
    names = [n for n in records[0] if re.fullmatch(_EXPORTED, n) and all(r.get(n) is not None for r in records)]

    def metrics(record: Any) -> dict[str, list[float]]:
        return {_key(name.removeprefix("self_play/").replace("/", "_")): [record[name]] for name in names}

    algorithms: dict[str, Any] = {}
    for method in methods:
        name = _key(method.name)
        runs = algorithms[f"{name} {len(algorithms) + 1}" if name in algorithms else name] = {}
        for number, seed in method.counted.items():
            rows = enumerate((row for row in seed.rows if row["env_steps"] in steps), 1)
            run = {f"step_{k}": {"step_count": row["env_steps"], **metrics(row)} for k, row in rows}
            runs[f"seed_{number}"] = run | {"absolute_metrics": metrics(seed.final)}
    return algorithms


def _key(name: str) -> str:
    return name.lower().replace(",", ";")

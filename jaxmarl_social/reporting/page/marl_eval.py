"""Results in the JSON layout of marl-eval (Gorsane et al. 2022)."""

import itertools
import re
from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.results.methods import MethodResults

# It assumes one team score, so the mean return of a seat and each seat's own are separate metrics.
_EXPORTED = r"(self_play|vs_\w+)/(return(_\d+)?|reward|success)|exploitability"


class _Finished(NamedTuple):
    """A method's finished seeds, at the steps that all of them logged, with the metrics that they have throughout."""

    name: str
    seeds: list[int]
    steps: list[int]
    curves: dict[str, list[list[float]]]  # by metric, [seeds][steps]
    final: dict[str, Mapping[int, float]]  # by metric and seed


def marl_eval_data(games: Sequence[GameResults]) -> dict[str, Any]:
    """An environment of marl-eval holds those methods of one game that it can compare."""
    data: dict[str, Any] = {}
    for game in games:
        groups: list[list[_Finished]] = []
        for method in (_finished(game, method) for method in game.shown if method.finished):
            if group := next((group for group in groups if _can_join(method, group)), None):
                group.append(method)
            elif method.curves:
                groups.append([method])
        for number, group in enumerate(groups, 1):
            name = game.title if len(groups) == 1 else f"{game.title} {number}"
            data[_key(name, data)] = {_key(game.title): _algorithms(group)}
    return data


def _finished(game: GameResults, method: MethodResults) -> _Finished:
    seeds, logged = sorted(method.counted), game.curves(method)
    columns = np.isin(logged.seeds, seeds)
    shared = logged.is_logged[:, columns].sum(1) == len(seeds)
    curves, final = {}, {}
    for name in method.trained_metrics:
        if re.fullmatch(_EXPORTED, name):
            values, by_seed = logged.values(name)[shared][:, columns], game.table.final(game.label(method), name)
            if values.size and not np.isnan(values).any() and len(by_seed) == len(seeds):
                curves[name], final[name] = values.T.tolist(), by_seed
    return _Finished(method.name, seeds, logged.steps[shared].tolist(), curves, final)


def _can_join(method: _Finished, group: Sequence[_Finished]) -> bool:
    """marl-eval looks up the runs, steps and metrics of the first method in all the others."""
    alike = len(method.seeds) == len(group[0].seeds) and method.steps == group[0].steps
    return alike and bool(_common_metrics([*group, method]))


def _common_metrics(methods: Sequence[_Finished]) -> list[str]:
    return [name for name in methods[0].curves if all(name in method.curves for method in methods)]


def _algorithms(methods: Sequence[_Finished]) -> dict[str, Any]:
    """Runs must have the same names in every method, so unless the seeds are the same they are counted off."""
    keys = {name: _key(name.removeprefix("self_play/").replace("/", "_")) for name in _common_metrics(methods)}
    same_seeds = all(method.seeds == methods[0].seeds for method in methods)
    algorithms: dict[str, Any] = {}
    for method in methods:
        runs = algorithms[_key(method.name, algorithms)] = {}
        for position, seed in enumerate(method.seeds):
            run: dict[str, Any] = {}
            for index, step in enumerate(method.steps):
                figures = {key: [method.curves[name][position][index]] for name, key in keys.items()}
                run[f"step_{index + 1}"] = {"step_count": step, **figures}
            run["absolute_metrics"] = {key: [method.final[name][seed]] for name, key in keys.items()}
            runs[f"seed_{seed}" if same_seeds else f"run_{position}"] = run
    return algorithms


def _key(name: str, taken: Container[str] = ()) -> str:
    """marl-eval ignores case, forbids commas, and keeps its own notes under `extra`."""
    name = name.lower().replace(",", ";")
    candidates = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(key for key in candidates if key not in taken and key != "extra")

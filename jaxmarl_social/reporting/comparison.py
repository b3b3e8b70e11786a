"""The steps of a comparison that play and draw: choosing a cell's best trial, and a game's tournament."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl_social.config.evaluate import AuditSettings
from jaxmarl_social.config.tournament import TournamentConfig
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.quantities import lower_is_better
from jaxmarl_social.envs import env_config, without_reward_wrappers
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.ranking import derived_figures
from jaxmarl_social.evaluation.rules import Rules
from jaxmarl_social.jobs.comparison.cells import Cell
from jaxmarl_social.jobs.comparison.games import Game
from jaxmarl_social.jobs.tournament import tournament
from jaxmarl_social.reporting.sweeps import Best, SweepResults
from jaxmarl_social.storage.comparison_folder import digest
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.tournament_folder import TournamentFolder
from jaxmarl_social.training.sweep import grid, run_label

_COMBINED = "tuning_score"


class Trials:
    """The sweep of a cell, judged by one metric or by the mean of several."""

    def __init__(self, cell: Cell, game: Game) -> None:
        assert cell.tuning is not None
        self.folder, self.game, self.metrics = cell.tuning.folder, game, cell.tuned_on
        self.axes, self.count = cell.tuning.experiment.config.sweep or {}, len(cell.trials)
        self.audit, self.rules = (
            cell.examination(cell.config.audit or AuditSettings()),
            cell.config.tournament or Rules(),
        )
        self.plays_tournament = measures.TOURNAMENT in self.metrics
        of_audits = set(game.metrics(cell.config.tuning_seeds)) - set(game.metrics(seeds=1, audit=False))
        self.needs_audits = not of_audits.isdisjoint(self.metrics)
        self._name, self._shapers_reward = (
            f"{cell.method} on {cell.game}",
            measures.shapers_reward(cell.base.config.algo),
        )

    @property
    def are_measured(self) -> bool:
        """Whether `best` need play nothing."""
        if not self.folder.finished or (self.plays_tournament and not self._league.summary()):
            return False
        return not self.needs_audits or all(self.audit.stored(self.folder, setting) for setting in self._finite())

    @functools.cached_property
    def results(self) -> SweepResults:
        """With one metric."""
        if not self._finite():
            raise ConfigError("every seed of every trial turned non-finite.")
        runs = self._figures()
        values = [np.array([figures.get(name) for figures in runs], float) for name in self.metrics]
        signs = [-1 if lower_is_better(name) else 1 for name in self.metrics]
        combined = np.mean([sign * own for sign, own in zip(signs, values, strict=True)], 0)
        final = {self.metrics[0]: values[0]} if len(values) == 1 else {_COMBINED: combined}
        return SweepResults.of(self.axes, self.folder.summary() | {"final": final})

    def best(self) -> Best:
        """If every audit was inconclusive, nothing speaks against the first finite trial, the method's own."""
        ((metric, scores),) = self.results.figures.items()
        if best := self.results.best(metric):
            return best
        if not any(map(measures.needs_response, self.metrics)):
            raise ConfigError(f"no trial has a value for {' and '.join(self.metrics)}.")
        warnings.warn(f"{self._name} is not tuned, as every audit was inconclusive. Raise audit.updates.", stacklevel=2)
        setting = self._finite()[0]
        return Best(metric, setting, grid(self.axes)[setting], scores[setting], [], [])

    @property
    def _league(self) -> TournamentFolder:
        made_with = self.rules.to_config(), self.folder.weights_key()
        return TournamentFolder(self.folder.path / f"tournament-{digest(made_with)}")

    def _finite(self) -> list[int]:
        summary = self.folder.summary()
        runs = zip(summary["seeds"], summary["settings"], strict=True)
        return sorted({setting for seed, setting in runs if run_label(seed, setting) not in summary["diverged"]})

    def _figures(self) -> list[dict[str, Any]]:
        """Of each run. Where the run and its audit measured the same thing, it is the run's value."""
        summary = self.folder.summary()
        runs: dict[tuple[int, int], dict[str, Any]] = {
            run: {} for run in zip(summary["settings"], summary["seeds"], strict=True)
        }
        if any(name.startswith("train/") for name in self.metrics):
            runs |= {(row["setting"], row["seed"]): row for row in self.folder.rows()}  # The last row stays.
        for setting in self._finite() if self.needs_audits else ():
            result = self.audit.result(self.folder, setting)
            figures = measures.audit_figures(result)
            for row, seed in enumerate(result["seeds"]):
                runs[setting, seed] |= {name: values[row] for name, values in figures.items()}
        for run, score in self._scores().items() if self.plays_tournament else ():
            runs[run][measures.TOURNAMENT] = score
        for row, found in enumerate(runs.values()):
            found |= {name: values[row] for name, values in summary["final"].items()}
            found |= derived_figures(found) | {measures.SHAPER: found.get(self._shapers_reward)}
        return list(runs.values())

    def _scores(self) -> dict[tuple[int, int], float | None]:
        """The trials meet each other and the scripted players, but no other method, on which tuning must not depend."""
        players: dict[str, Any] = {f"trial {s}": {"run": str(self.folder.path), "setting": s} for s in self._finite()}
        play_once(players | {name: name for name in self.game.env.strategies}, self.rules, self._league)
        ranking: Any = self._league.read().standings().ranking
        groups = self._league.summary()["groups"]
        return {
            (setting, origin["seed"]): score
            for setting in self._finite()
            for origin, score in zip(
                groups[f"trial {setting}"].values(), ranking[f"trial {setting}"].seeds, strict=True
            )
        }


def contestants(cells: Sequence[Cell]) -> list[Cell]:
    """Those with results that see the game as most do. A method's wrapper may show its agents more."""
    trained = [cell for cell in cells if cell.run]
    games = [env_config(without_reward_wrappers(cell.base.evaluation_env)) for cell in trained]
    common = max(games, key=lambda game: (games.count(game), -len(game["wrappers"])), default=None)
    return [cell for cell, game in zip(trained, games, strict=True) if game == common]


def play_once(players: Mapping[str, Any], rules: Rules, folder: TournamentFolder) -> dict[str, Any]:
    """The tournament's summary, which is written last. What a killed process left without one is played again."""
    tournament(TournamentConfig(players=dict(players), **rules.to_config()), folder.path, reuse=True)
    return folder.summary()


def has_finite_seeds(run: RunFolder) -> bool:
    summary = run.summary()
    return len(summary["diverged"]) < len(summary["seeds"])

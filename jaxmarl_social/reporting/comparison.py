"""The steps of a comparison that play and draw: choosing a cell's best trial, and a game's tournament."""

import functools
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.quantities import lower_is_better
from jaxmarl_social.envs import env_config, without_reward_wrappers
from jaxmarl_social.evaluation.rules import Rules
from jaxmarl_social.reporting.sweeps import Best, SweepResults
from jaxmarl_social.reporting.tournament_results import record_tournament
from jaxmarl_social.storage.comparison_folder import digest
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.tournament_folder import TournamentFolder
from jaxmarl_social.training.sweep import run_label
from jaxmarl_social.workflows import measures
from jaxmarl_social.workflows.comparison.cells import Cell, audited, stored_audit
from jaxmarl_social.workflows.comparison.games import Game
from jaxmarl_social.workflows.configs import AuditSettings, TournamentConfig
from jaxmarl_social.workflows.players import open_players

_COMBINED = "tuning_score"


class Trials:
    """The sweep of a cell, judged by one metric or by the mean of several."""

    def __init__(self, cell: Cell, game: Game) -> None:
        assert cell.tuning is not None
        self.folder, self.game, self.metrics = cell.tuning.folder, game, game.tuning_metrics(cell.config)
        self.axes, self.count = cell.tuning.experiment.config.sweep or {}, len(cell.trials)
        self.audit, self.rules = cell.config.audit or AuditSettings(), cell.config.tournament or Rules()
        self.plays_tournament = measures.TOURNAMENT in self.metrics
        self.needs_audits = not set(self.metrics) <= {*game.own_metrics, measures.TOURNAMENT}
        self._league = TournamentFolder(self.folder.path / f"tournament-{digest(self.rules.to_config())}")

    @property
    def are_measured(self) -> bool:
        """Whether `best` need play nothing."""
        if not self.folder.finished or (self.plays_tournament and not self._league.summary()):
            return False
        return not self.needs_audits or all(stored_audit(self.folder, self.audit, s) for s in self._finite())

    @functools.cached_property
    def results(self) -> SweepResults:
        """With one metric."""
        summary = self.folder.summary()
        if not self._finite():
            raise ConfigError("every seed of every trial turned non-finite.")
        values = [np.array(self._values(name, summary), float) for name in self.metrics]
        signs = [-1 if lower_is_better(name) else 1 for name in self.metrics]
        combined = np.mean([sign * own for sign, own in zip(signs, values, strict=True)], 0)
        final = {self.metrics[0]: values[0]} if len(values) == 1 else {_COMBINED: combined}
        return SweepResults.of(self.axes, summary | {"final": final})

    def best(self) -> Best:
        if not (best := self.results.best(next(iter(self.results.figures)))):
            raise ConfigError(f"no trial has a value for {' and '.join(self.metrics)}.")
        return best

    def _finite(self) -> list[int]:
        summary = self.folder.summary()
        runs = zip(summary["seeds"], summary["settings"], strict=True)
        return sorted({setting for seed, setting in runs if run_label(seed, setting) not in summary["diverged"]})

    def _values(self, metric: str, summary: Mapping[str, Any]) -> list[float | None]:
        if metric in self.game.own_metrics:
            return summary["final"].get(metric, [None] * len(summary["seeds"]))
        found = self._scores() if metric == measures.TOURNAMENT else self._audited(metric)
        return [found.get(run) for run in zip(summary["settings"], summary["seeds"], strict=True)]

    def _audited(self, metric: str) -> dict[tuple[int, int], float | None]:
        found: dict[tuple[int, int], float | None] = {}
        for setting in self._finite():
            result = audited(self.folder, self.audit, setting)
            values = measures.audit_figures(result).get(metric, ())
            found |= {(setting, seed): value for seed, value in zip(result["seeds"], values, strict=False)}
        return found

    def _scores(self) -> dict[tuple[int, int], float | None]:
        """The trials meet each other and the scripted players, but no other method, on which tuning must not depend."""
        players: dict[str, Any] = {f"trial {s}": {"run": str(self.folder.path), "setting": s} for s in self._finite()}
        play_once(players | {name: name for name in self.game.env.strategies}, self.rules, self._league)
        ranking: Any = self._league.read().standings(iqm=True).ranking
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
    if not folder.summary():
        shutil.rmtree(folder.path, ignore_errors=True)
        config = TournamentConfig(players=dict(players), **rules.to_config())
        record_tournament(open_players(config.players, {}), config, folder, None)
    return folder.summary()


def has_finite_seeds(run: RunFolder) -> bool:
    summary = run.summary()
    return len(summary["diverged"]) < len(summary["seeds"])

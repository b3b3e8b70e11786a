"""A tournament's folder holds `pairs.csv`, `summary.json`, `heatmap.png`, `dynamics.png` and perhaps
`trajectories.json`.

`pairs.csv` has a row for each ordered pair, with `player_0`, `player_1`, `reward_0` and `reward_1` per step, the game's
own metrics, `return_0`, `return_1` and `episode_length`. A name that begins with `=`, `+`, `-` or `@` gets a leading
`'`, so that a spreadsheet reads it as text.

`summary.json` is written last. In it a score is `{"mean", "low", "high"}`, where `mean` is the interquartile mean.

- `format` is 2, and `kind` is `"tournament"`. `env`, `episodes`, `seed`, `pairs`, `chunk` and `score` are the settings.
- `groups` gives each member's `run`, `seed`, `checkpoint`, `seat` and `greedy`, or its `strategy`.
- `table[group][opponent]` and `self_play[group]` are scores. `table_by_seat` has one such table for each seat of the
  row's group.
- `ranking` lists each `rank`, `group` and score, best first.
- `evolution` has `m`, `alpha`, `by_seat`, the `ranking` by alpha-rank, its `sweep` over alpha, each `fixation`
  probability and any `nash_average`.
- `game_version`, `game_code`, `key`, `seconds`, `versions`, `device` and `git_commit` say what made the result.

`trajectories.json` maps a name such as `"aa_0 vs ppo_1"`, with seat 0 first, to the episodes that were scored. Each has
`observations`, `active`, `actions`, `log_probs` and raw `rewards` with the axes `[steps, seats, ...]`. It also has
`terminated` and `truncated`, the `total` and `cases` of its `metrics`, and the `final_observation`.

With more than two seats, a row of `pairs.csv` is a mix, in which `count_0` seats are played by `player_0`.
`schelling.png` shows the Schelling diagram. In the summary, `schelling` replaces `table_by_seat`, and its entry n is
the table in which the row's group has n + 1 seats. Each trajectory then names the member in each seat under `players`.
"""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.evaluation.standings import Standings, Table
from jaxmarl_social.evaluation.statistics import Estimate, Score
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.storage.files import writing
from jaxmarl_social.storage.migrations.results import upgraded_standings
from jaxmarl_social.storage.run_folder import RunFolder


class TournamentFolder(RunFolder):
    """It shares a run's lock and summary.json, so that neither is ever written over the other."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        names = ("pairs.csv", "heatmap.png", "dynamics.png", "schelling.png", "trajectories.json")
        self._files = [self.path / name for name in names]
        self.pairs_path, self.heat_map_path, self.dynamics_path, self.schelling_path, self.trajectories_path = (
            self._files
        )

    def summary(self) -> dict[str, Any]:
        return upgraded_standings(super().summary())

    def check_unused(self) -> None:
        if self.holds_run or any(path.exists() for path in self._files):
            raise ConfigError(f"{self.path} already holds results. Choose another folder.", "out")

    def is_keyed_by(self, key: str) -> bool:
        """Whether its results depend on what `key` stands for. Before summaries had a key, the folder's name did."""
        return self.summary().get("key", key) == key

    def clear_unfinished(self) -> None:
        """Remove what a killed tournament left, if it left no summary. Any other file stays."""
        if not self.summary():
            with writing(self.path):
                for path in (*self._files, self.summary_path):
                    path.unlink(missing_ok=True)

    def read(self) -> Tournament:
        """As `play_tournament` returned it."""
        groups = {group: list(members) for group, members in self.summary()["groups"].items()}
        # A name that looks like a formula was written after an apostrophe.
        names = {guard + name: name for guard in ("'", "") for members in groups.values() for name in members}
        try:
            with self.pairs_path.open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.DictReader(file))
            pairs = [(names[row.pop("player_0")], names[row.pop("player_1")]) for row in rows]
            metrics = {name: np.array([row[name] or "nan" for row in rows], float) for name in rows[0]}
            counts = metrics.pop("count_0").astype(int) if "count_0" in metrics else None
            result = Tournament(groups, pairs, metrics, counts)
            if _has_ranking(result, self.summary()):
                return result
        except (OSError, ValueError, LookupError, csv.Error):
            pass
        raise ConfigError(f"{self.pairs_path} is missing, or no longer as the tournament wrote it.")


def stored_standings(summary: Mapping[str, Any]) -> tuple[Standings, list[Table], str]:
    """The standings in a summary, the tables of its Schelling diagram, and the name of their statistic."""
    rows = {"self_play": summary["self_play"], "ranking": {entry["group"]: entry for entry in summary["ranking"]}}
    standings = Standings(_table(summary["table"]), **_table(rows))
    mixes = list(map(_table, summary.get("schelling", ())))
    return standings, mixes, summary["statistic"]


def _table(rows: Mapping[str, Any]) -> Table:
    def estimate(cell: Mapping[str, Any]) -> Estimate:
        return Estimate(*np.array([cell[key] for key in Estimate._fields], float).tolist())

    return {group: {name: estimate(cell) for name, cell in row.items()} for group, row in rows.items()}


def _has_ranking(result: Tournament, summary: dict[str, Any]) -> bool:
    """Whether the pairs give the scores that the summary was written with."""
    ranking = result.standings(summary["score"]).ranking
    for entry in summary["ranking"]:
        if entry["mean"] is None:
            continue
        score = ranking[entry["group"]]
        figure = score.seeds.mean() if summary["statistic"] == "mean" and isinstance(score, Score) else score.mean
        if not np.isclose(figure, entry["mean"]):
            return False
    return True

"""The files of one tournament: pairs.csv, its pictures, trajectories.json and summary.json."""

import contextlib
import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.storage.files import read_mapping, write_json, writing
from jaxmarl_social.storage.links import subfolder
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

    def check_unused(self) -> None:
        if self.holds_run or any(path.exists() for path in self._files):
            raise ConfigError(f"{self.path} already holds results. Choose another folder.", "out")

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
            stored = {entry["group"]: entry["mean"] for entry in self.summary()["ranking"]}
            found = result.standings(self.summary()["score"]).ranking
            if all(mean is None or np.isclose(found[group].mean, mean) for group, mean in stored.items()):
                return result
        except (OSError, ValueError, LookupError, csv.Error):
            pass
        raise ConfigError(f"{self.pairs_path} is missing, or no longer as the tournament wrote it.")


class RoundRobinFolder(TournamentFolder):
    """It also has a file for each finished pair, named by a key of all that the pair's results depend on."""

    SCORES = ("trial", "trial_end")
    HEADINGS = ("player_0", "player_1", "seed", *(f"{score}/reward_{seat}" for score in SCORES for seat in (0, 1)))
    _FINISHED = "finished_pairs"

    def check_can_hold(self, pairings: Sequence[Mapping[str, Any]]) -> None:
        """It may be free, hold an unfinished round robin, or hold this very one, with the same `pairings`."""
        subfolder(self.path, self._FINISHED)
        if summary := self.summary():
            is_ours = _pairs_of(summary.get("pairings", ())) == _pairs_of(pairings)
        else:
            is_ours = not self.holds_run and self._holds_our_table()
        if not is_ours:
            self.check_unused()

    def finished_pair(self, key: str, seeds: int) -> dict[str, np.ndarray] | None:
        """Its rewards `[seeds, seats]` by score. None if it is missing or damaged, and must be played."""
        try:
            stored = read_mapping(self._pair_path(key))
            return {score: np.array(stored[score], float).reshape(seeds, 2) for score in self.SCORES}
        except (ValueError, KeyError, TypeError):
            return None

    def keep_pair(self, key: str, rewards: Mapping[str, np.ndarray]) -> None:
        write_json(self._pair_path(key), rewards)

    def _pair_path(self, key: str) -> Path:
        return self.path / self._FINISHED / f"{key}.json"

    def _holds_our_table(self) -> bool:
        with contextlib.suppress(OSError), self.pairs_path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.readline().strip() == ",".join(self.HEADINGS)
        return False


def _pairs_of(pairings: Sequence[Mapping[str, Any]]) -> list[tuple[list[str], str]]:
    return sorted((pairing["methods"], pairing["key"]) for pairing in pairings)

"""The files of a round robin of learners: a tournament's, and finished_pairs/."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.storage.files import read_mapping, write_json
from jaxmarl_social.storage.links import subfolder
from jaxmarl_social.storage.tournament_folder import TournamentFolder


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

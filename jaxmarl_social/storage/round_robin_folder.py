"""A round robin's folder has `heatmap.png`, a `summary.json` like a tournament's, and `pairs.csv`.

`pairs.csv` has a row for each pair and seed, and the summary lists each pair's sizes under `pairings`. Each pair is
saved in `finished_pairs/` as soon as it is played. It is played again only if its game, its methods' options or code,
its sizes or its seeds have changed.
"""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.storage.files import read_mapping, write_json
from jaxmarl_social.storage.links import subfolder
from jaxmarl_social.storage.migrations.comparisons import former_pair, is_former_round_robin
from jaxmarl_social.storage.tournament_folder import TournamentFolder


class RoundRobinFolder(TournamentFolder):
    """Each finished pair has a file, which is named by a key of all that the pair's results depend on."""

    SCORES = ("trial", "trial_end")
    HEADINGS = ("player_0", "player_1", "seed", *(f"{score}/reward_{seat}" for score in SCORES for seat in (0, 1)))
    _FINISHED = "finished_pairs"

    @contextlib.contextmanager
    def claimed_for(self, planned: Mapping[str, Any]) -> Iterator[None]:
        """`planned` is the summary of the round robin that is to be played, but for its results."""
        with self.claimed(lambda: self.check_can_hold(planned)):
            if is_former_round_robin(self.summary(), planned):
                for pairing in planned["pairings"]:
                    with contextlib.suppress(OSError, ValueError, KeyError):  # The pair is then played again.
                        self.save_pair(pairing["key"], former_pair(self.pairs_path, pairing["methods"], self.SCORES))
            yield

    def check_can_hold(self, planned: Mapping[str, Any]) -> None:
        """The folder must be free, hold an unfinished round robin, or hold the `planned` one."""
        subfolder(self.path, self._FINISHED)
        if summary := self.summary():
            is_ours = _pairs_of(summary) == _pairs_of(planned) or is_former_round_robin(summary, planned)
        else:
            is_ours = not self.holds_run and self._holds_our_table()
        if not is_ours:
            self.check_unused()

    def finished_pair(self, key: str, seeds: int) -> dict[str, np.ndarray] | None:
        """The pair's rewards `[seeds, seats]` by score. None if it is missing or damaged, and must be played."""
        try:
            stored = read_mapping(self._pair_path(key))
            return {score: np.array(stored[score], float).reshape(seeds, 2) for score in self.SCORES}
        except (ValueError, KeyError, TypeError):
            return None

    def save_pair(self, key: str, rewards: Mapping[str, Any]) -> None:
        write_json(self._pair_path(key), rewards)

    def _pair_path(self, key: str) -> Path:
        return self.path / self._FINISHED / f"{key}.json"

    def _holds_our_table(self) -> bool:
        with contextlib.suppress(OSError), self.pairs_path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.readline().strip() == ",".join(self.HEADINGS)
        return False


def _pairs_of(summary: Mapping[str, Any]) -> list[tuple[list[str], str]]:
    return sorted((pairing["methods"], pairing["key"]) for pairing in summary.get("pairings", ()))

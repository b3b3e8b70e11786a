"""A comparison's folder holds the files of a report, and the runs and tournaments behind it.

- `summary.json` gives the folders, search space, trials, scores and any problem of each method on each game. It also
  has the figures of random play and the scripted players.
- `chosen.yaml` has the settings that tuning tried and chose, for `chosen=` of a later comparison.
- `runs/<game>/<method>/tuning-<hash>` and `run-<hash>` are ordinary run folders.
- `tournaments/<game>-<hash>` is an ordinary tournament's folder.
- `earlier/<n>/` keeps the table and the page of each earlier plan.

A hash covers everything that the result depends on, including your own code apart from its comments and layout.
"""

import contextlib
import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.files import RESULTS_FORMAT, as_yaml, write_atomically, write_json, writing
from jaxmarl_social.storage.identity import ADJUSTABLE, Config, conflicts, identity
from jaxmarl_social.storage.links import subfolder, subtree
from jaxmarl_social.storage.migrations.comparisons import former_steps
from jaxmarl_social.storage.report_files import SUBFOLDERS, move_to_earlier
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.tournament_folder import TournamentFolder

_CHOSEN = "chosen.yaml"
_RESULTS = ("table.csv", "table.tex", "report.html", _CHOSEN)
_NOT_DECISIVE = [key for key in ADJUSTABLE if key not in ("steps", "final_rounds")]


class ComparisonFolder(RunFolder):
    """It shares a run's lock and summary.json, so that neither is ever written over the other."""

    def run(
        self, game: str, method: str, kind: str, config: Config, game_version: int, code_keys: Mapping[str, str]
    ) -> RunFolder:
        """The folder of a cell's run. It is named after all that the run depends on, so no other run is resumed.

        An earlier release wrote out other options, and so gave the same run another name. Such a folder is found too.
        """
        decisive = {key: value for key, value in config.items() if key not in _NOT_DECISIVE}
        home = self.path / "runs" / _file_name(game) / _file_name(method)
        folder = RunFolder(home / f"{kind}-{digest([identity(decisive), game_version, code_keys])}")
        if folder.has_config:
            return folder
        for other in map(RunFolder, sorted(home.glob(f"{kind}-*"))):
            with contextlib.suppress(ConfigError):
                is_same = not any(conflicts(other.config(), config, _NOT_DECISIVE))
                if is_same and (other.summary().get("game_version"), other.code_keys()) == (game_version, code_keys):
                    return other
        return folder

    def tournament(self, game: str, runs: Mapping[str, RunFolder], rules: Mapping[str, Any]) -> TournamentFolder:
        """The folder of the tournament between these methods' runs."""
        players = [(method, run.path.name, run.weights_key()) for method, run in runs.items()]
        return TournamentFolder(self.path / "tournaments" / f"{_file_name(game)}-{digest([players, rules])}")

    def fixed_steps(self) -> int | None:
        """The budget that it keeps unless `steps` is given, if it has one."""
        return former_steps(self.summary())

    def relative(self, folder: RunFolder) -> str:
        return folder.path.relative_to(self.path).as_posix()

    def has_other_versions(self, run: RunFolder) -> bool:
        """Whether the run has not begun, while another run of its cell and its kind has."""
        return not run.has_config and any(run.path.parent.glob(f"{run.path.name.partition('-')[0]}-*/config.yaml"))

    def check_links(self) -> None:
        for name in (*SUBFOLDERS, "earlier"):
            subfolder(self.path, name)
        for name in ("runs", "tournaments"):
            subtree(self.path, name)

    def check_holds_no_other_results(self) -> None:
        """A comparison whose summary is lost is still known by its runs."""
        kind = self.summary().get("kind")
        if kind == "comparison" or (not self.summary() and any(self.path.glob("runs/*/*/run-*/config.yaml"))):
            return
        if self.holds_run or self.path.is_file() or any((self.path / name).exists() for name in _RESULTS + SUBFOLDERS):
            raise ConfigError(f"{self.path} already holds other results. Choose another folder.", "out")

    def begin(self, plan: str) -> Path | None:
        """The table of another `plan` must not pass for this one's. It moves to a folder, which is returned."""
        results = [name for name in _RESULTS if (self.path / name).exists()]
        if self.summary().get("plan") == plan or not results:
            return None
        earlier = move_to_earlier(self.path, results)
        if self.summary_path.exists():
            with writing(earlier):
                write_atomically(earlier / self.summary_path.name, self.summary_path.read_bytes())
        return earlier

    def write_summary(self, content: dict[str, Any]) -> None:
        commands = list(dict.fromkeys([*self.summary().get("commands", []), *content["commands"]]))
        write_json(self.summary_path, {"format": RESULTS_FORMAT, "kind": "comparison", **content, "commands": commands})

    @property
    def chosen_path(self) -> Path:
        return self.path / _CHOSEN

    def write_chosen(self, choices: Mapping[tuple[str, str], Mapping[str, Any]]) -> Path | None:
        """`choices` are by the labels of a game and a method. A file that says anything else moves to a folder, which
        is returned.
        """
        if not choices:
            return None
        by_game: dict[str, dict[str, Any]] = {}
        for (game, method), choice in choices.items():
            by_game.setdefault(game, {})[method] = choice
        text = as_yaml(by_game).encode()
        is_other = self.chosen_path.exists() and self.chosen_path.read_bytes() != text
        earlier = move_to_earlier(self.path, [_CHOSEN]) if is_other else None
        with writing(self.path):
            write_atomically(self.chosen_path, text)
        return earlier


def trials_tournament(tuning: RunFolder, rules: Mapping[str, Any]) -> TournamentFolder:
    """The folder of the tournament between the trials of a finished sweep."""
    return TournamentFolder(tuning.path / f"tournament-{digest([rules, tuning.weights_key()])}")


def digest(data: Any) -> str:
    """Saved weights count by their fingerprint, wherever they lie."""
    text = json.dumps(data, sort_keys=True, default=lambda weights: [weights.fingerprint, weights.seat])
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def _file_name(label: str) -> str:
    return re.sub(r"[^\w+-]+", "_", label)[:60]

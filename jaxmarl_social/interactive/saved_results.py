"""A run folder as a result."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env
from jaxmarl_social.interactive.results import Shown
from jaxmarl_social.storage.migrations.results import learners_figures
from jaxmarl_social.storage.pretrained import run_path
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_settings import RunFiles, RunSetting
from jaxmarl_social.storage.saved_agents import SavedRun, judged_game
from jaxmarl_social.training.sweep import grid, run_label


class RunResult(Shown):
    """All is read at once, so that it stays the same whatever becomes of the folder.

    Attributes:
        seeds, settings: of each run, which are the seeds of each setting in turn.
        rows: the learning curves, as in metrics.jsonl.
        final: for each metric, one value for each run, NaN if it diverged. Empty unless the run has `finished`.
        diverged: by the run's position, the update that found it non-finite.
        config: every setting, as in config.yaml.
        path: the folder, or None if it was not kept.
    """

    def __init__(self, folder: RunFolder, temporary: bool = False) -> None:
        files = RunFiles(folder)
        self.config, summary = folder.config(), files.summary
        if not {"env", "algo", "seeds"} <= self.config.keys():
            raise ConfigError(f"{folder.path} holds no training run.")
        self.path, self.finished = None if temporary else folder.path, bool(summary.get("finished"))
        source, first = RunSetting(files, None, self.config), self.config["seed"]
        runs = [(at, first + seed) for at in range(len(grid(self._axes()))) for seed in range(self.config["seeds"])]
        self.settings, self.seeds = (tuple(column) for column in zip(*runs, strict=True))
        self.rows, self.final = files.rows, _final(summary, runs) if self.finished else {}
        if summary.get("format", 0) < 3 and (learned := source.learned_seats):
            self._leave_out_opponents(learned)
        # Until its parts are joined, each has its own checkpoints.
        parts = [] if self.finished else [RunFolder(path) for path in sorted(folder.parts_path.glob("[0-9]*"))]
        lost = {label: at for own in parts or [folder] for label, at in own.summary().get("diverged", {}).items()}
        labels = [run_label(seed, setting if self._axes() else None) for setting, seed in runs]
        self.diverged = {run: lost[label] for run, label in enumerate(labels) if label in lost}
        self._saved, self._problem = list[SavedRun](), "its part of the run has not begun."
        for own in parts or [folder]:
            try:
                self._saved.append(SavedRun(own.path))
            except ConfigError as error:  # The figures are worth reading without the agents.
                self._problem = str(error)

    @property
    def env(self) -> Env:
        """The game on which the first setting is judged."""
        return judged_game(self.config)

    def agent(self, seed: int, seats: Sequence[int] | None = None, setting: int = 0) -> Agent:
        """What `seed` learned, playing `seats` (by default all of them)."""
        if setting not in self.settings or seed not in self.seeds:
            raise ConfigError(f"there is no seed {seed} in setting {setting}; the seeds are {sorted({*self.seeds})}.")
        for saved in self._saved:
            if seed in (own := saved.at_setting(setting) if self._axes() else saved).rows:
                return jax.device_put(own.agent(seed, seats))
        raise ConfigError(f"seed {seed} has no saved agent: {self._problem}")

    def _leave_out_opponents(self, learned: Sequence[int]) -> None:
        self.rows = [learners_figures(row, learned) for row in self.rows]
        runs = [
            learners_figures({name: x[run] for name, x in self.final.items()}, learned)
            for run in range(len(self.seeds))
        ]
        self.final = {name: np.array([own[name] for own in runs]) for name in self.final}

    def _subject(self) -> str:
        return f"{self.config['algo']['name']} on {self.config['env']['name']}"

    def _axes(self) -> Mapping[str, Sequence[Any]] | None:
        return self.config.get("sweep")

    def _per_seat(self) -> bool:
        with contextlib.suppress(ConfigError):  # The game may be a user's own, which is not imported here.
            return not (self._saved and self._saved[0].shares_weights and self.env.symmetric)
        return True

    def _notes(self) -> list[str]:
        notes = super()._notes() + ["Only the last stage of its curriculum is shown."] * bool(
            self.config.get("curriculum")
        )
        if not self.finished:
            return [*notes, f"Unfinished, so it has no final figures. js.run_experiment(resume={str(self.path)!r})"]
        return notes + [f"Saved in {self.path}"] * bool(self.path)


def _final(summary: Mapping[str, Any], runs: Sequence[tuple[int, int]]) -> dict[str, np.ndarray]:
    """In the order of `runs`. A sweep that was trained in parts is stored part by part."""
    stored = zip(summary.get("settings") or [0] * len(runs), summary["seeds"], strict=True)
    position = {run: index for index, run in enumerate(stored)}
    order = [position[run] for run in runs]
    return {name: np.array(values, float)[order] for name, values in summary["final"].items()}


def load_run(run: str | Path) -> RunResult:
    """What a run folder holds, whether or not the run has finished. It changes no file, and runs no code from it."""
    if not isinstance(run, str | os.PathLike):
        raise ConfigError(f"must be the path of a run folder, got a {type(run).__name__}.", "run")
    return RunResult(RunFolder(run_path(run)))

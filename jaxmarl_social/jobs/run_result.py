"""A run folder as a result."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.envs.base import Env
from jaxmarl_social.jobs.experiment import Experiment, build_experiment
from jaxmarl_social.jobs.trained_runs import TrainedRuns
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.storage.files import write_atomically
from jaxmarl_social.storage.pretrained import is_shipped, run_path
from jaxmarl_social.storage.recorder import read_states
from jaxmarl_social.storage.run_folder import RunFolder, trusted
from jaxmarl_social.storage.run_request import check_same_classes
from jaxmarl_social.storage.run_settings import RunFiles
from jaxmarl_social.storage.saved_agents import SavedRun, judged_game
from jaxmarl_social.storage.scratch import scratch_folder
from jaxmarl_social.storage.sources import Sources
from jaxmarl_social.training.programs import Programs, Run
from jaxmarl_social.training.sweep import grid, run_label


class RunResult(TrainedRuns):
    """A run's figures and agents. They are read at once, so they stay the same whatever becomes of the folder.

    Of a curriculum, it holds the last stage. Open an earlier one with `js.load_run("runs/mine/stages/0")`.

    Attributes:
        config: Every option, as in `config.yaml`.
        finished: Whether training has finished. Until then, `final` is empty.
        path: The folder, or None if the run was trained without `out`.
    """

    def __init__(self, folder: RunFolder, temporary: bool = False) -> None:
        files = RunFiles(folder)
        self.config, summary = folder.config(), files.summary
        if not {"env", "algo", "seeds"} <= self.config.keys():
            raise ConfigError(f"{folder.path} holds no training run.")
        self.path, self.finished = None if temporary else folder.path, bool(summary.get("finished"))
        seeds = range(self.config["seed"], self.config["seed"] + self.config["seeds"])
        runs = [(setting, seed) for setting in range(len(grid(self._sweep()))) for seed in seeds]
        self.settings, self.seeds = zip(*runs, strict=True)
        self.rows, self.final = files.rows, _final(summary, runs) if self.finished else {}
        # Until its parts are joined, each has its own checkpoints.
        parts = [] if self.finished else [RunFolder(path) for path in sorted(folder.parts_path.glob("[0-9]*"))]
        found = {label: at for part in parts or [folder] for label, at in part.summary().get("diverged", {}).items()}
        labels = [run_label(seed, setting if self._sweep() else None) for setting, seed in runs]
        self.diverged = {run: found[label] for run, label in enumerate(labels) if label in found}
        self._saved, self._problem = list[SavedRun](), "its part of the run has not begun."
        for part in parts or [folder]:
            try:
                self._saved.append(SavedRun(part.path))
            except ConfigError as error:  # The figures are worth reading without the agents.
                self._problem = str(error)
        self._files = _last_files(folder) if temporary else {}

    @property
    def env(self) -> Env:
        """The game on which the first setting is judged."""
        env = judged_game(self.config)
        if self.path:
            check_same_classes(RunFolder(self.path), env)
        return env

    @property
    def algorithm(self) -> Algorithm:
        """The learner of the first setting. Any class of yours that it uses must be imported."""
        return self._experiment.algorithm

    def agent(self, seed: int, seats: Sequence[int] | None = None, setting: int = 0) -> Agent:
        """What `seed` learned, playing `seats` (by default all of them)."""
        return jax.device_put(self._saved_run(seed, setting).agent(seed, seats))

    def state(self, seed: int, setting: int = 0) -> Any:
        """The whole state of one run, as `algorithm.step` takes it: weights, optimisers, buffers and snapshots."""
        saved = self._saved_run(seed, setting)
        checkpoint = RunFolder(saved.path if self.path else self._folder).checkpoints.at(saved.update)
        if is_shipped(saved.path):
            raise ConfigError(f"the pretrained run {saved.path.name} holds only its weights, and no whole state.")
        programs = Programs([self._experiment.variants[setting]], [Run(0, seed)], devices_per_run=1)
        states = read_states(checkpoint, programs.host_shapes, [saved.rows[seed]])
        return take(programs.to_devices(states, programs.state_shapes), 0)

    def __fspath__(self) -> str:
        return str(self._folder)

    @cached_property
    def _folder(self) -> Path:
        if self.path:
            return self.path
        path = scratch_folder() / self.config["algo"]["name"]  # A report names a method after its folder.
        for name, content in self._files.items():
            write_atomically(path / name, content)
        return path

    @cached_property
    def _experiment(self) -> Experiment:
        folder = RunFolder(self._folder)
        experiment = build_experiment(trusted(self.config), Sources(folder))
        check_same_classes(folder, experiment.algorithm)
        return experiment

    def _saved_run(self, seed: int, setting: int) -> SavedRun:
        self._position(seed, setting)
        for part in self._saved:
            saved = part.at_setting(setting) if self._sweep() else part
            if seed in saved.rows:
                return saved
        raise ConfigError(f"seed {seed} has no saved agent: {self._problem}")

    def _subject(self) -> str:
        return f"{self.config['algo']['name']} on {self.config['env']['name']}"

    def _sweep(self) -> Mapping[str, Sequence[Any]] | None:
        return self.config.get("sweep")

    def _seats_differ(self) -> bool:
        with contextlib.suppress(ConfigError):  # The game may be a user's, which is not imported here.
            return not (self._saved and self._saved[0].shares_weights and judged_game(self.config).symmetric)
        return True

    def _notes(self) -> list[str]:
        notes = super()._notes()
        if self.config.get("curriculum"):
            notes.append("Only the last stage of its curriculum is shown.")
        if not self.finished:
            notes.append(f"Unfinished, so it has no final figures. js.run_experiment(resume={str(self.path)!r})")
        elif self.path:
            notes.append(f"Saved in {self.path}")
        return notes


def _final(summary: Mapping[str, Any], runs: Sequence[tuple[int, int]]) -> dict[str, np.ndarray]:
    """The final figures in the order of `runs`. A sweep that was trained in parts is stored part by part."""
    stored = zip(summary.get("settings") or [0] * len(runs), summary["seeds"], strict=True)
    position = {run: index for index, run in enumerate(stored)}
    order = [position[run] for run in runs]
    return {name: np.array(values, float)[order] for name, values in summary["final"].items()}


def _last_files(folder: RunFolder) -> dict[Path, bytes]:
    """The files of a run by their relative paths, without its earlier checkpoints, its parts and its stages."""
    earlier = [folder.checkpoints.path / str(update) for update in folder.checkpoints.updates()[:-1]]
    left_out = {*earlier, folder.parts_path, folder.path / "stages"}
    paths = (path for path in folder.path.rglob("*") if path.is_file() and left_out.isdisjoint(path.parents))
    return {path.relative_to(folder.path): path.read_bytes() for path in paths}


def load_run(run: str | os.PathLike) -> RunResult:
    """What a run holds, whether or not it has finished. It changes no file, and runs no code from the folder.

    Args:
        run: a folder, a name such as "pretrained/coin_aa", or a result.
    """
    with within("run"):
        path = run_path(run)
    return RunResult(RunFolder(path))

"""Keeping a job in its run folder, and bringing it back from there."""

import dataclasses
import time
from typing import Any

import jax
import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.hosts import anywhere, is_writer, on_writer
from jaxmarl_social.storage.checkpoints import Arrays, Checkpoint, Retention
from jaxmarl_social.storage.compatibility import describe_game
from jaxmarl_social.storage.files import FORMAT, write_json
from jaxmarl_social.storage.named_arrays import filled, named_arrays
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import SavedRun, store_agents
from jaxmarl_social.training.runner import Job, Observer, Progress, Row


class Recorder(Observer):
    """Writes the metrics, the checkpoints and the summary. With several hosts, all gather and one writes."""

    def __init__(self, folder: RunFolder, retention: Retention) -> None:
        self.folder, self.retention = folder, retention

    def started(self, job: Job) -> None:
        if is_writer():
            # The summary goes first, so that it never claims a finished run whose rows have been rewound.
            self._provenance = provenance()
            if job.progress.update and self.folder.summary_path.exists():
                commands = [*self.folder.summary().get("commands", []), *self._provenance["commands"]]
                self._provenance["commands"] = list(dict.fromkeys(commands))
            self._write_summary(job)
            self.folder.checkpoints.set_aside_after(job.progress.update)
            self.folder.rewind_rows(job.progress.update)
        self._saved_update, self._saved_time = job.progress.update, time.monotonic()

    def logged(self, job: Job, rows: list[Row]) -> None:
        if is_writer():
            self.folder.append_rows(rows)
        update, every = job.progress.update, self.retention.every or max(job.last_update // 4, 1)
        overdue = anywhere(time.monotonic() - self._saved_time >= self.retention.max_seconds)
        if update // every > self._saved_update // every or overdue or self._is_milestone(update) or job.finished:
            self._save(job)

    def stopped(self, job: Job) -> None:
        if job.progress.update > self._saved_update:
            self._save(job)
        on_writer(lambda: self._write_summary(job))

    def _is_milestone(self, update: int) -> bool:
        return self.retention.keep_every is not None and update % self.retention.keep_every == 0

    def _save(self, job: Job) -> None:
        states = job.programs.to_host(job.states)
        on_writer(lambda: self._write_checkpoint(job, states))
        self._saved_update, self._saved_time = job.progress.update, time.monotonic()

    def _write_checkpoint(self, job: Job, states: Any) -> None:
        checkpoints = self.folder.checkpoints
        described, agents = store_agents(jax.device_get(jax.vmap(job.algorithm.saved_agents)(states)))
        manifest = {
            **_runs(job),
            "progress": dataclasses.asdict(job.progress),
            "game": describe_game(job.algorithm.env),
            "agents": described,
            # A run's end stays when the run is extended, as other runs and results may refer to it.
            "kept": self._is_milestone(job.progress.update) or job.finished,
        }
        checkpoints.write(job.progress.update, {"agents": agents, "state": named_arrays(states)}, manifest)
        checkpoints.prune(self.retention.keep_last)
        self._write_summary(job)

    def _write_summary(self, job: Job) -> None:
        progress = dataclasses.asdict(job.progress)
        summary = {"format": FORMAT, "finished": job.final is not None, **_runs(job), "env_steps": job.env_steps}
        summary |= {"updates": progress.pop("update"), "game_version": job.algorithm.env.version}
        summary |= progress | self._provenance
        write_json(self.folder.summary_path, summary | {"final": job.final or {}})


def _runs(job: Job) -> dict[str, list[int]]:
    seeds, settings = [run.seed for run in job.runs], [run.setting for run in job.runs]
    return {"seeds": seeds, "settings": settings} if job.swept else {"seeds": seeds}


def restore(job: Job, folder: RunFolder) -> None:
    """Set `job` to continue from the newest checkpoint that is whole."""

    def read(checkpoint: Checkpoint) -> tuple[dict[str, Any], Arrays]:
        checkpoint.read("agents")
        return checkpoint.manifest["progress"], checkpoint.read("state")

    progress, arrays = folder.checkpoints.newest(read)
    job.progress = Progress(**progress)
    job.states = job.programs.to_devices(filled(job.programs.host_shapes, arrays), job.programs.state_shapes)


def take_weights(job: Job, run: SavedRun, same_sweep: bool) -> None:
    """Start `job` from the weights of `run`: each seed from its namesake, or else from the run's seeds in turn."""
    views = [run.at_setting(index) if run.sweep and same_sweep else run for index in range(len(job.variants))]

    def row(view: SavedRun, seed: int) -> int:
        return view.row(seed if seed in view.seeds else view.seeds[(seed - job.schedule.seed) % len(view.seeds)])

    rows = np.array([row(views[setting], seed) for setting, seed in job.runs])
    arrays = {name: x[rows] for name, x in run.checkpoint.read("state").items() if name.split(".")[0] == "weights"}
    try:
        job.initial_weights = filled({"weights": job.programs.host_shapes.weights}, arrays)["weights"]
    except ConfigError as error:
        raise ConfigError(f"{run.path} has other networks; {error.problem}") from None

"""Keeping a job in its run folder, and bringing it back from there."""

import dataclasses
import time
import warnings
from collections.abc import Mapping
from typing import Any

import jax

from jaxmarl_social.algorithms.seating import Seating
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.hosts import anywhere, on_writer
from jaxmarl_social.storage.checkpoints import Arrays, Retention, concatenated
from jaxmarl_social.storage.compatibility import describe_game
from jaxmarl_social.storage.files import FORMAT, as_yaml, write_json
from jaxmarl_social.storage.migrations import config_of, upgraded_state, with_metrics
from jaxmarl_social.storage.named_arrays import filled, named_arrays
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import store_agents
from jaxmarl_social.training.runner import Job, Observer, Progress, Row
from jaxmarl_social.training.schedule import Stop


class Recorder(Observer):
    """Writes the metrics, the checkpoints and the summary. With several hosts, all gather and one writes."""

    def __init__(self, folder: RunFolder, retention: Retention, config: Mapping[str, Any]) -> None:
        self.folder, self.retention, self.config = folder, retention, as_yaml(config)

    def started(self, job: Job) -> None:
        """Whatever a killed job wrote after the update from which this one continues is dropped."""
        on_writer(lambda: self._rewind(job))
        self._saved_update, self._saved_time = job.progress.update, time.monotonic()

    def logged(self, job: Job, rows: list[Row]) -> None:
        on_writer(lambda: self.folder.append_rows(rows))
        update, every = job.progress.update, self.retention.every or max(job.last_update // 4, 1)
        overdue = anywhere(time.monotonic() - self._saved_time >= self.retention.max_seconds)
        if update // every > self._saved_update // every or overdue or self._is_milestone(update) or job.finished:
            self._save(job)

    def stopped(self, job: Job) -> None:
        if job.progress.update > self._saved_update:
            self._save(job)
        on_writer(lambda: self._write_summary(job))

    def _rewind(self, job: Job) -> None:
        """The summary goes first, so that it never claims a finished run whose rows have been rewound."""
        update, self._provenance = job.progress.update, provenance()
        if update:
            commands = [*self.folder.summary().get("commands", []), *self._provenance["commands"]]
            self._provenance["commands"] = list(dict.fromkeys(commands))
        self._write_summary(job)
        self.folder.checkpoints.set_aside_after(update)
        rows = [row for row in self.folder.rows() if row["update"] <= update] if update else []
        if job.finite.any() and (logged := rows[-1]["update"] if rows else 0) < update:
            warnings.warn(f"{self.folder.metrics_path} lacks the rows from update {logged} to {update}.", stacklevel=2)
        self.folder.replace_rows(rows)

    def _is_milestone(self, update: int) -> bool:
        return self.retention.keep_every is not None and update % self.retention.keep_every == 0

    def _save(self, job: Job) -> None:
        states = job.programs.to_host(job.states)
        on_writer(lambda: self._write_checkpoint(job, states))
        self._saved_update, self._saved_time = job.progress.update, time.monotonic()

    def _write_checkpoint(self, job: Job, states: Any) -> None:
        checkpoints = self.folder.checkpoints
        by_setting, agents = _stored_settings(job, states)
        manifest = {
            **_runs(job),
            "progress": dataclasses.asdict(job.progress),
            **by_setting[0],
            **({"by_setting": by_setting} if job.swept else {}),
            # A run's end stays when the run is extended, as other runs and results may refer to it.
            "kept": self._is_milestone(job.progress.update) or job.finished,
            "config": self.config,
        }
        items = {"agents": concatenated(agents), "state": named_arrays(states)}
        checkpoints.write(job.progress.update, items, manifest)
        checkpoints.prune(self.retention.keep_last)
        self._write_summary(job)

    def _write_summary(self, job: Job) -> None:
        progress = dataclasses.asdict(job.progress)
        summary = {"format": FORMAT, "finished": job.final is not None, **_runs(job), "env_steps": job.env_steps}
        summary |= {"updates": progress.pop("update"), "game_version": job.algorithm.env.version}
        summary |= progress | self._provenance
        write_json(self.folder.summary_path, summary | {"final": job.final or {}, "config": self.config})


def check_can_save(job: Job) -> None:
    """From shapes alone, so that a job is refused before it trains and not at its first checkpoint."""

    def store(states: Any) -> None:
        named_arrays(states)
        with jax.ensure_compile_time_eval():  # A policy's options may be computed from the learner's coefficients.
            _stored_settings(job, states)

    try:
        jax.eval_shape(store, job.programs.host_shapes)
    except (ConfigError, TypeError) as error:  # JAX raises the latter for a leaf that is no array.
        raise ConfigError(f"its agents cannot be saved: {error}", "algo") from None


def _stored_settings(job: Job, states: Any) -> tuple[list[dict[str, Any]], list[Arrays]]:
    """Each setting's game and agents as plain data, and their arrays. Its own learner builds them."""
    described, arrays, seeds = [], [], job.schedule.seeds
    for setting, (algorithm, _) in enumerate(job.variants):
        runs = take(states, slice(setting * seeds, (setting + 1) * seeds))
        agents, params = store_agents(jax.vmap(algorithm.saved_agents)(runs))
        holders = algorithm.opponents if isinstance(algorithm, Seating) else ()
        fixed = [
            {"seats": list(x.seats), "members": x.to_config()["members"], "weights": x.weights}
            for x in holders
            if x.members
        ]
        described.append({"game": describe_game(algorithm.env), "agents": agents, "opponents": fixed})
        arrays.append(params)
    return described, arrays


def _runs(job: Job) -> dict[str, list[int]]:
    seeds, settings = [run.seed for run in job.runs], [run.setting for run in job.runs]
    return {"seeds": seeds, "settings": settings} if job.swept else {"seeds": seeds}


def restore(job: Job, folder: RunFolder) -> None:
    """Set `job` to continue from the newest checkpoint that is whole."""
    checkpoint, (_, arrays) = folder.checkpoints.load("agents", "state")
    job.progress = Progress(**checkpoint.manifest["progress"])
    if (version := checkpoint.manifest["game"]["version"]) != job.algorithm.env.version:
        raise ConfigError(
            f"{folder.path} was trained on version {version} of its game's rules, and these are version "
            f"{job.algorithm.env.version}. Start a new run."
        )
    stop = (config_of(checkpoint.manifest) or folder.config()).get("stop")
    if job.schedule.stop != (stop and Stop.from_config(stop)):
        job.progress.reached_target = False
    if checkpoint.manifest["format"] == 1:
        arrays = upgraded_state(arrays, named_arrays(job.programs.host_shapes), checkpoint.update)
    arrays = with_metrics(arrays, named_arrays(job.programs.host_shapes))
    job.states = job.programs.to_devices(filled(job.programs.host_shapes, arrays), job.programs.state_shapes)

"""Keeping a job in its run folder, and bringing it back from there."""

import dataclasses
import time
import warnings
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from jaxmarl_social.agents.networks import Network
from jaxmarl_social.algorithms.seating import Seating
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.hosts import anywhere, is_writer, on_writer
from jaxmarl_social.core.settings import at_key, differences
from jaxmarl_social.storage.checkpoints import Arrays, Retention, concatenated
from jaxmarl_social.storage.compatibility import describe_game
from jaxmarl_social.storage.files import FORMAT, write_json
from jaxmarl_social.storage.migrations import upgraded_state, with_metrics
from jaxmarl_social.storage.named_arrays import filled, named_arrays
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import SavedRun, store_agents
from jaxmarl_social.training.runner import Job, Observer, Progress, Row
from jaxmarl_social.training.schedule import Stop


class Recorder(Observer):
    """Writes the metrics, the checkpoints and the summary. With several hosts, all gather and one writes."""

    def __init__(self, folder: RunFolder, retention: Retention) -> None:
        self.folder, self.retention = folder, retention

    def started(self, job: Job) -> None:
        """Whatever a killed job wrote after the update from which this one continues is dropped."""
        update = job.progress.update
        if is_writer():
            # The summary goes first, so that it never claims a finished run whose rows have been rewound.
            self._provenance = provenance()
            if update and self.folder.summary_path.exists():
                commands = [*self.folder.summary().get("commands", []), *self._provenance["commands"]]
                self._provenance["commands"] = list(dict.fromkeys(commands))
            self._write_summary(job)
            self.folder.checkpoints.set_aside_after(update)
            self.folder.replace_rows(row for row in self.folder.rows() if update > 0 and row["update"] <= update)
        self._saved_update, self._saved_time = update, time.monotonic()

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
        by_setting, agents = _stored_settings(job, states)
        manifest = {
            **_runs(job),
            "progress": dataclasses.asdict(job.progress),
            **by_setting[0],
            **({"by_setting": by_setting} if job.swept else {}),
            # A run's end stays when the run is extended, as other runs and results may refer to it.
            "kept": self._is_milestone(job.progress.update) or job.finished,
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
        write_json(self.folder.summary_path, summary | {"final": job.final or {}})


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
    if (update := job.progress.update) > job.last_update:
        raise ConfigError(f"{folder.path} is already at update {update}, past {job.last_update}.", "updates")
    if job.schedule.stop != ((stop := folder.config().get("stop")) and Stop.from_config(stop)):
        job.progress.reached_target = False
    if checkpoint.manifest["format"] == 1:
        arrays = upgraded_state(arrays, named_arrays(job.programs.host_shapes), update)
    arrays = with_metrics(arrays, named_arrays(job.programs.host_shapes))
    job.states = job.programs.to_devices(filled(job.programs.host_shapes, arrays), job.programs.state_shapes)


def start_from(job: Job, run: SavedRun, config: Mapping[str, Any]) -> None:
    """Give `job` the weights of `run`. If their shapes fit, another view or activation only earns a warning."""
    try:
        run.check_fits(job.algorithm.env)
        misfit = None
    except ConfigError as error:
        misfit = error
    try:
        job.initial_weights = _weights_for(job, run, same_sweep=run.sweep == config["sweep"])
    except ConfigError as error:
        raise (misfit or error) from None
    if misfit:
        warnings.warn(f"init_from: {misfit}", stacklevel=2)
    for path, network in job.algorithm.nested(Network).items():
        if stored := at_key(run.config["algo"], path):
            for key, was, now in differences(stored, network.to_config(), f"algo.{path}"):
                warnings.warn(f"init_from: {key} is {was!r} in {run.path}, but {now!r} here.", stacklevel=2)


def _weights_for(job: Job, run: SavedRun, same_sweep: bool) -> Any:
    """Each seed takes those of its namesake, or else those of the run's seeds in turn."""
    views = [run.at_setting(index) if run.sweep and same_sweep else run for index in range(len(job.variants))]

    def row(view: SavedRun, seed: int) -> int:
        return view.rows[seed if seed in view.seeds else view.seeds[(seed - job.schedule.seed) % len(view.seeds)]]

    arrays = take(run.checkpoint.weights(), np.array([row(views[setting], seed) for setting, seed in job.runs]))
    try:
        return filled({"weights": job.programs.host_shapes.weights}, arrays)["weights"]
    except ConfigError as error:
        raise ConfigError(f"{run.path} has other networks; {error.problem}") from None

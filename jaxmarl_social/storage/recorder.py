"""Keeping a job in its run folder, and bringing it back from there."""

import dataclasses
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax

from jaxmarl_social.core.arrays import size_in_bytes, take
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.xla.hosts import anywhere, on_every_host, on_writer, shared
from jaxmarl_social.learners.seating import Seating
from jaxmarl_social.storage.array_files import Arrays
from jaxmarl_social.storage.checkpoints import Checkpoint, Piece, Retention, concatenated
from jaxmarl_social.storage.compatibility import check_version, describe_game
from jaxmarl_social.storage.files import FORMAT, as_yaml, write_json
from jaxmarl_social.storage.migrations.configs import config_of
from jaxmarl_social.storage.migrations.rules import earlier_rules
from jaxmarl_social.storage.migrations.states import upgraded_state
from jaxmarl_social.storage.named_arrays import filled, named_arrays
from jaxmarl_social.storage.provenance import provenance
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import store_agents
from jaxmarl_social.training.memory import runs_in_a_piece
from jaxmarl_social.training.runner import Job, Observer, Progress, Row
from jaxmarl_social.training.schedule import Stop


class Recorder(Observer):
    """Writes the metrics, the checkpoints and the summary. Each host writes its own runs' states, and one the rest."""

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
        update, self._provenance, self._by_setting = job.progress.update, provenance(), described_settings(job)
        if update:
            commands = [*self.folder.summary().get("commands", []), *self._provenance["commands"]]
            self._provenance["commands"] = list(dict.fromkeys(commands))
        stored = self.folder.summary()
        if stored.get("final") and (version := stored.get("game_version", 1)) != job.algorithm.env.version:
            write_json(self.folder.path / f"summary_on_rules_{version}.json", stored)  # They cannot be measured again.
        self._write_summary(job)
        self.folder.checkpoints.set_aside_after(update)
        rows = [row for row in self.folder.rows() if row["update"] <= update] if update else []
        if job.finite.any() and (logged := rows[-1]["update"] if rows else 0) < update:
            warnings.warn(f"{self.folder.metrics_path} lacks the rows from update {logged} to {update}.", stacklevel=2)
        self.folder.replace_rows(rows)

    def _is_milestone(self, update: int) -> bool:
        return self.retention.keep_every is not None and update % self.retention.keep_every == 0

    def _save(self, job: Job) -> None:
        on_writer(self.folder.checkpoints.begin)
        pieces = [
            Piece(*piece) for host in shared(on_every_host(lambda: self._write_owned_runs(job))) for piece in host
        ]
        on_writer(lambda: self._commit(job, pieces))
        self._saved_update, self._saved_time = job.progress.update, time.monotonic()

    def _write_owned_runs(self, job: Job) -> list[Piece]:
        programs, checkpoints, pieces, agents = job.programs, self.folder.checkpoints, [], []
        local, at_once = programs.owned_runs, runs_in_a_piece(size_in_bytes(programs.host_shapes) / len(job.runs))
        for runs in (local[first : first + at_once] for first in range(0, len(local), at_once)):
            states = programs.copied(job.states, runs)
            pieces.append(checkpoints.add("state", runs, named_arrays(states)))
            agents += [arrays for _, arrays in _stored_settings(job, states, runs)]
            del states
        return [*pieces, checkpoints.add("agents", local, concatenated(agents))] if local else []

    def _commit(self, job: Job, pieces: list[Piece]) -> None:
        checkpoints, by_setting = self.folder.checkpoints, self._by_setting
        manifest = {
            **_runs(job),
            "progress": dataclasses.asdict(job.progress),
            **by_setting[0],
            **({"by_setting": by_setting} if job.swept else {}),
            # A run's end stays when the run is extended, as other runs and results may refer to it.
            "kept": self._is_milestone(job.progress.update) or job.finished,
            "config": self.config,
        }
        self.folder.sync_rows()
        checkpoints.commit(job.progress.update, pieces, manifest)
        checkpoints.prune(self.retention.keep_last)
        self._write_summary(job)

    def _write_summary(self, job: Job) -> None:
        progress = dataclasses.asdict(job.progress)
        summary = {"format": FORMAT, "finished": job.final is not None, **_runs(job), "env_steps": job.env_steps}
        summary |= {"updates": progress.pop("update"), "game_version": job.algorithm.env.version}
        summary |= progress | self._provenance
        summary["estimated_bytes"] = job.memory._asdict()
        write_json(self.folder.summary_path, summary | {"final": job.final or {}, "config": self.config})


def described_settings(job: Job) -> list[dict[str, Any]]:
    """The game and agents of each setting. Only shapes are needed, so an unsavable job is refused before it trains."""
    described: list[dict[str, Any]] = []

    def store(states: Any) -> None:
        named_arrays(states)
        with jax.ensure_compile_time_eval():  # A policy's options may be computed from the learner's coefficients.
            described.extend(setting for setting, _ in _stored_settings(job, states, range(len(job.runs))))

    try:
        jax.eval_shape(store, job.programs.host_shapes)
    except (ConfigError, TypeError) as error:  # JAX raises the latter for a leaf that is no array.
        raise ConfigError(f"its agents cannot be saved: {error}", "algo") from None
    return described


def _stored_settings(job: Job, states: Any, runs: Sequence[int]) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The game and agents of each setting among `runs` as plain data, and their arrays, as its learner builds them."""
    settings = [job.runs[run].setting for run in runs]
    for setting in dict.fromkeys(settings):
        algorithm, first = job.variants[setting].algorithm, settings.index(setting)
        of_setting = take(states, slice(first, first + settings.count(setting)))
        agents, params = store_agents(jax.vmap(algorithm.saved_agents)(of_setting))
        opponents = algorithm.opponents if isinstance(algorithm, Seating) else ()
        fixed = [
            {"seats": list(x.seats), "members": x.to_config()["members"], "weights": x.weights}
            for x in opponents
            if x.members
        ]
        yield {"game": describe_game(algorithm.env), "agents": agents, "opponents": fixed}, params


def _runs(job: Job) -> dict[str, list[int]]:
    seeds, settings = [run.seed for run in job.runs], [run.setting for run in job.runs]
    return {"seeds": seeds, "settings": settings} if job.swept else {"seeds": seeds}


def restore(job: Job, folder: RunFolder) -> None:
    """Set `job` to continue from the newest checkpoint that is whole. Each host reads only the runs that it holds."""
    programs, runs = job.programs, job.programs.held_runs

    def read(checkpoint: Checkpoint) -> Arrays:
        checkpoint.read("agents", runs, keep=lambda _: False)
        return checkpoint.read("state", runs)

    checkpoint, arrays = folder.checkpoints.newest(read, shared)
    job.progress = Progress(**checkpoint.manifest["progress"])
    check_version(checkpoint.manifest["game"], job.algorithm.env.version, folder.path)
    job.progress.earlier_rules = earlier_rules(checkpoint.manifest, job.algorithm.env.version)
    stop = (config_of(checkpoint.manifest) or folder.config()).get("stop")
    if job.schedule.stop != (stop and Stop.from_config(stop)):
        job.progress.reached_target = False
    held = jax.tree.leaves(_as_states(arrays, checkpoint, programs.host_shapes, len(runs)))
    likes, structure = jax.tree.flatten(programs.state_shapes)
    arrays.clear()  # Each array leaves the host as it reaches the devices.
    job.states = jax.tree.unflatten(structure, [programs.placed(held.pop(0), like) for like in likes])


def read_states(checkpoint: Checkpoint, host_shapes: Any, runs: Sequence[int]) -> Any:
    """The whole training states of the `runs` at these positions, as NumPy arrays `[runs, ...]`."""
    return _as_states(checkpoint.read("state", runs), checkpoint, host_shapes, len(runs))


def _as_states(arrays: Arrays, checkpoint: Checkpoint, host_shapes: Any, count: int) -> Any:
    shapes = jax.tree.map(lambda x: x.update(shape=(count, *x.shape[1:])), host_shapes)
    return filled(shapes, upgraded_state(arrays, shapes, checkpoint.manifest))

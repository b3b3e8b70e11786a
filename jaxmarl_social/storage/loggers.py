"""Optional copies of the metrics for Weights & Biases and TensorBoard."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError, require
from jaxmarl_social.storage.files import write_atomically
from jaxmarl_social.training.runner import Job, Observer, Row

_INDEX = ("update", "env_steps", "seed", "setting")


def start_wandb(options: dict[str, Any], folder: Path, config: dict[str, Any]) -> Any:
    """A W&B run named after `folder`. Its id is kept there, so that a resumed job continues it."""
    wandb, id_path = require("wandb"), folder / ".wandb_id"
    known_id = id_path.read_text() if id_path.exists() else None
    try:
        run = wandb.init(
            **options, dir=folder, name=folder.name, config=config, id=known_id, resume=known_id and "allow"
        )
    except wandb.Error as error:
        raise ConfigError(
            f"cannot start: {error} To log without an account, set wandb.mode=offline.", "wandb"
        ) from None
    write_atomically(id_path, run.id)
    return run


class WandbLogger(Observer):
    """One W&B run for the job, with the mean over seeds under each metric's name and each seed under `seed_<n>/`."""

    def __init__(self, run: Any) -> None:
        self.run = run
        run.define_metric("*", step_metric="env_steps")

    def logged(self, job: Job, rows: list[Row]) -> None:
        for update in sorted({row["update"] for row in rows}):
            batch = [row for row in rows if row["update"] == update]
            entry = {"update": update, "env_steps": batch[0]["env_steps"]}
            pooled: dict[str, list[float]] = {}
            for row in batch:
                for name in row.keys() - _INDEX:
                    entry[f"{_run_name(row['seed'], row.get('setting'))}/{name}"] = row[name]
                    pooled.setdefault(_prefix(row.get("setting")) + name, []).append(row[name])
            self.run.log(entry | {name: float(np.mean(values)) for name, values in pooled.items()})

    def stopped(self, job: Job) -> None:
        for name, values in (job.final or {}).items():
            for setting, runs in enumerate(values.reshape(len(job.variants), -1)):
                if np.isfinite(runs).any():
                    self.run.summary[f"final/{_prefix(setting if job.swept else None)}{name}"] = float(np.nanmean(runs))
        self.run.finish()


class TensorBoardLogger(Observer):
    """One TensorBoard run for each seed, in `tensorboard/seed_<n>`, against game steps."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "tensorboard"

    def started(self, job: Job) -> None:
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        names = (_run_name(seed, setting if job.swept else None) for setting, seed in job.runs)
        self.writers = {name: EventFileWriter(str(self.folder / name)) for name in names}
        # Tells TensorBoard to forget what a killed job logged after its last checkpoint.
        restart = Event(wall_time=time.time(), step=job.env_steps + 1, session_log=SessionLog(status=SessionLog.START))
        for writer in self.writers.values() if job.env_steps else ():
            writer.add_event(restart)

    def logged(self, job: Job, rows: list[Row]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary

        for row in rows:
            values = [Summary.Value(tag=name, simple_value=value) for name, value in row.items() if name not in _INDEX]
            event = Event(wall_time=time.time(), step=row["env_steps"], summary=Summary(value=values))
            writer = self.writers[_run_name(row["seed"], row.get("setting"))]
            writer.add_event(event)
            writer.flush()

    def stopped(self, job: Job) -> None:
        for writer in self.writers.values():
            writer.close()


def _prefix(setting: float | None) -> str:
    return "" if setting is None else f"setting_{setting}/"


def _run_name(seed: float, setting: float | None) -> str:
    return f"{_prefix(setting)}seed_{seed}"

"""Weights & Biases and TensorBoard can get copies of the metrics, which both plot against game steps.

Each stage of a curriculum logs as a run of its own. TensorBoard gets a run for each seed, as `seed_<n>` or
`setting_<k>/seed_<n>`. Resuming drops what was logged after the checkpoint.

W&B gets one run, or one for each part of the seeds. The number of its keys does not grow with a large job:

- `<metric>` or `setting_<k>/<metric>` is the mean over seeds, and the summary has its final value under `final/`. With
  more than 16 settings, `all_settings/<metric>` is the mean over all runs, and the summary's table `final` has each
  setting's means.
- With up to 16 runs, `seed_<n>/<metric>` is one seed. With more runs under a single mean, `min/<key>` and `max/<key>`
  are the lowest and the highest.

W&B's step is the update. A resumed job continues its W&B run. Offline, it writes another folder with the same id, which
repeats any updates that were logged after the checkpoint.
"""

import re
import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError, require
from jaxmarl_social.storage.files import write_atomically, writing
from jaxmarl_social.storage.links import subtree
from jaxmarl_social.storage.run_folder import INDEX
from jaxmarl_social.training.runner import Job, Observer, Row

# Each curve takes a key for every metric, and W&B's pages slow down with thousands of keys.
_MOST_CURVES = 16
_EVENT_FILE = re.compile(r"events\.out\.tfevents\.\d+\.\d{6}")  # Other writers add their host's name.


def start_wandb(options: dict[str, Any], folder: Path, config: dict[str, Any]) -> Any:
    """A W&B run, by default named after `folder`. Its id is kept there, so that a resumed job continues it.

    It is apart from any run that the user's program has open, which stays `wandb.run`.
    """
    wandb, id_path = require("wandb"), folder / ".wandb_id"
    subtree(folder, "wandb")
    known_id = _stored_id(id_path)
    if wandb.run and wandb.run.id == known_id:
        known_id = None
    # WANDB_RUN_ID, which a sweep's agent sets, would give it the id of the user's run.
    run_id = known_id or (secrets.token_hex(4) if wandb.run else None)
    try:
        named = {"name": folder.name, "id": run_id, "resume": known_id and "allow"} | options
        run = wandb.init(**named, dir=str(folder), config=config, reinit="create_new")
    except wandb.Error as error:
        raise ConfigError(
            f"cannot start: {error} To log without an account, set wandb.mode=offline.", "wandb"
        ) from None
    write_atomically(id_path, run.id)
    return run


def _stored_id(path: Path) -> str | None:
    """W&B names a folder after it, and a link could make any file's text the id."""
    text = path.read_text(errors="replace").strip() if path.is_file() and not path.is_symlink() else ""
    return text if re.fullmatch(r"\w[\w.-]*", text) else None


class WandbLogger(Observer):
    """One W&B run for the job: each setting's mean over seeds, and each seed. Where they are too many, they pool."""

    def __init__(self, run: Any) -> None:
        self.run = run
        run.define_metric("*", step_metric="env_steps")

    def logged(self, job: Job, rows: list[Row]) -> None:
        """W&B's step is the update, so a resumed job goes on from its place, and skips what the run already holds."""
        first = self.run.step
        for update in sorted({row["update"] for row in rows if row["update"] >= first}):
            batch = [row for row in rows if row["update"] == update]
            entry = {"update": update, "env_steps": batch[0]["env_steps"]} | _curves(job, batch)
            self.run.log(entry, step=update, commit=True)

    def stopped(self, job: Job) -> None:
        if job.final is not None:
            means = {name: list(map(_mean, x.reshape(len(job.variants), -1))) for name, x in job.final.items()}
            if len(job.variants) > _MOST_CURVES:
                table = [list(row) for row in zip(range(len(job.variants)), *means.values(), strict=True)]
                self.run.summary["final"] = require("wandb").Table(columns=["setting", *means], data=table)
            else:
                for name, by_setting in means.items():
                    for setting, mean in enumerate(by_setting):
                        if mean is not None:
                            self.run.summary[f"final/{_prefix(setting if job.swept else None)}{name}"] = mean
        self.run.finish()


def _curves(job: Job, rows: list[Row]) -> dict[str, Any]:
    """The points of one update, by W&B's key."""
    points: dict[str, Any] = {}
    pooled: dict[str, list[float]] = {}
    each_seed, each_setting = len(job.runs) <= _MOST_CURVES, len(job.variants) <= _MOST_CURVES
    for row in rows:
        pool = _prefix(row.get("setting")) if each_setting else "all_settings/"
        for name in row.keys() - INDEX:
            pooled.setdefault(pool + name, []).append(row[name])
            if each_seed:
                points[f"{_run_name(row['seed'], row.get('setting'))}/{name}"] = row[name]
    for name, values in pooled.items():
        points[name] = _mean(values)
        if not each_seed and not (job.swept and each_setting):
            points |= {f"min/{name}": min(values), f"max/{name}": max(values)}
    return points


def _mean(values: Any) -> float | None:
    return float(np.nanmean(values)) if np.isfinite(values).any() else None


class TensorBoardLogger(Observer):
    """One TensorBoard run for each seed, in `tensorboard/seed_<n>`, against game steps.

    TensorBoard's own writer would keep a thread for each seed. Here a file is open only while it is added to.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = subtree(folder, "tensorboard")

    def started(self, job: Job) -> None:
        """What was logged after the checkpoint from which the job continues is dropped, as it is from the metrics."""
        from tensorboard.compat.proto.event_pb2 import SessionLog

        self._file_name = f"events.out.tfevents.{time.time():.6f}"
        first_step = job.env_steps + 1 if job.env_steps else 0
        # This tells the same to a TensorBoard that has already read those events.
        restart = {"step": first_step, "session_log": SessionLog(status=SessionLog.START)}
        for setting, seed in job.runs:
            folder = self.folder / _run_name(seed, setting if job.swept else None)
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
            for path in sorted(folder.iterdir()):
                if _EVENT_FILE.fullmatch(path.name) and path.is_file():
                    _drop_events_from(first_step, path)
            _append_events(folder / self._file_name, [{"file_version": "brain.Event:2"}, restart])

    def logged(self, job: Job, rows: list[Row]) -> None:
        for row in rows:
            values = [{"tag": name, "simple_value": value} for name, value in row.items() if name not in INDEX]
            path = self.folder / _run_name(row["seed"], row.get("setting")) / self._file_name
            _append_events(path, [{"step": row["env_steps"], "summary": {"value": values}}])


def _append_events(path: Path, events: Sequence[dict[str, Any]]) -> None:
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    with writing(path), path.open("ab") as file:
        for fields in events:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())


def _drop_events_from(step: int, path: Path) -> None:
    content = path.read_bytes()
    if (length := _bytes_before(step, content)) < len(content):
        write_atomically(path, content[:length])


def _bytes_before(step: int, content: bytes) -> int:
    """How much of an event file holds whole records of earlier steps.

    A record is its length in 8 bytes, a checksum in 4, the event, and another checksum.
    """
    from tensorboard.compat.proto.event_pb2 import Event

    start = 0
    while True:
        length = int.from_bytes(content[start : start + 8], "little")
        end = start + length + 16
        if not length or end > len(content) or Event.FromString(content[start + 12 : end - 4]).step >= step:
            return start
        start = end


def _prefix(setting: float | None) -> str:
    return "" if setting is None else f"setting_{setting}/"


def _run_name(seed: float, setting: float | None) -> str:
    return f"{_prefix(setting)}seed_{seed}"

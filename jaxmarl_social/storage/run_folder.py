"""A run folder holds everything that is needed to read, play and resume a run.

- `config.yaml` has every setting, including the defaults. It names classes by their registered names, never by import
  paths.
- `metrics.jsonl` has one JSON object for each seed and logged update, with `update`, `env_steps`, `seed`, a sweep's
  `setting` and the metrics. A rate with nothing to count is left out.
- `summary.json` has the final figures, and is described below.
- `curves.png` shows the interquartile mean of the learning curves with its interval, and the first 64 seeds.
- `checkpoints/<update>/` has `agents.npz` and `state.npz`, which hold named arrays with a leading axis of runs. Several
  hosts, or states of over 64 MB, write further pieces such as `state_8.npz`, named after their first run.
  `manifest.json` lists the pieces with their checksums, and describes the game, the opponents and the agents. Nothing
  is pickled.
- `opponents/<fingerprint>/` has a copy of each saved opponent, as a run of one seed.
- `plugins/<n>/` has a copy of your own code, which is never run. If the code has changed when the run resumes, it goes
  under the next number.
- `evaluations/` has what `evaluate` measured.
- `.request.json` names the experiment, the method and your own classes, for resuming. In a comparison's runs,
  `tuning.json` names the metrics on which the run was tuned.
- A sweep adds `sweep.csv`, `sweep.png`, `best.txt` and `best.json`. A run in parts adds `parts/`, and a curriculum adds
  `stages/`.

`summary.json` has these keys:

- `format` and `finished`.
- `seeds`, and in a sweep `settings`, identify each run in the order of the lists in `final`.
- `final` maps each metric to one value for each run, or `null` where it is undefined. It is empty until the run has
  finished.
- `updates` and `env_steps` give the length of each run. If parts stopped at different updates, they give the longest.
- `diverged` names each seed that turned non-finite, as `3` or `3 of setting 1`, with the update at which that was
  found.
- `reached_target` says whether the `stop` rule ended the run.
- `compile_seconds`, `run_seconds` and `cpu_seconds` are summed over resumes. The last two leave out compiling, and
  `cpu_seconds` counts all threads.
- `estimated_bytes` is the expected peak memory of each `device` and each `host` process.
- `config`, `commands`, `game_version`, `versions`, `device`, `git_commit` and `working_directory_commit` say what made
  the results. A commit ends in `-dirty` if there were uncommitted changes.

Files are replaced atomically, and every checkpoint is read back before it appears. A checkpoint that fails its
checksums is skipped with a warning, and resuming renames it to `<update>.damaged`. A run resumes even if `summary.json`
or `config.yaml` is lost. A writer locks `.lock` for as long as its process lives.

A job removes only files that it wrote, so an old checkpoint that holds a file of yours is not pruned. It never writes
outside the folder, and so refuses a subfolder such as `checkpoints/` that is a link to somewhere else.

This is format 4. Earlier formats are migrated as they are read, and a newer one is refused. A resumed run continues in
the newest format, with the random streams of the release that continues it. Formats 1 and 2 know a saved opponent only
by its path, so give `algo.opponent.run=NEW` if it has moved.
"""

import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.paths import local_path, matching_folders
from jaxmarl_social.storage.checkpoints import Checkpoints
from jaxmarl_social.storage.code_copies import copied_code_keys
from jaxmarl_social.storage.files import FORMAT, check_format, read_mapping, write_atomically, writing
from jaxmarl_social.storage.identity import conflicts, in_order_of
from jaxmarl_social.storage.links import is_linked, subfolder, subtree
from jaxmarl_social.storage.migrations.configs import config_of, in_swept_order, upgraded_config
from jaxmarl_social.storage.pretrained import run_path

INDEX = ("update", "env_steps", "seed", "setting")  # the keys of a row of metrics.jsonl that are no metrics


class RunFolder:
    """The summary and each checkpoint record the config that made them, as config.yaml is there to be handled."""

    def __init__(self, path: str | Path) -> None:
        self.path = local_path(path).resolve()
        self.config_path = self.path / "config.yaml"
        self.metrics_path = self.path / "metrics.jsonl"
        self.summary_path = self.path / "summary.json"
        self.curves_path = self.path / "curves.png"
        self.sweep_path = self.path / "sweep.csv"
        self.sweep_files = [self.path / name for name in ("sweep.csv", "sweep.png", "best.json", "best.txt")]
        self.parts_path = self.path / "parts"
        self.checkpoints = Checkpoints(self.path / "checkpoints")

    def part(self, index: int) -> "RunFolder":
        return RunFolder(self.parts_path / str(index))

    def stage(self, index: int) -> "RunFolder":
        return RunFolder(self.path / "stages" / str(index))

    def opponent(self, fingerprint: str) -> "RunFolder":
        return RunFolder(self.path / "opponents" / Path(fingerprint).name)

    @property
    def holds_run(self) -> bool:
        """Whether any file that a run writes is there."""
        files = (self.config_path, self.metrics_path, self.summary_path, self.curves_path, self.checkpoints.path)
        return any(path.exists() for path in files) or self.has_parts or any(self.path.glob("stages/*/config.yaml"))

    @property
    def has_parts(self) -> bool:
        return any(self.parts_path.glob("*/config.yaml"))

    @property
    def has_config(self) -> bool:
        return self.config_path.exists() or bool(self.recorded_configs())

    @property
    def finished(self) -> bool:
        return self.summary().get("finished", False)

    def manifest(self) -> dict[str, Any]:
        """That of its newest checkpoint, or of its first job's while that is all there is. It may be empty."""
        return next(filter(None, (run.checkpoints.manifest() for run in (self, self.part(0), self.stage(0)))), {})

    def recorded_configs(self) -> list[dict[str, Any]]:
        """The configs in the summary and in the newest checkpoint. Formats before 3 recorded none."""
        return [config for record in (self.summary(), self.checkpoints.manifest()) if (config := config_of(record))]

    def config(self) -> dict[str, Any]:
        """The config that its results were made with."""
        return next(iter(self.recorded_configs()), None) or self.written_config()

    def written_config(self) -> dict[str, Any]:
        """config.yaml, which a user may have changed. If it is lost or empty, the recorded config stands in."""
        if not self.path.is_dir():
            raise ConfigError(f"there is no folder {self.path}.")
        recorded = next(iter(self.recorded_configs()), None)
        if recorded and not (self.config_path.exists() and self.config_path.stat().st_size):
            return recorded
        if not self.config_path.exists():
            raise ConfigError(f"{self.path} holds no run: it has no config.yaml.")
        stored_format = (self.summary() or self.checkpoints.manifest()).get("format", FORMAT)
        config = upgraded_config(read_mapping(self.config_path), stored_format)
        return in_order_of(recorded, config) if recorded else in_swept_order(config, self.sweep_path)

    def code_keys(self) -> dict[str, str]:
        """The content keys of the user's code that it ran, for those of `code_copies.PARTS` that had any."""
        return copied_code_keys(self.path, self.config())

    def weights_key(self, update: int | None = None) -> str:
        """The content key of its agents, at its newest checkpoint by default. It reads no array."""
        if update is None:
            return self.checkpoints.newest(lambda checkpoint: checkpoint.fingerprint)[1]
        return self.checkpoints.at(update).fingerprint

    def warn_if_edited(self) -> None:
        for key, was, now in conflicts(self.config(), self.written_config()):
            warnings.warn(f"{self.config_path} says that {key} is {now!r}, but the run had {was!r}.", stacklevel=2)

    def summary(self) -> dict[str, Any]:
        """Empty if there is none that can be read. Resuming writes it again."""
        try:
            summary = read_mapping(self.summary_path)
        except ConfigError:
            return {}
        check_format(summary, self.summary_path)
        return summary

    def rows(self) -> list[dict[str, Any]]:
        """The rows of metrics.jsonl, without a last line that a kill cut short."""
        lines = self.metrics_path.read_bytes().splitlines() if self.metrics_path.exists() else []
        rows = []
        for number, line in enumerate(lines, 1):
            try:
                rows += [json.loads(line)] if line.strip() else []
            except ValueError:
                if number < len(lines):
                    raise ConfigError(f"line {number} of {self.metrics_path} is damaged.") from None
        return rows

    def append_rows(self, rows: Iterable[dict[str, Any]]) -> None:
        if is_linked(self.metrics_path):
            self.replace_rows(self.rows())
        with writing(self.metrics_path), self.metrics_path.open("a") as file:
            file.write(_lines(rows))

    def sync_rows(self) -> None:
        """Flush the rows to the disk, so that no checkpoint is ever ahead of the metrics."""
        with writing(self.metrics_path), self.metrics_path.open("ab") as file:
            os.fsync(file.fileno())

    def replace_rows(self, rows: Iterable[dict[str, Any]]) -> None:
        write_atomically(self.metrics_path, _lines(rows))

    def check_links(self) -> None:
        """Refuse links that would take what a job writes out of this folder."""
        for name in ("checkpoints", "plugins"):
            subfolder(self.path, name)
        for name in ("opponents", "parts", "stages"):
            subtree(self.path, name)

    @contextmanager
    def claimed(self, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Locked by the writing host, which then calls `check`: another process may have come and gone meanwhile."""
        from jaxmarl_social.core.xla.hosts import on_writer  # It loads JAX.

        with ExitStack() as stack:
            on_writer(lambda: stack.enter_context(self._locked()))
            on_writer(self.check_links)
            on_writer(check)
            yield

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The lock is the operating system's, and dies with the process. A failure takes away what was made for it."""
        from filelock import FileLock, Timeout

        path = self.path / ".lock"
        new = [entry for entry in (path, *path.parents) if not os.path.lexists(entry)]
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            if is_linked(path):  # Locking empties the file.
                path.unlink()
            try:
                lock = FileLock(path, timeout=0).acquire()
            except Timeout:
                raise ConfigError(f"another process is writing {self.path}.") from None
        with lock:
            try:
                yield
            except BaseException:
                with suppress(OSError):  # A folder that is not empty stays.
                    for entry in new:
                        if entry == path:
                            entry.unlink()
                        else:
                            entry.rmdir()
                raise


def libraries_named(config: Mapping[str, Any]) -> list[str]:
    """The other libraries whose games a run's config names."""
    games = repr([config.get(key) for key in ("env", "evaluation", "curriculum")])
    return [library for library in GAMES.adapters if repr(library) in games]


def trusted(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored config, if building it imports no library that the user has not. A folder may come from anyone."""
    for library in libraries_named(stored):
        if library not in sys.modules:
            raise ConfigError(
                f"this run's game comes from {library}, which would get the options in its config.yaml. "
                f"If you trust them, add --plugin {library}; in Python, first import {library}."
            )
    return stored


def _lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def listed_folders(entries: Any) -> list[Path]:
    """A pattern such as `runs/aa_*` stands for the folders that match it, and that of a --multirun for its jobs."""
    paths = []
    for entry in [] if entries is None else entries if isinstance(entries, list | tuple) else [entries]:
        if not isinstance(entry, str | int | os.PathLike):
            raise ConfigError(f"must be folders, got {entry!r}.")
        path = run_path(str(entry) if isinstance(entry, int) else entry)
        matches = matching_folders(path)
        if not matches:
            raise ConfigError(f"there is no folder {path}.")
        for folder in map(RunFolder, matches):
            jobs = [] if folder.holds_run else sorted(filter(is_job, folder.path.glob("*/")))
            paths += jobs or [folder.path]
    return paths


def is_job(path: Path) -> bool:
    """Whether it is named as --multirun names its folders."""
    return bool(re.match(r"[\w.]+=", path.name))

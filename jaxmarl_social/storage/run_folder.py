"""The files of one run: config.yaml, metrics.jsonl, summary.json and checkpoints/."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.checkpoints import Checkpoints
from jaxmarl_social.storage.files import check_format, read_mapping, write_atomically
from jaxmarl_social.storage.migrations import upgraded_config


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self.config_path = self.path / "config.yaml"
        self.metrics_path = self.path / "metrics.jsonl"
        self.summary_path = self.path / "summary.json"
        self.curves_path = self.path / "curves.png"
        self.parts_path = self.path / "parts"
        self.checkpoints = Checkpoints(self.path / "checkpoints")

    @property
    def holds_run(self) -> bool:
        """Whether any file that a run writes is there."""
        files = (self.config_path, self.metrics_path, self.summary_path, self.curves_path, self.checkpoints.path)
        return any(path.exists() for path in files)

    @property
    def finished(self) -> bool:
        return self.summary_path.exists() and self.summary()["finished"]

    def config(self) -> dict[str, Any]:
        if not self.path.is_dir():
            raise ConfigError(f"there is no folder {self.path}.")
        if not self.config_path.exists():
            raise ConfigError(f"{self.path} holds no run: it has no config.yaml.")
        if self.summary_path.exists():
            self.summary()
        return upgraded_config(read_mapping(self.config_path))

    def summary(self) -> dict[str, Any]:
        summary = read_mapping(self.summary_path)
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
        """On disk when this returns, so that no checkpoint is ever ahead of the metrics."""
        with self.metrics_path.open("a") as file:
            file.write(_lines(rows))
            file.flush()
            os.fsync(file.fileno())

    def replace_rows(self, rows: Iterable[dict[str, Any]]) -> None:
        write_atomically(self.metrics_path, _lines(rows))

    @contextmanager
    def claimed(self, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Locked by the writing host, which then calls `check`: another process may have come and gone meanwhile."""
        from jaxmarl_social.core.hosts import on_writer  # It loads JAX.

        with ExitStack() as stack:
            on_writer(lambda: stack.enter_context(self._lock()))
            on_writer(check)
            yield

    def _lock(self) -> AbstractContextManager[Any]:
        """Create the folder and be its only writer. The lock is the operating system's, and dies with the process."""
        from filelock import FileLock, Timeout

        try:
            self.path.mkdir(parents=True, exist_ok=True)
            return FileLock(self.path / ".lock", timeout=0).acquire()
        except Timeout:
            raise ConfigError(f"another process is writing {self.path}.") from None
        except OSError as error:
            raise ConfigError(f"cannot write to {self.path}: {error.strerror}.") from None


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

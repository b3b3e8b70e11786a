"""Claiming a file for an evaluation's results."""

import contextlib
import itertools
import tempfile
from pathlib import Path
from typing import Any

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.storage.files import write_json


def new_file(out: str | Path, suffix: str) -> Path:
    """A path that ends in `suffix` and is free, in a folder that can be written."""
    path = Path(out).expanduser().resolve()
    if path.suffix != suffix:
        raise ConfigError(f"must end in {suffix}, got '{out}'.")
    if path.exists():
        raise ConfigError(f"{path} already exists. Choose another file.")
    _check_writable(path.parent)
    return path


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ConfigError(f"cannot write to {folder}: {error.strerror}. Choose another.") from None


class ResultFiles:
    """Where evaluations go: the one file that `out` names, or the next number in a folder. None is ever replaced."""

    def __init__(self, out: str | Path) -> None:
        path = Path(out).expanduser().resolve()
        with within("out"):
            self.file = new_file(path, ".json") if path.suffix == ".json" else None
            self.folder = path.parent if self.file else path
            _check_writable(self.folder)

    def write(self, results: dict[str, Any]) -> Path:
        """Claiming a name by creating it is safe beside other processes. A name taken meanwhile yields to a number."""
        numbered = (self.folder / f"{number:03}.json" for number in itertools.count(1))
        for path in itertools.chain([self.file] if self.file else [], numbered):
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
        write_json(path, results)
        return path

"""Reading and writing files so that a crash at any moment leaves the old content or the new, never a mixture."""

import contextlib
import itertools
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

import yaml

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.typed_files import parse_stored
from jaxmarl_social.storage.links import subfolder

FORMAT = 4  # of run folders, and the newest of any file
RESULTS_FORMAT = 1  # of evaluations and tournaments


@contextlib.contextmanager
def writing(path: Path, errors: type[Exception] = OSError) -> Iterator[None]:
    """A full disk, say, becomes one line."""
    try:
        yield
    except ConfigError:
        raise
    except errors as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise ConfigError(f"cannot write to {path}: {reason}.") from None


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. A link there is replaced, and not followed."""
    partial = path.with_name(f".{path.name}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, data: Any) -> None:
    """Strict JSON: arrays become lists, and what is not finite becomes null."""
    strict = json.loads(json.dumps(data, default=lambda array: array.tolist()), parse_constant=lambda _: None)
    write_atomically(path, json.dumps(strict, indent=1) + "\n")


def as_yaml(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, default_flow_style=None, allow_unicode=True)


def write_yaml(path: Path, data: Any) -> None:
    write_atomically(path, as_yaml(data))


def read_mapping(path: Path) -> dict[str, Any]:
    """A JSON or plain YAML file that holds a mapping. Nothing in it is imported or run."""
    try:
        content = path.read_bytes()
        data = json.loads(content) if path.suffix == ".json" else parse_stored(content, path)
    except ConfigError:
        raise
    except (OSError, ValueError, RecursionError) as error:
        raise ConfigError(f"cannot read {path}: {error}") from None
    if not isinstance(data, dict):
        raise ConfigError(f"cannot read {path}: it does not hold a mapping.")
    return data


def check_format(data: dict[str, Any], path: Path) -> None:
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise ConfigError(f"{path} has format {data['format']}, but this release reads up to {FORMAT}: upgrade it.")


def new_file(out: str | Path, suffix: str) -> Path:
    """A path that ends in `suffix` and is free, in a folder that can be written."""
    path = local_path(out).resolve()
    if path.suffix != suffix:
        raise ConfigError(f"must end in {suffix}, got '{out}'.")
    if path.exists():
        raise ConfigError(f"{path} already exists. Choose another file.")
    _check_writable(path.parent)
    return path


def _check_writable(folder: Path) -> None:
    """Without making it, as the command may yet be refused."""
    with writing(folder):
        tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()


class ResultFiles:
    """Where evaluations go: the one file that `out` names, or the next number in a folder. None is ever replaced."""

    def __init__(self, out: str | Path) -> None:
        with within("out"):
            path = local_path(out).resolve()
            self.file = new_file(path, ".json") if path.suffix == ".json" else None
            self.folder = path.parent if self.file else path
            _check_writable(self.folder)

    @classmethod
    def of_run(cls, run: Path) -> Self:
        """Those in a run's own folder."""
        return cls(subfolder(run, "evaluations"))

    def write(self, results: dict[str, Any]) -> Path:
        """Claiming a name by creating it is safe beside other processes. A name taken meanwhile yields to a number."""
        numbered: Iterator[Path] = (self.folder / f"{number:03}.json" for number in itertools.count(1))
        numbered = (path for path in numbered if not path.with_suffix(".gif").exists())  # Its episode may go there.
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            for path in itertools.chain([self.file] if self.file else [], numbered):
                with contextlib.suppress(FileExistsError):
                    path.touch(exist_ok=False)
                    break
        write_json(path, results)
        return path

"""Checkpoints: `checkpoints/<update>/` holds Orbax arrays, and a manifest with their checksums."""

import hashlib
import json
import logging
import shutil
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static
from jaxmarl_social.storage.files import FORMAT, check_format, write_json, writing

Arrays = dict[str, np.ndarray]
MANIFEST = "manifest.json"


class Retention(OptionSet):
    """When checkpoints are written, and which stay. One is always written when a job ends or is interrupted.

    Attributes:
        every: updates between checkpoints, counted at logged updates. By default a quarter of the run.
        max_seconds: write one sooner if this long has passed.
        keep_last: how many of the newest stay. With 1, a damaged checkpoint has nothing to fall back on.
        keep_every: also write and keep one at each multiple of this many updates.
    """

    every: int | None = static(None, at_least=1)
    max_seconds: float = static(300.0, at_least=0)
    keep_last: int = static(2, at_least=1)
    keep_every: int | None = static(None, at_least=1)


class DamagedCheckpointError(ConfigError):
    pass


class Checkpoint:
    """One checkpoint on disk. Its items are sets of named arrays that can be read on their own."""

    def __init__(self, path: Path) -> None:
        self.path, self.update = path, int(path.name)
        with self._reading():
            self.manifest = json.loads((path / MANIFEST).read_text())
            checksum = self.manifest.pop("checksum", None)
        check_format(self.manifest, path)
        if checksum != _text_checksum(self.manifest):
            raise DamagedCheckpointError(f"{path} is damaged: its manifest fails its checksum.")

    def read(self, item: str) -> Arrays:
        checksums = self.manifest["checksums"][item]
        if not checksums:
            return {}
        with self._reading(), _orbax() as (ocp, checkpointer):
            as_numpy = {name: ocp.RestoreArgs(restore_type=np.ndarray) for name in checksums}
            arrays = checkpointer.restore(self.path / item, restore_args=as_numpy)
        if _checksums(arrays) != checksums:
            raise DamagedCheckpointError(f"{self.path} is damaged: its arrays fail their checksums.")
        return arrays

    @property
    def fingerprint(self) -> str:
        """Of its agents, from the manifest alone."""
        return fingerprint([self.manifest["seeds"], self.manifest["checksums"]["agents"]], {})

    def weights(self) -> Arrays:
        return {name: x for name, x in self.read("state").items() if name.split(".")[0] == "weights"}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Orbax reports damage with many types.
            raise DamagedCheckpointError(f"{self.path} is damaged ({type(error).__name__}).") from None


class Checkpoints:
    """The checkpoints of one run. Each appears by a rename and leaves by one, so none is ever half there."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def updates(self) -> list[int]:
        names = (entry.name for entry in self.path.iterdir()) if self.path.is_dir() else ()
        return sorted(int(name) for name in names if name.isdecimal())

    def at(self, update: int) -> Checkpoint:
        if update not in self.updates():
            raise ConfigError(f"{self.path.parent} has no checkpoint {update}; it has {self.updates()}.")
        return Checkpoint(self.path / str(update))

    def manifest(self) -> dict[str, Any]:
        """The newest that can be read, or an empty one."""
        for update in reversed(self.updates()):
            with suppress(DamagedCheckpointError):
                return Checkpoint(self.path / str(update)).manifest
        return {}

    def load(self, *items: str, update: int | None = None) -> tuple[Checkpoint, list[Arrays]]:
        """The checkpoint of `update` with its `items`; by default the newest in which they are not damaged."""
        if update is not None:
            checkpoint = self.at(update)
            return checkpoint, [checkpoint.read(item) for item in items]
        for number in reversed(updates := self.updates()):
            try:
                return self.load(*items, update=number)
            except DamagedCheckpointError as error:
                if number == updates[0]:
                    raise ConfigError(f"{error} There is no earlier checkpoint to fall back on.") from None
                warnings.warn(f"{error} Falling back on the checkpoint before it.", stacklevel=2)
        raise ConfigError(f"{self.path.parent} has no checkpoint yet.")

    def write(self, update: int, items: dict[str, Arrays], manifest: dict[str, Any]) -> None:
        """In place of any that `update` has."""
        partial, path = self._scratch(), self.path / str(update)
        checksums = {item: _checksums(arrays) for item, arrays in items.items()}
        manifest = json.loads(json.dumps({**manifest, "format": FORMAT, "checksums": checksums}))
        try:
            with writing(path, Exception), _orbax() as (_, checkpointer):  # Orbax reports failure with many types.
                partial.mkdir(parents=True)
                for item in filter(items.get, items):  # It refuses an item without arrays.
                    checkpointer.save(partial / item, items[item])
            write_json(partial / MANIFEST, manifest | {"checksum": _text_checksum(manifest)})
            with writing(path):
                if path.exists():
                    self._remove(update)
                partial.rename(path)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def prune(self, keep_last: int) -> None:
        """Remove the older checkpoints, but for those whose manifest says `kept` or cannot be read."""
        for update in self.updates()[:-keep_last]:
            with suppress(DamagedCheckpointError):
                if not self.at(update).manifest["kept"]:
                    self._remove(update)

    def set_aside_after(self, update: int) -> None:
        """Rename the later checkpoints, which were found damaged, so that the run can write them again."""
        for later in (number for number in self.updates() if number > update):
            copies = len(list(self.path.glob(f"{later}.damaged*")))
            (self.path / str(later)).rename(self.path / f"{later}.damaged{copies or ''}")

    def _remove(self, update: int) -> None:
        with writing(self.path):
            shutil.rmtree((self.path / str(update)).rename(self._scratch(".removed")))

    def _scratch(self, name: str = ".partial") -> Path:
        """A free path. Whatever is there was left by a killed job."""
        shutil.rmtree(self.path / name, ignore_errors=True)
        return self.path / name


def fingerprint(description: Any, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()[:16]


def concatenated(parts: Sequence[Arrays]) -> Arrays:
    """Along the axis of runs."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@contextmanager
def _orbax() -> Iterator[tuple[Any, Any]]:
    # Slow to load, and not needed to check a config.
    import jax
    import orbax.checkpoint as ocp

    absl = logging.getLogger("absl")
    level = absl.level
    absl.setLevel(logging.CRITICAL)
    try:
        # One process reads or writes on its own. By default Orbax would wait for all the others.
        own = jax.process_index()
        alone = {"multiprocessing_options": ocp.options.MultiprocessingOptions(own, active_processes={own})}
        with ocp.Checkpointer(ocp.PyTreeCheckpointHandler(**alone), **alone) as checkpointer:
            yield ocp, checkpointer
    finally:
        absl.setLevel(level)


def _checksums(arrays: Arrays) -> dict[str, int]:
    return {name: zlib.crc32(np.ascontiguousarray(array).view(np.uint8).data) for name, array in arrays.items()}


def _text_checksum(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())

"""Checkpoints: `checkpoints/<update>/` holds files of arrays, and a manifest with their checksums.

An item is stored in pieces of a few runs, so that no host needs another's runs, or much room beside its own.
"""

import hashlib
import itertools
import json
import os
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static
from jaxmarl_social.storage.array_files import Arrays, read_npz, write_npz
from jaxmarl_social.storage.files import FORMAT, check_format, write_json, writing
from jaxmarl_social.storage.links import remove, subfolder
from jaxmarl_social.storage.migrations.checkpoints import is_orbax, pieces_of, read_orbax

T = TypeVar("T")
MANIFEST, _PARTIAL = "manifest.json", ".partial"


class Retention(OptionSet):
    """When checkpoints are written, and which stay. One is always written when a job ends or is interrupted.

    Attributes:
        every: The number of updates between checkpoints, which are written at logged updates. The default is a quarter
            of the run.
        max_seconds: Write a checkpoint sooner if this many seconds have passed since the last one.
        keep_last: How many of the newest checkpoints are kept. With 1, a damaged checkpoint has nothing to fall back
            on. The last checkpoint of a finished run also stays when the run is extended.
        keep_every: Also write a checkpoint at each multiple of this many updates, and keep it for good.
    """

    every: int | None = static(None, at_least=1)
    max_seconds: float = static(300.0, at_least=0)
    keep_last: int = static(2, at_least=1)
    keep_every: int | None = static(None, at_least=1)


class DamagedCheckpointError(ConfigError):
    pass


class Piece(NamedTuple):
    item: str
    runs: list[int]  # their positions
    checksums: dict[str, int]

    @property
    def name(self) -> str:
        return f"{self.item}_{self.runs[0]}" if self.runs[0] else self.item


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

    @property
    def fingerprint(self) -> str:
        """A hash of its agents, which is computed from the manifest alone."""
        return fingerprint([self.manifest["seeds"], [piece.checksums for piece in self._pieces("agents")]], {})

    def read(self, item: str, runs: Sequence[int] | None = None, keep: Callable[[str], bool] = bool) -> Arrays:
        """The arrays whose names `keep` accepts, with only the rows of `runs` if those are given."""
        wanted, found = np.arange(len(self.manifest["seeds"])) if runs is None else np.array(runs), Arrays()
        for piece in self._pieces(item):
            if (here := np.isin(wanted, piece.runs)).any():
                rows = np.searchsorted(piece.runs, wanted[here])
                for name, x in self._read_piece(piece):
                    if keep(name):
                        whole = found.setdefault(name, np.empty((len(wanted), *x.shape[1:]), x.dtype))
                        whole[here] = x[rows]
        return found

    def weights(self, runs: Sequence[int] | None = None) -> Arrays:
        return self.read("state", runs, lambda name: name.split(".")[0] == "weights")

    def verify(self) -> None:
        for item in ("agents", "state"):
            self.read(item, keep=lambda _: False)

    @property
    def holds_other_files(self) -> bool:
        """Whether the user has put something in its folder."""
        pieces = self.manifest["checksums"]
        written = {MANIFEST, *pieces, *(f"{name}.npz" for name in pieces)}
        return any(entry.name not in written and entry.name != ".DS_Store" for entry in self.path.iterdir())

    def _pieces(self, item: str) -> list[Piece]:
        checksums = self.manifest["checksums"]
        return [Piece(item, runs, checksums[name]) for name, runs in pieces_of(self.manifest, item).items()]

    def _read_piece(self, piece: Piece) -> Iterator[tuple[str, np.ndarray]]:
        if not piece.checksums:
            return
        if is_orbax(self.manifest):
            arrays = read_orbax(self.path / piece.name, piece.checksums)
        else:
            arrays = read_npz(self.path / f"{piece.name}.npz", piece.checksums)
        with self._reading():
            for name, array in arrays:
                if _checksum(array) != piece.checksums[name]:
                    raise DamagedCheckpointError(f"{self.path} is damaged: its arrays fail their checksums.")
                yield name, array

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (DamagedCheckpointError, ImportError, MemoryError):
            raise
        except Exception as error:  # Damage shows as many types.
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise DamagedCheckpointError(f"{self.path} is damaged ({reason}).") from None


class Checkpoints:
    """The checkpoints of one run. Each appears by a rename and leaves by one, so none is ever half there."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def updates(self) -> list[int]:
        names = (entry.name for entry in self.path.iterdir()) if self.path.is_dir() else ()
        return sorted(int(name) for name in names if name.isdecimal() and name == str(int(name)))

    def at(self, update: int) -> Checkpoint:
        if update not in self.updates():
            raise ConfigError(f"{self.path.parent} has no checkpoint {update}; it has {self.updates()}.")
        return Checkpoint(self.path / str(update))

    def manifest(self) -> dict[str, Any]:
        """The newest manifest that can be read, or an empty one."""
        for update in reversed(self.updates()):
            with suppress(DamagedCheckpointError):
                return Checkpoint(self.path / str(update)).manifest
        return {}

    def newest(
        self, read: Callable[[Checkpoint], T], shared: Callable[[Any], list[Any]] = lambda value: [value]
    ) -> tuple[Checkpoint, T]:
        """The newest checkpoint that `read` finds undamaged, and what `read` returns. Hosts agree through `shared`."""
        for update in reversed(updates := shared(self.updates())[0]):
            try:
                found, damage = (checkpoint := Checkpoint(self.path / str(update)), read(checkpoint)), ""
            except DamagedCheckpointError as error:
                damage = str(error)
            if not (damage := max(shared(damage))):
                return found
            if update == updates[0]:
                raise ConfigError(f"{damage} There is no earlier checkpoint to fall back on.")
            warnings.warn(f"{damage} Falling back on the checkpoint before it.", stacklevel=2)
        raise ConfigError(f"{self.path.parent} has no checkpoint yet.")

    def write(self, update: int, items: dict[str, Arrays], manifest: dict[str, Any]) -> None:
        """Do `begin`, `add` and `commit` in one call, on a host that has every run."""
        self.begin()
        runs = list(range(len(manifest["seeds"])))
        self.commit(update, [self.add(item, runs, arrays) for item, arrays in items.items()], manifest)

    def begin(self) -> None:
        with writing(subfolder(self.path.parent, self.path.name)):
            self._scratch(_PARTIAL).mkdir(parents=True)

    def add(self, item: str, runs: list[int], arrays: Arrays) -> Piece:
        """The piece is read back, so that no checkpoint ever appears that would not open."""
        piece = Piece(item, runs, {name: _checksum(array) for name, array in arrays.items()})
        if arrays:
            path = self.path / _PARTIAL / f"{piece.name}.npz"
            with self._writing():
                write_npz(path, arrays)
                if {name: _checksum(array) for name, array in read_npz(path, arrays)} != piece.checksums:
                    raise OSError("the arrays do not read back as they were written")
        return piece

    def commit(self, update: int, pieces: Sequence[Piece], manifest: dict[str, Any]) -> None:
        """Make the pieces the checkpoint of `update`, in place of any that it has."""
        listed = {piece.item: {x.name: x.runs for x in pieces if x.item == piece.item} for piece in pieces}
        contents = {"format": FORMAT, "pieces": listed, "checksums": {piece.name: piece.checksums for piece in pieces}}
        manifest = json.loads(json.dumps(manifest | contents))
        with self._writing():
            write_json(self.path / _PARTIAL / MANIFEST, manifest | {"checksum": _text_checksum(manifest)})
            if update in self.updates() and not self._remove(update):
                self._set_aside(update, "replaced")
            (self.path / _PARTIAL).rename(self.path / str(update))

    def prune(self, keep_last: int) -> None:
        """Remove the older checkpoints, but for those whose manifest says `kept`, and those that must stay."""
        for update in self.updates()[:-keep_last]:
            with suppress(DamagedCheckpointError):
                if not self.at(update).manifest["kept"]:
                    self._remove(update)

    def set_aside_after(self, update: int) -> None:
        """Rename the later checkpoints, which were found damaged, so that the run can write them again."""
        for later in self.updates():
            if later > update:
                self._set_aside(later, "damaged")

    def _set_aside(self, update: int, reason: str) -> None:
        names = (self.path / f"{update}.{reason}{copies or ''}" for copies in itertools.count())
        with writing(self.path):
            (self.path / str(update)).rename(next(path for path in names if not os.path.lexists(path)))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A failure gives back the room that was taken."""
        try:
            with writing(self.path, Exception):  # Reading back may fail with many types.
                yield
        except ConfigError:
            self._scratch(_PARTIAL)
            raise

    def _remove(self, update: int) -> bool:
        """Returns whether it was removed. One that is damaged or holds the user's files stays."""
        with writing(self.path), suppress(DamagedCheckpointError):
            if not self.at(update).holds_other_files:
                remove((self.path / str(update)).rename(self._scratch(".removed")))
                return True
        return False

    def _scratch(self, name: str) -> Path:
        """A free path. Whatever is there was left by a killed job."""
        with suppress(OSError):
            remove(self.path / name)
        return self.path / name


def fingerprint(description: Any, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()[:16]


def concatenated(parts: Sequence[Arrays]) -> Arrays:
    """Along the axis of runs."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _checksum(array: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(array).view(np.uint8).data)


def _text_checksum(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())

"""The checkpoints of formats 1 to 3."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np


def pieces_of(manifest: Mapping[str, Any], item: str) -> dict[str, list[int]]:
    """The runs in each piece of an item. Before format 3, one piece held them all."""
    return manifest["pieces"][item] if "pieces" in manifest else {item: list(range(len(manifest["seeds"])))}


def is_orbax(manifest: Mapping[str, Any]) -> bool:
    return manifest["format"] < 4


def read_orbax(folder: Path, names: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
    """One array at a time. Orbax wrote them as Zarr arrays into one of TensorStore's databases.

    TensorStore gets a copy in memory, as it misreads a backslash in a path. The copy is of the writing process's own
    database, because Orbax left the merged one empty wherever the path held a square bracket.
    """
    import tensorstore

    root, context = folder / "ocdbt.process_0", tensorstore.Context()
    memory = tensorstore.KvStore.open({"driver": "memory"}, context=context).result()
    for parent, _, files in os.walk(root):
        for path in (Path(parent, name) for name in files):
            memory.write(path.relative_to(root).as_posix(), path.read_bytes()).result()
    for name in names:
        database = {"driver": "ocdbt", "base": {"driver": "memory"}, "path": f"{name}/"}
        yield name, tensorstore.open({"driver": "zarr", "kvstore": database}, context=context).result().read().result()

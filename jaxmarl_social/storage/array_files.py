"""The files that hold a checkpoint's arrays. Python alone opens them, so any character may be in their path."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from jaxmarl_social.storage.files import replacing

Arrays = dict[str, np.ndarray]


def write_npz(path: Path, arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez(file, **{name: _storable(array) for name, array in arrays.items()})  # type: ignore[arg-type]


def read_npz(path: Path, names: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
    """One array at a time. Nothing is unpickled."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        for name in names:
            yield name, _restored(stored[f"{name}.npy"])


def _storable(array: np.ndarray) -> np.ndarray:
    """NumPy's format lacks JAX's extra dtypes, such as bfloat16. These become bytes in a field named after them."""
    if array.dtype.type.__module__ == "numpy":
        return array
    return array.view([(array.dtype.name, f"V{array.dtype.itemsize}")])


def _restored(array: np.ndarray) -> np.ndarray:
    if not array.dtype.names:
        return array
    import jax.numpy as jnp

    return array.view(jnp.dtype(array.dtype.names[0]))

"""Writing a tournament's episodes as they are played, so that they never have to fit in memory together."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.evaluation.tournament import Pair
from jaxmarl_social.storage.files import replacing


@contextmanager
def trajectory_writer(path: Path) -> Iterator[Callable[[Pair, dict[str, Any]], None]]:
    """Yields an `on_episode`. The file, `{"a_0 vs b_1": [episode, ...], ...}`, appears only once it is whole."""
    current = None

    def write(pair: Pair, episode: dict[str, Any]) -> None:
        nonlocal current
        opening = ",\n" if pair == current else f"{'],' if current else '{'}\n{json.dumps(' vs '.join(pair))}: [\n"
        file.write((opening + json.dumps(episode, default=_json_list, separators=(",", ":"), allow_nan=False)).encode())
        current = pair

    with replacing(path) as file:
        yield write
        file.write(b"]\n}\n" if current else b"{}\n")


def _json_list(array: np.ndarray) -> Any:
    """What is not finite becomes null."""
    finite = np.isfinite(array)
    return (array if finite.all() else np.where(finite, array.astype(object), np.array(None))).tolist()

"""Writing a tournament's episodes as they are played, so that they never have to fit in memory together."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl_social.evaluation.tournament import Pair


@contextmanager
def trajectory_writer(path: Path) -> Iterator[Callable[[Pair, dict[str, Any]], None]]:
    """Yields an `on_episode`. The file, `{"a_0 vs b_1": [episode, ...], ...}`, appears only once it is whole."""
    partial, current = path.with_name(f".{path.name}.partial"), None

    def write(pair: Pair, episode: dict[str, Any]) -> None:
        nonlocal current
        opening = f"{'],' if current else '{'}\n{json.dumps(' vs '.join(pair))}: [\n"
        file.write(",\n" if pair == current else opening)
        file.write(json.dumps(episode, default=_json_list, separators=(",", ":"), allow_nan=False))
        current = pair

    try:
        with partial.open("w") as file:
            yield write
            file.write("]\n}\n" if current else "{}\n")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _json_list(array: np.ndarray) -> Any:
    """What is not finite becomes null."""
    finite = np.isfinite(array)
    return (array if finite.all() else np.where(finite, array.astype(object), np.array(None))).tolist()

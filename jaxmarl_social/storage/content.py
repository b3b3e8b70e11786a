"""Keys for stored results. They depend on content alone, and never on where it lies or what it is called."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def content_key(data: Any) -> str:
    """A hash of plain data, in which a `Path` stands for its file's bytes. A mapping's order does not count."""
    return hashlib.sha256(json.dumps(_plain(data), sort_keys=True).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return _plain(value.read_bytes())
    if isinstance(value, bytes):
        return {"sha256": hashlib.sha256(value).hexdigest()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value

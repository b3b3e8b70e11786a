"""Options that are a text, or the name of a file that holds it."""

import json
import os
from pathlib import Path

from jaxmarl_social.core.errors import ConfigError


def read_text(path: str | os.PathLike, wanted: str) -> str:
    """The file's text. `wanted` says what the option must be, in case there is no such file."""
    try:
        content = Path(path).expanduser().read_bytes()
    except (OSError, ValueError, RuntimeError):
        raise ConfigError(f"must be {wanted}; {os.fspath(path)!r} cannot be read.") from None
    return content.decode(json.detect_encoding(content), errors="replace")

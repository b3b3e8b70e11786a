"""Options that are a text, or the name of a file that holds it."""

import json
import os

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.paths import local_path

MAX_BYTES = 8_000_000


def read_text(path: str | os.PathLike, wanted: str) -> str:
    """The file's text. `wanted` says what the option must be, in case there is no such file."""
    file = local_path(path)
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_BYTES + 1)
    except (OSError, ValueError):
        raise ConfigError(f"must be {wanted}; {os.fspath(path)!r} cannot be read.") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{os.fspath(path)} is larger than the limit of {MAX_BYTES:,} bytes.")
    return content.decode(json.detect_encoding(content), errors="replace")

"""Options that are a text, or the name of a file that holds it."""

import json
import os

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.paths import local_path


def read_text(path: str | os.PathLike, wanted: str) -> str:
    """The file's text. `wanted` says what the option must be, in case there is no such file."""
    file = local_path(path)
    try:
        content = file.read_bytes()
    except (OSError, ValueError):
        raise ConfigError(f"must be {wanted}; {os.fspath(path)!r} cannot be read.") from None
    return content.decode(json.detect_encoding(content), errors="replace")

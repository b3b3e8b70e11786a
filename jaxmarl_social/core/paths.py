"""Paths as users give them."""

import os
import re
from pathlib import Path

from jaxmarl_social.core.errors import ConfigError


def url_scheme(path: str | os.PathLike) -> str | None:
    """The `gs` of gs://bucket, also once `Path` has dropped a slash. A single letter is a drive."""
    found = re.match(r"([A-Za-z][A-Za-z0-9+.-]+):/", os.fspath(path))
    return found and found[1]


def local_path(path: str | os.PathLike) -> Path:
    """With `~` expanded. A URL is refused, as it would become a folder named `gs:`."""
    if url_scheme(path):
        raise ConfigError(f"'{path}' is a URL, but only cache_dir may be one. Give a local or mounted path.")
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise ConfigError(f"'{path}' cannot be read: there is no such home folder.") from None

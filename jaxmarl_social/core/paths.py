"""Paths as users give them."""

import glob
import os
import re
from pathlib import Path

from jaxmarl_social.core.errors import ConfigError


def url_scheme(path: str | os.PathLike) -> str | None:
    """The `gs` of gs://bucket, also once `Path` has dropped a slash. A single letter is a drive."""
    found = re.match(r"([A-Za-z][A-Za-z0-9+.-]+):/", os.fspath(path))
    return found and found[1]


def matching_folders(pattern: Path) -> list[Path]:
    """Those that a pattern such as `runs/aa_*` matches. A part that names a folder stands for it, whatever it holds."""
    found = [Path(pattern.anchor)]
    for part in pattern.parts[bool(pattern.anchor) :]:
        found = [match for parent in found for match in _folders_in(parent, part)]
    return found


def _folders_in(parent: Path, pattern: str) -> list[Path]:
    if os.path.isdir(parent / pattern):  # noqa: PTH112
        return [parent / pattern]
    # The second reading is for `ppo [new]_*`, whose brackets are part of the names.
    for reading in (pattern, pattern.replace("[", "[[]")):
        if names := glob.glob(f"{reading}/", root_dir=parent):  # noqa: PTH207
            return [parent / name for name in sorted(names)]
    return []


def local_path(path: str | os.PathLike) -> Path:
    """With `~` expanded. A URL is refused, as it would become a folder named `gs:`."""
    if url_scheme(path):
        raise ConfigError(f"'{path}' is a URL, but only cache_dir may be one. Give a local or mounted path.")
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise ConfigError(f"'{path}' cannot be read: there is no such home folder.") from None

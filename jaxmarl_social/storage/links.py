"""A folder may come from anyone, so nothing is written through the links in it.

A link to a file is harmless, as files are replaced and never opened for writing. A link to a folder is refused.
"""

import os
import shutil
from pathlib import Path

from jaxmarl_social.core.errors import ConfigError


def subfolder(folder: Path, name: str) -> Path:
    """`folder / name`, which is about to be written in, unless a link takes it out of `folder`."""
    _check_stays_in(folder / name, folder)
    return folder / name


def subtree(folder: Path, name: str) -> Path:
    """As `subfolder`, for one that is written in at any depth."""
    root = subfolder(folder, name)
    for parent, folders, _ in os.walk(root):
        for path in filter(Path.is_symlink, (Path(parent, child) for child in folders)):
            _check_stays_in(path, root)
    return root


def remove(path: Path) -> None:
    """A file, a folder with all that is in it, or a link but not its target. There may be nothing."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def is_linked(file: Path) -> bool:
    """Whether writing into it would change a file elsewhere, by a symbolic link or a hard one."""
    return file.is_symlink() or (file.is_file() and file.stat().st_nlink > 1)


def _check_stays_in(path: Path, folder: Path) -> None:
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(os.path.realpath(folder)):
        raise ConfigError(
            f"{path} is a symbolic link to {target}, and nothing is written outside {folder}. "
            "Remove the link, or put a copy of its target in its place."
        )

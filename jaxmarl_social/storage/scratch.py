"""Temporary folders for results that were made without `out`."""

import atexit
import shutil
import tempfile
from pathlib import Path


def scratch_folder() -> Path:
    """A new empty folder. It lasts until the process ends, since other results may refer to what it holds."""
    path = Path(tempfile.mkdtemp(prefix="jaxmarl_social-")).resolve()
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path

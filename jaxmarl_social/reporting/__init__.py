"""Tables and pictures."""

import contextlib
import os
import sys


def _import_matplotlib_despite(backend: str) -> None:
    """Matplotlib refuses to load if MPLBACKEND is one that it lacks, as a notebook's may be. Our pictures need none."""
    del os.environ["MPLBACKEND"]
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with contextlib.suppress(ValueError):
        matplotlib.rcParams["backend"] = backend


if os.environ.get("MPLBACKEND") and "matplotlib" not in sys.modules:
    _import_matplotlib_despite(os.environ["MPLBACKEND"])

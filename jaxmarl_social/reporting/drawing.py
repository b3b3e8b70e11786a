"""The one way in which a job draws: in matplotlib's default style, and so that a picture that fails costs nothing else.

A figure reads the settings both when it is built and when it is saved, so these take a function that builds it.
"""

import io
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from jaxmarl_social.storage.files import write_atomically


def render(draw: Callable[[], Figure], name: str, dpi: Mapping[str, int], crop: bool = False) -> dict[str, bytes]:
    """The figure in each format that `dpi` lists. If it cannot be drawn, there are none, and a warning has its `name`.

    With `crop`, a figure that has a layout engine is cut to what it shows.
    """
    defaults: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    files = {kind: io.BytesIO() for kind in dpi}
    try:
        with matplotlib.rc_context(defaults):
            figure = draw()
            box = "tight" if crop and figure.get_layout_engine() else None
            for kind, file in files.items():
                figure.savefig(file, format=kind, dpi=dpi[kind], bbox_inches=box)
    except Exception as error:  # Matplotlib fails with many types.
        reason = str(error).strip().partition("\n")[0]
        warnings.warn(f"{name} could not be drawn ({type(error).__name__}: {reason}).", stacklevel=2)
        return {}
    return {kind: file.getvalue() for kind, file in files.items()}


def save_picture(draw: Callable[[], Figure], path: Path) -> None:
    """In the format of the path's suffix. Call it after the results have been saved."""
    for content in render(draw, str(path), {path.suffix[1:]: 110}, crop=True).values():
        write_atomically(path, content)

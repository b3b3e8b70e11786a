"""The options of a report. This module loads no JAX."""

from typing import Any

from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class ReportConfig(OptionSet):
    """
    Attributes:
        runs: folders of runs, tournaments and comparisons, or a mapping from a method's name to its folders.
        metric: by which methods are ranked; by default a comparison's, or the one that suits each game.
    """

    runs: Any = static(None)
    tournaments: Any = static(None)
    metric: str | None = static(None)
    gifs: bool = static(True)
    title: Any = static("Report")

"""The options of a report. This module loads no JAX."""

from typing import Any

from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class ReportConfig(OptionSet):
    """Draw runs, tournaments and comparisons on one HTML page, with tables for a paper.

    A report reads folders as plain data. It runs none of their code, and it trains nothing. These rules say which runs
    it pools into one method:

    - Folders that differ only in their seeds are one method. A seed that comes twice counts once.
    - Another game, length or setting makes another method, and so does each job of a `--multirun`. Giving one name to
      two settings in one game is refused.
    - Runs belong to one game if they are evaluated on the same options, apart from `rusp` and wrappers that change only
      the learners' rewards.
    - An unfinished run's curves are drawn as far as they go. Its figures count only if no seed of its method has
      finished, and they are then marked.
    - Of a run's audits, the newest one of its last checkpoint on its own game counts.
    - A note on the page warns of runs whose lengths differ by over 5%, of fixed opponents, and of runs from before and
      after format 4 whose advantages were standardised differently.

    Attributes:
        runs: A list of folders of runs, tournaments, round robins, comparisons and `--multirun`s, or of patterns such
            as `runs/aa_*`. A mapping from names to such lists names the methods.
        tournaments: Tournament folders, for when `runs` is a mapping.
        metric: The metric by which methods are ranked. The default is a comparison's own, or else the one that suits
            each game.
        gifs: Whether to show an episode of each method.
        title: The heading of the page.

    Other keys:
        out: The report's folder, by default `runs/report-<time>`. A folder that holds a report is refused.
    """

    runs: Any = static(None)
    tournaments: Any = static(None)
    metric: str | None = static(None)
    gifs: bool = static(True)
    title: Any = static("Report")

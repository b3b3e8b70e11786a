"""Compare runs on one HTML page: python -m jaxmarl_social.report 'runs=[FOLDER,...]' [key=value ...]

'runs=[runs/aa,runs/ppo,runs/league]'     runs with their audits, and tournaments; runs of one setting pool
'runs={aa:[runs/ipd_aa,runs/coin_aa]}'    name the methods, to compare them across games
'runs=[runs/aa_*]'                        every folder that matches
'runs=[runs/paper]'                       a comparison, or the jobs of a --multirun
'tournaments=[runs/league]'               beside named methods
metric=vs_always_defect/reward            by which methods are ranked; by default, what suits each game
gifs=false title=Results                  no episodes; a heading
out=reports/first                         a folder for report.html, table.csv, table.tex, figures/ and more
--plugin FILE                             first run a file that registers your own game, to draw its episodes
"""

import time
import warnings
from collections.abc import Sequence

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.arguments import read_config
from jaxmarl_social.config.report import ReportConfig
from jaxmarl_social.core.paths import local_path


def help_text() -> str:
    return __doc__


def main(argv: Sequence[str]) -> int:
    config, hardware = read_config(ReportConfig, argv)
    hardware.set_up()

    from jaxmarl_social.jobs.console import make_console
    from jaxmarl_social.jobs.report import write_report
    from jaxmarl_social.reporting.page.overview import print_overviews

    folder = local_path(config.out or f"runs/report-{time.strftime('%Y%m%d-%H%M%S')}").resolve()
    page, notes, games = write_report(config, folder)
    for note in notes:
        warnings.warn(note, stacklevel=1)
    print_overviews(games, make_console())
    print(f"Saved in {page}")
    return 0


if __name__ == "__main__":
    run_and_exit(main, help_text)

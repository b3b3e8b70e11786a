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

from collections.abc import Sequence

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.job_options import command_options
from jaxmarl_social.config.report import ReportConfig


def help_text() -> str:
    return __doc__


def main(argv: Sequence[str]) -> int:
    config, out, hardware = command_options(ReportConfig, argv)
    hardware.set_up()

    from jaxmarl_social.jobs.console import Terminal
    from jaxmarl_social.jobs.report import report
    from jaxmarl_social.reporting.page.overview import print_overviews

    terminal = Terminal()
    result = report(config, out, terminal)
    print_overviews(result.games, terminal.console)
    terminal.console.print(f"Saved in {result.page}")
    return 0


if __name__ == "__main__":
    run_and_exit(main, help_text)

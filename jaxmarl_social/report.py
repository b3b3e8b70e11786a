"""Draw runs on one HTML page: python -m jaxmarl_social.report 'runs=[FOLDER,...]' [key=value ...]

What to show:
  'runs=[runs/aa,runs/ppo,runs/league]'   Show runs and tournaments. Runs that differ only in seeds are pooled.
  'runs=[runs/aa_*]'                      Show every folder that matches a pattern.
  'runs=[runs/paper]'                     Show a comparison, or the jobs of a --multirun.
  'runs={aa:[runs/ipd_aa,runs/coin_aa]}'  Name the methods yourself, to compare them across games.
  'tournaments=[runs/league]'             Add tournaments to such named methods.

Options:
  metric=vs_always_defect/reward  Rank by this metric instead of the one that suits each game.
  gifs=false title=Results        Leave out the animations, and set the heading.
  out=reports/first               Choose the folder for report.html, table.csv and table.tex.
  --plugin FILE                   First run a file that registers your own classes.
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

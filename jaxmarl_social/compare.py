"""From methods to a table: python -m jaxmarl_social.compare 'games=[...]' 'methods=[...]' [key=value ...]

  'games=[ipd,stag_hunt]' 'methods=[ppo,aa,mine.yaml]' trials=8 seeds=16 out=runs/paper

On each game it tunes every method with the same budget, trains its best setting on fresh seeds, audits it, and plays
the methods' tournament. It writes table.csv, table.tex and report.html. The same command resumes, and with one more
game, or one more method that needs no more steps, it trains only what is new.

  methods=[aa,mine,mine.yaml]                  a learner; a plug-in's learner or hook; a file of a learner's options
  methods={AA:aa,Fast:{name:ppo,lr:3e-3}}      with labels and options
  games={short:{name:ipd,horizon:8}}           the same for games
  steps=1e6                                    for each seed; by default the longest tuned length of a game's methods
  trials=8 tuning_seeds=4                      settings that are tried, on the seeds from 0; trials=1 tunes nothing
  seeds=16 seed=1000                           of the final runs
  metric=cross_play/reward                     tune and rank by this; by default, by what suits each game
  tune_on=[self_play/reward,cross_play/reward] tune on another metric, or on the mean of several
  space.lr={low:1e-4,high:1e-2}                a range for every method that has the coefficient
  space.aa.gamma=[0.9,0.96] space.aa.lr=false  for one method: values to try; not tuned. Also {factor:10}.
  env.horizon=32 algo.num_envs=64              options for every game or method; also evaluation.*, tuned=false
  audit.updates=800 tournament.episodes=64     options of the audits and the tournaments; false for none
  scenarios=true metric=scenarios/score        also play held-out scenarios; and rank by their score
  gifs=false title=Results                     of the report
  out=runs/paper                               by default runs/comparison
  device=gpu cache_dir=DIR                     as in training
  --config-dir DIR                             also find methods in DIR/algo/
  --plugin FILE                                first run a file that registers your own classes
"""

import signal
import textwrap
from collections.abc import Sequence

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.compare import read_comparison
from jaxmarl_social.config.files import choices
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.evaluation.measures import OVERVIEW, WORST_CASE


def help_text() -> str:
    metrics = [WORST_CASE, *OVERVIEW, "and any other of a run or an audit"]
    lists = {"Games": GAMES.listed(), "Methods": choices("algo"), "Metrics": metrics}
    wrap = textwrap.TextWrapper(100, initial_indent="  ", subsequent_indent="  ").fill
    return "\n".join([__doc__, *(f"{title}:\n{wrap(', '.join(names))}" for title, names in lists.items())])


def main(argv: Sequence[str]) -> int:
    request = read_comparison(parse(argv))
    request.hardware.set_up()

    from jaxmarl_social.jobs.comparison.run import NoResultsError, compare
    from jaxmarl_social.jobs.console import Terminal
    from jaxmarl_social.reporting.page.overview import print_overviews

    terminal = Terminal()
    try:
        report = compare(request, request.out or "runs/comparison", terminal)
    except NoResultsError:  # A warning has named each failure.
        return 1
    except KeyboardInterrupt:
        terminal.console.print("Stopped. The same command continues from here.")
        return 128 + (terminal.signals or [signal.SIGINT])[0]
    print_overviews(report.games, terminal.console)
    terminal.console.print(f"Saved in {report.page}, table.csv and table.tex")
    return 0


if __name__ == "__main__":
    run_and_exit(main, help_text)

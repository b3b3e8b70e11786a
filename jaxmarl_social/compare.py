"""Compare methods: python -m jaxmarl_social.compare 'games=[...]' 'methods=[...]' [key=value ...]

  'games=[ipd,stag_hunt]' 'methods=[ppo,aa,mine.yaml]' trials=8 seeds=16 out=runs/paper

On each game, it tunes every method with the same budget, trains the best setting on fresh seeds, and audits it. The
methods then play a tournament. It writes report.html, table.csv and table.tex. Run the same command again to resume.

Games and methods:
  'methods=[aa,mine,mine.yaml]'              List built-in methods, classes that you registered, or files.
  'methods={AA:aa,Fast:{name:ppo,lr:3e-3}}'  Give methods labels and options.
  'methods=[ppo,{name:punishment,fine:5}]'   A mechanism is PPO in the game with that mechanism.
  'games={short:{name:ipd,horizon:8}}'       Give games labels and options.
  env.horizon=32 algo.num_envs=64            Set an option for every game or every method.
  baselines=dilemmas 'methods=[mine.yaml]'   Add your method to a published table, whose methods are tuned already.

Budget and tuning:
  steps=1e6 or steps.ipd=1e6       Set each seed's game steps. The default is the longest tuned length.
  chosen=runs/paper/chosen.yaml    Keep the settings that an earlier comparison chose.
  trials=8 tuning_seeds=4          Try 8 settings on 4 seeds each. trials=1 tunes nothing.
  seeds=16 seed=1000               Set the number of seeds in the final runs, and the first seed.
  metric=cross_play/reward         Tune and rank by this metric.
  tune_on=self_play/reward         Tune on another metric, or on the mean of a list.
  'space.lr={low:1e-4,high:1e-2}'  Search this range for every method that has the coefficient.
  'space.aa.gamma=[0.9,0.96]'      Try these values for one method. false leaves a coefficient untuned.

Other options:
  audit.updates=800 tournament.episodes=64  Change the audits or the tournaments. audit=false skips the audits.
  scenarios=true                            Also play held-out scenarios. metric=scenarios/score ranks by them.
  gifs=false title=Results                  Leave out the report's animations, and set its heading.
  out=runs/paper                            Choose the folder. The default is runs/comparison.
  device=gpu                                Require a GPU.
  --config-dir DIR                          Also find methods in DIR/algo/.
  --plugin FILE                             First run a file that registers your own classes.
"""

import signal
import textwrap
from collections.abc import Sequence

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.compare import read_comparison
from jaxmarl_social.config.files import choices
from jaxmarl_social.core.built_in import GAMES, MECHANISMS
from jaxmarl_social.evaluation.measures import OVERVIEW, WORST_CASE


def help_text() -> str:
    metrics = [WORST_CASE, *OVERVIEW, "and any other of a run or an audit"]
    lists = {"Games": GAMES.listed(), "Methods": [*choices("algo"), *MECHANISMS], "Metrics": metrics}
    lists["Baselines"] = list(choices("baselines"))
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

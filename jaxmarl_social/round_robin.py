"""Let methods learn against each other: python -m jaxmarl_social.round_robin 'methods=[...]' [key=value ...]

  'methods=[exact_naive,exact_lola,exact_mfos]' env=ipd out=runs/learners

Each pair of methods trains together from the start, once for each seed. One such training is called a trial.
A method is a built-in name, the name of a class that you registered, a .yaml file, or a mapping such as
{name:exact_lola,lr:0.5}. If you stop the command, run it again with the same out= to play the remaining pairs.

Options:
  env=stag_hunt env.horizon=32   Choose the game, which must have two seats.
  seeds=16 seed=0                Set the number of trials for each pair, and the first seed.
  updates=200                    Set the number of episodes in a trial. Both learners update after each.
  num_envs=128 rollout_steps=16  Set how many games are played at once, and the steps of an episode.
  meta_updates=300               Set how long a meta-shaper first trains against each learner that it meets.
  score=trial_end                Score the last tenth of each trial instead of all of it.
  tuned=false                    Use the methods' own defaults instead of the tuned ones.
  --plugin FILE                  First run a file that registers your own classes.
"""

import time
from collections.abc import Sequence

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.round_robin import read_round_robin


def help_text() -> str:
    return __doc__


def main(argv: Sequence[str]) -> int:
    request = read_round_robin(parse(argv))
    request.hardware.set_up()

    from jaxmarl_social.jobs.console import Terminal
    from jaxmarl_social.jobs.round_robin.run import round_robin
    from jaxmarl_social.reporting.league import group_table, learners_title, ranking_table

    terminal = Terminal()
    result = round_robin(request, request.out or f"runs/round_robin-{time.strftime('%Y%m%d-%H%M%S')}", terminal)
    console, seeds = terminal.console, dict.fromkeys(request.methods, range(request.config.seeds))
    console.print(f"\n{learners_title(result.score)}, with [95% intervals] or (each seed)")
    console.print(group_table(result.standings))
    console.print("A seed's score is its mean over the methods")
    console.print(ranking_table(result.standings, seeds, ("method", "seeds")))
    for note in [*result.notes, f"Saved in {result.path}"]:
        console.print(note)
    return 0


if __name__ == "__main__":
    run_and_exit(main, help_text)

"""Methods learn against each other: python -m jaxmarl_social.round_robin 'methods=[...]' [key=value ...]

  'methods=[exact_naive,exact_lola,exact_mfos]' env=ipd out=runs/learners

A method is written as for the compare command: a built-in learner, a .yaml file, a name that a --plugin FILE registers,
or a mapping such as {name:exact_lola,lr:0.5}. A meta-shaper is first trained against each learner that it meets.
If it is stopped, the same command with the same out= keeps the finished pairs and plays the rest.

  env=stag_hunt env.horizon=32       the game, which must have two seats
  seeds=16 seed=0                    the trials of each pair
  updates=200                        the episodes of a trial, after each of which both update
  num_envs=128 rollout_steps=16      the games and the steps of an episode
  meta_updates=300                   those of a meta-shaper's own training
  score=trial_end                    tables of a trial's last tenth, in place of the whole
  tuned=false                        leave out the learners' tuned defaults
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

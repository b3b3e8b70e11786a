"""Play every pair of players: python -m jaxmarl_social.tournament 'players={NAME:PLAYER,...}' [key=value ...]

  'players={aa:runs/aa,ppo:runs/ppo,ad:always_defect}' out=runs/league

With more than two seats, every mix of two members plays, and the picture is a Schelling diagram.

A player is one of:
  runs/aa                            every finite seed of a run
  runs/aa/checkpoints/450            the same at a kept checkpoint
  {run:runs/aa,seed:3,seat:0}        one seed, or the weights that were trained in one seat
  runs/sweep                         a sweep: each setting is a group; {run:runs/sweep,setting:2} is one
  always_defect                      a scripted strategy of the game, or in a 2 x 2 game a classic such as gradual
  mine.yaml                          a memory-one vector or a finite-state machine of your own
  [runs/aa1,runs/aa2]                several of these as one group

  episodes=32 seed=0                 how many episodes each ordered pair plays, and which
  env.horizon=100 env=stag_hunt      changed options or another game; by default the one that the runs share
  noise=0.05                         the probability that an action is replaced by another
  evolution={alpha:1,m:50}           the strength of selection and the size of the population, for alpha-rank
  pairs=between_groups               no self-play, and no pairs within a group
  score=return                       tables of the return per episode, in place of the reward per step
  greedy=true                        likeliest actions; by default each run plays as it is judged
  trajectories=true                  also write every step to trajectories.json
  wandb=true                         also log to Weights & Biases
  chunk=512                          the episodes that one device plays at once
"""

import time
from collections.abc import Sequence

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.job_options import command_options
from jaxmarl_social.config.tournament import TournamentConfig


def help_text() -> str:
    return __doc__


def main(argv: Sequence[str]) -> int:
    config, out, hardware = command_options(TournamentConfig, argv)
    hardware.check_folder_is_named(out)
    hardware.set_up()

    from jaxmarl_social.core.xla.hosts import is_writer
    from jaxmarl_social.jobs.console import Terminal, make_console
    from jaxmarl_social.jobs.tournament import tournament
    from jaxmarl_social.reporting.tournament_results import print_tournament

    console = make_console(quiet=not is_writer())
    result = tournament(config, out or f"runs/tournament-{time.strftime('%Y%m%d-%H%M%S')}", Terminal(console))
    print_tournament(result, result.dynamics, config.score, console)
    console.print(f"Saved in {result.path}")
    return 0


if __name__ == "__main__":
    run_and_exit(main, help_text)

"""Play a tournament: python -m jaxmarl_social.tournament 'players={NAME:PLAYER,...}' [key=value ...]

  'players={aa:runs/aa,ppo:runs/ppo,ad:always_defect}' out=runs/league

Each name is a group, and every pair of members plays. In a game with more than two seats, each pair plays in every mix.

A player is one of these:
  runs/aa                      Every seed of a run that stayed finite.
  runs/aa/checkpoints/450      The same seeds at an earlier checkpoint.
  {run:runs/aa,seed:3,seat:0}  One seed. With a seat, the weights trained there play every seat.
  runs/sweep                   A sweep, with a group for each setting. {run:runs/sweep,setting:2} picks one.
  always_defect                A scripted strategy of the game, or in a 2 x 2 game a classic such as gradual.
  mine.yaml                    A file with your own memory-one strategy or finite-state machine.
  [runs/aa1,runs/aa2]          Several of these as one group.

Options:
  episodes=32 seed=0             Set the number of episodes for each ordered pair, and their random seed.
  env.horizon=100 env=stag_hunt  Change the runs' game, or name one if all players are scripted.
  noise=0.05                     Replace each action by another with this probability.
  evolution={alpha:1,m:50}       Set alpha-rank's strength of selection and its population size.
  pairs=between_groups           Leave out self-play and the pairs within a group.
  score=return                   Show the return per episode instead of the reward per step.
  greedy=true                    Let trained agents take their most likely action.
  trajectories=true              Also write every step to trajectories.json.
  wandb=true                     Also log to Weights & Biases.
  chunk=512                      Set how many episodes one device plays at once.
  --plugin FILE                  First run a file that registers your own classes.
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

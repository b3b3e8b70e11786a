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
  noise=0.05                         the chance that an action is replaced by another
  evolution={alpha:1,m:50}           the strength of selection and the size of the population, for alpha-rank
  pairs=between_groups               no self-play, and no pairs within a group
  score=return                       tables of the return per episode, in place of the reward per step
  greedy=true                        likeliest actions; by default each run plays as it is judged
  trajectories=true                  also write every step to trajectories.json
  wandb=true                         also log to Weights & Biases
  chunk=512                          the episodes that one device plays at once
"""

import time
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.arguments import read_config
from jaxmarl_social.config.tournament import TournamentConfig
from jaxmarl_social.core.errors import require, within
from jaxmarl_social.evaluation.rules import Evolution

if TYPE_CHECKING:
    from jaxmarl_social.jobs.players import Entrants


def help_text() -> str:
    return __doc__


def main(argv: Sequence[str]) -> int:
    config, hardware = read_config(TournamentConfig, argv)
    hardware.check_folder_is_named(config.out)
    hardware.set_up()

    from jaxmarl_social.core.xla.hosts import is_writer, on_writer
    from jaxmarl_social.envs import env_config
    from jaxmarl_social.envs.wrappers.noise import with_noise
    from jaxmarl_social.evaluation.fixtures import fixtures
    from jaxmarl_social.jobs.console import Terminal, make_console
    from jaxmarl_social.jobs.players import open_players
    from jaxmarl_social.reporting.dynamics import dynamics_table, dynamics_title
    from jaxmarl_social.reporting.league import group_table, ranking_table, score_title
    from jaxmarl_social.reporting.schelling import schelling_table
    from jaxmarl_social.reporting.tournament_results import record_tournament
    from jaxmarl_social.storage.tournament_folder import TournamentFolder

    console = make_console(quiet=not is_writer())
    folder = TournamentFolder(config.out or f"runs/tournament-{time.strftime('%Y%m%d-%H%M%S')}")
    on_writer(folder.check_unused)
    if config.wandb:
        require("wandb")
    entrants = open_players(config.players, config.env, config.greedy)
    with within("noise"):
        entrants = entrants._replace(env=with_noise(entrants.env, config.noise))
    _warn_of_unused_settings(config, entrants)
    sizes = [len(members) for members in entrants.members.values()]
    draw = fixtures(entrants.env, sizes, config)
    console.print(
        f"Playing {len(draw.pairs):,} {'pairs' if draw.counts is None else 'mixes'} of {sum(sizes)} members on "
        f"{env_config(entrants.env)['name']}, {config.episodes + -config.episodes % draw.rotations:,} episodes each"
    )
    with Terminal(console).progress() as on_progress:
        result, dynamics = record_tournament(entrants, config, folder, on_progress)
    standings = result.standings(config.score, iqm=True)
    console.print(f"\n{score_title(config.score)}, with [95% intervals] or (each member)")
    console.print(group_table(standings))
    if result.counts is not None and len(sizes) > 1:
        console.print("What a group earns for each seat, by how many seats it has")
        console.print(schelling_table(result.schelling(config.score, iqm=True)))
    console.print("A member's score is its mean over the groups")
    console.print(ranking_table(standings, entrants.members))
    if dynamics:
        console.print(dynamics_title(dynamics))
        console.print(dynamics_table(dynamics))
    console.print(f"Saved in {folder.path}")
    return 0


def _warn_of_unused_settings(config: TournamentConfig, entrants: "Entrants") -> None:
    from jaxmarl_social.agents.network_policy import NetworkPolicy
    from jaxmarl_social.evaluation.tournament import warn_of_reward_wrappers

    learned = [
        part.policy
        for group, members in entrants.members.items()
        for member, origin in zip(members, entrants.origins[group], strict=True)
        if "run" in origin
        for part in member._parts()  # type: ignore[union-attr]
    ]
    reasons = {}
    if config.greedy is not None and not learned:
        reasons["greedy"] = "every player is scripted"
    elif config.greedy is False and all(isinstance(policy, NetworkPolicy) and policy.greedy for policy in learned):
        reasons["greedy=false"] = "these agents always take their best action"
    if config.evolution != Evolution() and (len(entrants.members) < 2 or config.pairs == "between_groups"):
        reasons["evolution"] = "it needs at least two groups, and their self-play"
    elif config.evolution.m != Evolution().m and config.evolution.m < entrants.env.num_agents:
        reasons["evolution.m"] = "the population must fill the game's seats"
    for key, reason in reasons.items():
        warnings.warn(f"{key} has no effect, as {reason}.", stacklevel=2)
    warn_of_reward_wrappers(entrants.env, config.env)


if __name__ == "__main__":
    run_and_exit(main, help_text)

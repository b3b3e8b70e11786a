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

import math
import time
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jaxmarl_social.cli.comparison.entrants import SHARED_KEYS, read_entrants
from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.core.display import counted
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.jobs.configs import RoundRobinConfig

if TYPE_CHECKING:
    from jaxmarl_social.jobs.round_robin import Pairing


def help_text() -> str:
    return __doc__


def main(argv: Sequence[str]) -> int:
    arguments = parse(argv)
    shared = {key: x for key, x in arguments.values.items() if key.partition(".")[0] in SHARED_KEYS}
    settings = overridden({}, {key: x for key, x in arguments.values.items() if key not in shared})
    hardware, arguments = Hardware.taken_from(settings), arguments._replace(values=shared)
    if hardware.distributed:
        raise ConfigError("a round robin runs on one host.", "distributed")
    config = RoundRobinConfig.from_config({"out": f"runs/round_robin-{time.strftime('%Y%m%d-%H%M%S')}", **settings})
    entrants = read_entrants(config, arguments)
    hardware.set_up()

    from jaxmarl_social.jobs.console import make_console
    from jaxmarl_social.jobs.round_robin import plan_round_robin, play_round_robin
    from jaxmarl_social.reporting.league import group_table, learners_title, ranking_table
    from jaxmarl_social.reporting.round_robin_results import described_pairings, record_round_robin
    from jaxmarl_social.storage.round_robin_folder import RoundRobinFolder

    console, folder, plan = make_console(), RoundRobinFolder(config.out), plan_round_robin(entrants, config)

    if "env.horizon" in shared and plan.is_closed_form:
        warnings.warn("env.horizon has no effect, as exact learners are scored on the closed form.", stacklevel=1)

    def on_start(pairing: "Pairing", is_finished: bool) -> None:
        trial = "finished earlier" if is_finished else _describe_trial(pairing, config)
        console.print(f"{' against '.join(pairing.names)}: {trial}")

    with folder.claimed(lambda: folder.check_can_hold(described_pairings(plan))):
        console.print(
            f"Playing {counted(len(plan.pairings), 'pair')} for {counted(config.seeds, 'seed')}, in {folder.path}"
        )
        standings = record_round_robin(plan, list(play_round_robin(plan, folder, on_start)), folder)
    console.print(f"\n{learners_title(config.score)}, with [95% intervals] or (each seed)")
    console.print(group_table(standings))
    console.print("A seed's score is its mean over the methods")
    console.print(ranking_table(standings, dict.fromkeys(plan.methods, range(config.seeds)), ("method", "seeds")))
    for group, row in standings.table.items():
        for other, lost in ((other, getattr(cell, "missing", 0)) for other, cell in row.items()):
            if lost:
                console.print(f"Left out: {counted(lost, 'seed')} of {group} against {other} turned non-finite.")
    for group in (group for group, score in standings.ranking.items() if math.isnan(score.mean)):
        console.print(f"{group} diverged, so it comes last and counts in no other method's score.")
    console.print(f"Saved in {folder.path}")
    return 0


def _describe_trial(pairing: "Pairing", config: RoundRobinConfig) -> str:
    trial = pairing.trial
    scored_on = f"the closed form with a discount of {trial.gamma}"
    if trial.gamma is None:
        scored_on = f"{counted(trial.num_envs, 'game')} of {counted(trial.rollout_steps or 0, 'step')}"
    text = f"{counted(pairing.updates, 'update')}, scored on {scored_on}"
    if trials := sum(shaper.outer.trials for shaper in pairing.shapers.values()) * config.meta_updates:
        text += f", after {trials:,} trials of training a seed"
    return text


if __name__ == "__main__":
    run_and_exit(main, help_text)

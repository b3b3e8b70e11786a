"""Play a saved run: python -m jaxmarl_social.evaluate run=FOLDER [key=value ...]

run=runs/aa                        every finite seed, judged as at the end of training, on fresh episodes
'run=[runs/aa,runs/ppo_*]'         several, also as runs=; a pattern, or the folder of a --multirun
run=pretrained/coin_aa             one that comes with the package
audit=true                         also cross-play, every scripted player and a best response
scenarios=true                     also play as residents and visitors among partners that they never met
scenarios=mine.yaml                with scenarios of your own too
gif=episode.gif gif_steps=100      also draw one episode of the first seed, or its start
checkpoint=450 setting=2           an earlier checkpoint; one setting of a sweep
role=best_response                 another of the networks that the run saved
greedy=true                        take the likeliest action in place of sampling
episodes=4096 seed=1               how many episodes each seed plays, and which
env.num_agents=7 env=stag_hunt     changed options, or another game, in which the weights can play
'evaluators=[exploitability]'      what to measure
out=results.json                   a new file, or a folder; by default the next number in RUN/evaluations/
--plugin FILE                      first run a file that registers your own classes
"""

from collections.abc import Sequence
from pathlib import Path

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.evaluate import EvaluateConfig
from jaxmarl_social.config.job_options import command_options
from jaxmarl_social.core.errors import ConfigError


def help_text() -> str:
    from jaxmarl_social.core.built_in import EVALUATORS

    return f"{__doc__}\nEvaluators: {', '.join(EVALUATORS.names())}"


def main(argv: Sequence[str]) -> int:
    config, out, hardware = command_options(EvaluateConfig, argv)
    if hardware.distributed:
        raise ConfigError("evaluate runs on one host.", "distributed")
    hardware.set_up()

    from jaxmarl_social.jobs.console import Terminal
    from jaxmarl_social.jobs.evaluate import evaluate
    from jaxmarl_social.reporting.run_summary import report_evaluation, report_side_by_side

    terminal = Terminal()
    runs, console = evaluate(config, out, terminal, pretrained_out=Path("runs")).runs, terminal.console
    for run in runs:
        if len(runs) > 1:
            console.print(f"\n{run.record['run']}")
        report_evaluation(run.record, run.seats_differ, console)
        console.print(f"Saved in {run.path}")
    if len(runs) > 1:
        report_side_by_side([run.record for run in runs], console)
    return 0


if __name__ == "__main__":
    run_and_exit(main, help_text)

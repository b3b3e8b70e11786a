"""Evaluate a saved run: python -m jaxmarl_social.evaluate run=FOLDER [key=value ...]

What to evaluate:
  run=runs/aa                 Play every seed on fresh episodes, as at the end of training.
  'run=[runs/aa,runs/ppo_*]'  Evaluate several runs, given as folders or patterns.
  run=pretrained/coin_aa      Evaluate a run that comes with the package.
  checkpoint=450 setting=2    Choose an earlier checkpoint, or one setting of a sweep.
  role=best_response          Play another of the networks that the run saved.

What to measure:
  audit=true                     Also play against other seeds, scripted players and a best response.
  scenarios=true                 Also play among partners that the agents have never met.
  scenarios=mine.yaml            Add scenarios of your own to the built-in ones.
  'evaluators=[exploitability]'  Replace the run's evaluators with these.
  gif=episode.gif gif_steps=100  Draw the first 100 steps of one episode.

How to play:
  greedy=true                     Take the most likely action instead of sampling one.
  episodes=4096 seed=1            Set the number of episodes for each seed, and their random seed.
  env.num_agents=7 env=stag_hunt  Change the game's options, or choose another game that the agents fit.
  out=results.json                Save to this new file instead of the run's evaluations/ folder.
  --plugin FILE                   First run a file that registers your own classes.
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

"""Play a saved run: python -m jaxmarl_social.evaluate run=FOLDER [key=value ...]

run=runs/aa                        every finite seed, judged as at the end of training, on fresh episodes
audit=true                         also cross-play, every scripted player and a best response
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

from jaxmarl_social.cli.arguments import read_config
from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.workflows.configs import EvaluateConfig


def help_text() -> str:
    from jaxmarl_social.core.built_in import EVALUATORS

    return f"{__doc__}\nEvaluators: {', '.join(EVALUATORS.names())}"


def main(argv: Sequence[str]) -> int:
    config, hardware = read_config(EvaluateConfig, argv)
    if hardware.distributed:
        raise ConfigError("evaluate runs on one host.", "distributed")
    hardware.set_up()

    from jaxmarl_social.cli.progress import make_console
    from jaxmarl_social.reporting.animation import check_drawable, episode_gif
    from jaxmarl_social.reporting.run_summary import report_evaluation
    from jaxmarl_social.storage.files import ResultFiles, new_file, write_atomically
    from jaxmarl_social.workflows.evaluate_run import RunEvaluation

    evaluation, console = RunEvaluation(config), make_console()
    run, env = evaluation.run, evaluation.env
    with within("gif"):
        if config.gif:
            check_drawable(env)
        gif = new_file(config.gif, ".gif") if isinstance(config.gif, str) else None
    files = ResultFiles(config.out or Path(run.path, "evaluations"))
    console.print(
        f"Evaluating {len(evaluation.seeds)} seeds of {run.path} at update {run.update}, "
        f"{'sampling' if evaluation.samples else 'greedy'}, on {evaluation.episodes:,} episodes each"
    )
    results = evaluation.results()
    path = files.write(results)
    report_evaluation(results, evaluation.separate_weights or not env.symmetric, console)
    console.print(f"Saved in {path}")
    if config.gif:
        gif, players = gif or path.with_suffix(".gif"), evaluation.line_up(evaluation.seeds[0])
        write_atomically(gif, episode_gif(env, players, config.seed, config.gif_steps))
        console.print(f"Drew an episode of seed {evaluation.seeds[0]} in {gif}")
    return 0


if __name__ == "__main__":
    run_and_exit(main, help_text)

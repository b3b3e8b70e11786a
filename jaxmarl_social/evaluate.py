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
from typing import TYPE_CHECKING, Any

from jaxmarl_social.cli.process import run_and_exit
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.evaluate import EvaluateConfig
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.storage.files import ResultFiles, new_file, write_atomically
from jaxmarl_social.storage.links import subfolder
from jaxmarl_social.storage.pretrained import is_shipped
from jaxmarl_social.storage.run_folder import listed_folders

if TYPE_CHECKING:
    from jaxmarl_social.jobs.evaluate_run import RunEvaluation


def help_text() -> str:
    from jaxmarl_social.core.built_in import EVALUATORS

    return f"{__doc__}\nEvaluators: {', '.join(EVALUATORS.names())}"


def main(argv: Sequence[str]) -> int:
    settings = overridden({}, parse(argv).values)
    hardware, configs = Hardware.taken_from(settings), _for_each_run(settings)
    if hardware.distributed:
        raise ConfigError("evaluate runs on one host.", "distributed")
    hardware.set_up()

    from jaxmarl_social.jobs.console import make_console
    from jaxmarl_social.reporting.run_summary import report_side_by_side

    checked = [_checked(config, several=len(configs) > 1) for config in configs]  # All, before any is played.
    results = [_evaluate(*own) for own in checked]
    if len(results) > 1:
        report_side_by_side(results, make_console())
    return 0


def _for_each_run(settings: dict[str, Any]) -> list[EvaluateConfig]:
    if {"run", "runs"} <= settings.keys():
        raise ConfigError("is another name for run. Give one of the two.", "runs")
    key = "runs" if "runs" in settings else "run"
    if (entries := settings.pop(key, None)) is None:
        return [EvaluateConfig.from_config(settings)]
    config = EvaluateConfig.from_config(settings | {"run": "."})
    with within(key):
        if not (paths := list(dict.fromkeys(listed_folders(entries)))):
            raise ConfigError("must list at least one folder.")
        for path in () if config.out else paths:
            subfolder(path.parent, path.name)  # A job in the folder of a --multirun may be a link to another place.
    if len(paths) > 1 and isinstance(config.gif, str):
        raise ConfigError("one file cannot show several runs. Write gif=true.", "gif")
    if len(paths) > 1 and Path(config.out or "").suffix == ".json":
        raise ConfigError("one file cannot hold several runs. Name a folder.", "out")
    return [config.replace(run=str(path)) for path in paths]


def _checked(config: EvaluateConfig, several: bool) -> tuple["RunEvaluation", ResultFiles, Path | None]:
    """With the places of its results and its picture."""
    from jaxmarl_social.jobs.evaluate_run import RunEvaluation
    from jaxmarl_social.reporting.animation import check_drawable

    try:
        evaluation = RunEvaluation(config)
        path = evaluation.run.path
        home = Path("runs", f"pretrained-{path.name}") if is_shipped(path) else path
        files, gif = ResultFiles(config.out) if config.out else ResultFiles.of_run(home), None
        with within("gif"):
            if config.gif:
                check_drawable(evaluation.env)
            if isinstance(config.gif, str):
                gif = new_file(config.gif, ".gif")
            elif config.gif and files.file:
                gif = new_file(files.file.with_suffix(".gif"), ".gif")
    except ConfigError as error:
        raise (ConfigError(f"for {config.run}, {error}") if several else error) from None
    return evaluation, files, gif


def _evaluate(evaluation: "RunEvaluation", files: ResultFiles, gif: Path | None) -> dict[str, Any]:
    from jaxmarl_social.jobs.console import make_console
    from jaxmarl_social.jobs.episodes import episode_gif
    from jaxmarl_social.reporting.run_summary import report_evaluation

    config, run, env, console = evaluation.config, evaluation.run, evaluation.env, make_console()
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
    return results


if __name__ == "__main__":
    run_and_exit(main, help_text)

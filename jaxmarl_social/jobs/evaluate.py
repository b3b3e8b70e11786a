"""The evaluate job: it plays saved runs on fresh episodes, and stores what they earn."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.config.evaluate import EvaluateConfig
from jaxmarl_social.config.job_options import job_options
from jaxmarl_social.config.values import dotted_values
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.jobs.call import python_call
from jaxmarl_social.jobs.episodes import episode_moments
from jaxmarl_social.jobs.evaluation_result import EvaluatedRun, EvaluationResult
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.jobs.run_evaluation import RunEvaluation
from jaxmarl_social.jobs.watch import Replay
from jaxmarl_social.reporting.animation import check_drawable
from jaxmarl_social.storage.files import ResultFiles, new_file
from jaxmarl_social.storage.links import subfolder
from jaxmarl_social.storage.pretrained import is_shipped
from jaxmarl_social.storage.run_folder import listed_folders


class _Prepared(NamedTuple):
    evaluation: RunEvaluation
    files: ResultFiles | None
    gif: Path | None  # None if none is asked for, or if it takes the number of the results' file


def evaluate_run(
    run: str | os.PathLike | Sequence[str | os.PathLike], *, progress: bool = True, **keys: Any
) -> EvaluationResult:
    """Evaluate as `python -m jaxmarl_social.evaluate` does.

    Without `out`, the figures are saved in the run's folder, where a report finds them. Those of a pretrained run are
    then only returned.

    Args:
        run: a folder, a name such as "pretrained/coin_aa", a result, or a list of these.
        progress: False prints nothing.
        keys: the command's, such as `audit=True`, `scenarios=True`, `episodes=4096` or `env={"horizon": 100}`.
    """
    values = dotted_values({"run": run}, keys)
    config, out, hardware = job_options(EvaluateConfig, values)
    with python_call(hardware, progress, recorded=f"js.evaluate_run(**{values!r})") as observer:
        return evaluate(config, out, observer)


def evaluate(
    config: EvaluateConfig,
    out: str | os.PathLike | None = None,
    observer: JobObserver | None = None,
    *,
    tuned_on: Sequence[str] = (),
    pretrained_out: Path | None = None,
) -> EvaluationResult:
    """Every run is checked before the first is played.

    Args:
        out: a new JSON file, or a folder for numbered ones; by default `evaluations` in each run's folder.
        tuned_on: metrics whose partners no scenario may have, as the methods of a comparison were tuned on them.
        pretrained_out: without `out`, the results of a pretrained run go in a folder within this one.
    """
    paths, prepared = _run_paths(config, out), []
    for path in paths:
        try:
            evaluation = RunEvaluation(config.replace(run=str(path)), tuned_on)
            prepared.append(_prepare(evaluation, out, pretrained_out))
        except ConfigError as error:
            raise (ConfigError(f"for {path}, {error}") if len(paths) > 1 else error) from None
    return EvaluationResult([_play(*entry, observer or JobObserver()) for entry in prepared])


def _run_paths(config: EvaluateConfig, out: str | os.PathLike | None) -> list[Path]:
    with within("run"):
        if not (paths := list(dict.fromkeys(listed_folders(config.run)))):
            raise ConfigError("must list at least one folder.")
        for path in () if out else paths:
            subfolder(path.parent, path.name)  # A job in the folder of a --multirun may be a link to another place.
    if len(paths) > 1 and isinstance(config.gif, str):
        raise ConfigError("one file cannot show several runs. Write gif=true.", "gif")
    if len(paths) > 1 and Path(out or "").suffix == ".json":
        raise ConfigError("one file cannot hold several runs. Name a folder.", "out")
    return paths


def _prepare(evaluation: RunEvaluation, out: str | os.PathLike | None, pretrained_out: Path | None) -> _Prepared:
    config, run = evaluation.config, evaluation.run.path
    files, gif = None, None
    if out:
        files = ResultFiles(os.fspath(out))
    elif not is_shipped(run):
        files = ResultFiles.of_run(run)
    elif pretrained_out:
        files = ResultFiles.of_run(pretrained_out / f"pretrained-{run.name}")
    with within("gif"):
        if config.gif:
            check_drawable(evaluation.env)
        if isinstance(config.gif, str):
            gif = new_file(config.gif, ".gif")
        elif config.gif and files and files.file:
            gif = new_file(files.file.with_suffix(".gif"), ".gif")
    return _Prepared(evaluation, files, gif)


def _play(
    evaluation: RunEvaluation, files: ResultFiles | None, gif: Path | None, observer: JobObserver
) -> EvaluatedRun:
    """The figures are saved before anything is drawn."""
    config, run, env = evaluation.config, evaluation.run, evaluation.env
    observer.note(
        f"Evaluating {len(evaluation.seeds)} seeds of {run.path} at update {run.update}, "
        f"{'sampling' if evaluation.samples else 'greedy'}, on {evaluation.episodes:,} episodes each"
    )
    record = evaluation.results()
    path, replay = files.write(record) if files else None, None
    if config.gif:
        players = evaluation.line_up(evaluation.seeds[0])
        replay = Replay(env, list(episode_moments(env, players, config.seed, config.gif_steps)))
        if gif is None and path is not None:
            gif = path.with_suffix(".gif")
        if gif is not None:
            replay.save(gif)
            observer.note(f"Drew an episode of seed {evaluation.seeds[0]} in {gif}")
    return EvaluatedRun(record, evaluation.separate_weights or not env.symmetric, path, replay)

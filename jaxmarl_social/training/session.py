"""Starting or resuming an experiment in a run folder."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.training.experiment import ADJUSTABLE, Experiment, RunConfig, build_experiment
from jaxmarl_social.training.files import write_yaml
from jaxmarl_social.training.loggers import TensorBoardLogger, WandbLogger, require, start_wandb
from jaxmarl_social.training.recorder import Recorder, restore, take_weights
from jaxmarl_social.training.run_folder import RunFolder
from jaxmarl_social.training.runner import Job, Observer
from jaxmarl_social.training.saved import SavedRun


def prepare_job(experiment: Experiment, folder: RunFolder, resume: bool) -> Job:
    """Everything that can be refused without writing a file is refused here."""
    config = experiment.config
    _check_folder(config, folder, resume)
    for extra in ("wandb", "tensorboard"):
        if getattr(config, extra):
            require(extra)
    job = Job(experiment.algorithm, config, experiment.evaluators, config.evaluation.greedy)
    if config.init_from and not folder.checkpoints.updates():
        with within("init_from"):
            take_weights(job, run := SavedRun(config.init_from))
        _warn_of_other_meanings(run, experiment)
    return job


def _warn_of_other_meanings(run: SavedRun, experiment: Experiment) -> None:
    """Weights of the right shapes may still have been trained on another view, or with another activation."""
    try:
        run.check_fits(experiment.algorithm.env)
    except ConfigError as error:
        warnings.warn(f"init_from: {error}", stacklevel=2)
    for key, was, now in _differences(run.config["algo"].get("network"), experiment.config.algo.get("network")):
        warnings.warn(f"init_from: algo.network.{key} is {was!r} in {run.path}, but {now!r} here.", stacklevel=2)


def run_job(job: Job, config: RunConfig, folder: RunFolder, resume: bool, observers: Sequence[Observer] = ()) -> None:
    with folder.locked():
        # Again, as another process may have come and gone in the meantime.
        _check_folder(config, folder, resume)
        if folder.checkpoints.updates():
            _continue(job, config, folder)
        loggers: list[Observer] = [TensorBoardLogger(folder.path)] if config.tensorboard else []
        if config.wandb:
            loggers.append(WandbLogger(start_wandb(config.wandb, folder.path, config.to_config())))
        write_yaml(folder.config_path, config.to_config())
        job.run([*loggers, Recorder(folder, config.checkpoints), *observers])


def _continue(job: Job, config: RunConfig, folder: RunFolder) -> None:
    restore(job, folder)
    if job.progress.update > job.last_update:
        raise ConfigError(
            f"{folder.path} is already at update {job.progress.update}, past {job.last_update}.", "updates"
        )
    if config.stop != RunConfig.from_config(folder.config()).stop:
        job.progress.reached_target = False


def _check_folder(config: RunConfig, folder: RunFolder, resume: bool) -> None:
    if not folder.holds_run:
        return
    if not resume:
        raise ConfigError(f"{folder.path} already holds a run. Continue it with resume=auto, or choose another.", "out")
    if not folder.checkpoints.updates() and folder.summary_path.exists() and folder.summary()["updates"] > 0:
        raise ConfigError(
            f"{folder.path} has results but no checkpoint, so it cannot go on. Put its checkpoints back, "
            "or start anew in another folder.",
            "resume",
        )
    stored = build_experiment(folder.config()).config.to_config(without=ADJUSTABLE)
    for key, was, now in _differences(stored, config.to_config(without=ADJUSTABLE)):
        raise ConfigError(
            f"is {was!r} in {folder.path}, so that run cannot go on with {now!r}. Only {', '.join(ADJUSTABLE)} "
            "may change; to start a new run from its weights, use init_from.",
            key,
        )


def _differences(was: Any, now: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(was, Mapping) and isinstance(now, Mapping):
        for name in {**was, **now}:
            yield from _differences(was.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif was != now:
        yield key, was, now

"""Starting or resuming one job in its run folder."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jaxmarl_social.core.errors import ConfigError, require, within
from jaxmarl_social.core.hosts import anywhere, is_writer, on_writer
from jaxmarl_social.core.settings import differences
from jaxmarl_social.storage.files import write_yaml
from jaxmarl_social.storage.loggers import TensorBoardLogger, WandbLogger, start_wandb
from jaxmarl_social.storage.recorder import Recorder, restore, take_weights
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.storage.trust import trusted
from jaxmarl_social.training.runner import Job, Observer
from jaxmarl_social.workflows.configs import ADJUSTABLE, RunConfig
from jaxmarl_social.workflows.experiment import Experiment, build_experiment


def prepare_job(experiment: Experiment, folder: RunFolder, start_from: str | None = None) -> Job:
    """Everything about a job that can be refused without writing a file is refused here."""
    config = experiment.config
    for extra in ("wandb", "tensorboard"):
        if getattr(config, extra):
            require(extra)
    job = Job(experiment.variants, config, config.evaluation.greedy, swept=bool(config.sweep))
    if start_from and not folder.checkpoints.updates():
        with within("init_from"):
            _start_from(job, SavedRun(start_from), experiment)
    job.compile()
    return job


def _start_from(job: Job, run: SavedRun, experiment: Experiment) -> None:
    """Weights of the right shapes may still have been trained on another view, or with another activation."""
    try:
        run.check_fits(experiment.algorithm.env)
        misfit = None
    except ConfigError as error:
        misfit = error
    try:
        take_weights(job, run, same_sweep=run.sweep == experiment.config.sweep)
    except ConfigError as error:
        raise (misfit or error) from None
    if misfit:
        warnings.warn(f"init_from: {misfit}", stacklevel=2)
    for key, was, now in differences(run.config["algo"].get("network"), experiment.config.algo.get("network")):
        warnings.warn(f"init_from: algo.network.{key} is {was!r} in {run.path}, but {now!r} here.", stacklevel=2)


class Session(NamedTuple):
    """A prepared job, and the folder that it starts or continues in."""

    job: Job
    config: RunConfig
    folder: RunFolder
    resume: bool

    def run(self, observers: Sequence[Observer] = ()) -> None:
        job, config, folder, resume = self
        with _as_writer(config, folder, resume):
            if folder.checkpoints.updates():
                _continue(job, config, folder)
            anywhere(True)  # Nothing is written until every process has read.
            loggers = on_writer(self._begin) or []
            job.run([*loggers, Recorder(folder, config.checkpoints), *observers])

    def _begin(self) -> list[Observer]:
        _, config, folder, _ = self
        loggers: list[Observer] = [TensorBoardLogger(folder.path)] if config.tensorboard else []
        if config.wandb:
            loggers.append(WandbLogger(start_wandb(config.wandb.to_config(), folder.path, config.to_config())))
        write_yaml(folder.config_path, config.to_config())
        return loggers


def claim_folder(config: RunConfig, folder: RunFolder, resume: bool) -> None:
    """Write only the config of a run whose first jobs go into folders inside its own. Its parts stay as they are."""
    with _as_writer(config, folder, resume):
        if is_writer():
            if folder.parts_path.exists():
                config = config.replace(seeds_at_once=folder.config()["seeds_at_once"])
            write_yaml(folder.config_path, config.to_config())
        anywhere(True)


def is_finished(folder: RunFolder) -> bool:
    return folder.summary_path.exists() and folder.summary()["finished"]


@contextlib.contextmanager
def _as_writer(config: RunConfig, folder: RunFolder, resume: bool) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        on_writer(lambda: stack.enter_context(folder.locked()))
        # Again, as another process may have come and gone in the meantime.
        on_writer(lambda: check_folder(config, folder, resume))
        yield


def _continue(job: Job, config: RunConfig, folder: RunFolder) -> None:
    restore(job, folder)
    if job.progress.update > job.last_update:
        raise ConfigError(
            f"{folder.path} is already at update {job.progress.update}, past {job.last_update}.", "updates"
        )
    if config.stop != RunConfig.from_config(folder.config()).stop:
        job.progress.reached_target = False


def check_folder(config: RunConfig, folder: RunFolder, resume: bool) -> None:
    if not folder.holds_run:
        return
    if not folder.config_path.exists():
        raise ConfigError(f"{folder.path} already holds other results. Choose another folder.", "out")
    if not resume:
        raise ConfigError(f"{folder.path} already holds a run. Continue it with resume=auto, or choose another.", "out")
    if not folder.checkpoints.updates() and folder.summary_path.exists() and folder.summary()["updates"] > 0:
        raise ConfigError(
            f"{folder.path} has results but no checkpoint, so it cannot go on. Put its checkpoints back, "
            "or start anew in another folder.",
            "resume",
        )
    stored = build_experiment(trusted(folder.config())).config.to_config(without=ADJUSTABLE)
    for key, was, now in differences(stored, config.to_config(without=ADJUSTABLE)):
        raise ConfigError(
            f"is {was!r} in {folder.path}, so that run cannot go on with {now!r}. Only {', '.join(ADJUSTABLE)} "
            "may change; to start a new run from its weights, use init_from.",
            key,
        )

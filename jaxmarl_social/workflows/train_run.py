"""Carrying out a plan: each stage in turn, each part of a stage as one job, which its observers keep in its folder."""

import contextlib

from jaxmarl_social.core.devices import even_share
from jaxmarl_social.core.errors import within
from jaxmarl_social.core.hosts import anywhere, is_writer, on_writer
from jaxmarl_social.storage.files import write_yaml
from jaxmarl_social.storage.loggers import TensorBoardLogger, WandbLogger, start_wandb
from jaxmarl_social.storage.parts import join_parts
from jaxmarl_social.storage.recorder import Recorder, restore, start_from
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.training.memory import TooManyRunsError
from jaxmarl_social.training.runner import Job, Observer
from jaxmarl_social.workflows.plan import Plan


class Monitor(Observer):
    """The caller's observer of every job of a plan. This one does nothing."""

    def watching(self, job: Job, plan: Plan) -> contextlib.AbstractContextManager[None]:
        """Entered before the job's folder is opened, and left however the job ends."""
        return contextlib.nullcontext()


def train_run(plan: Plan, monitor: Monitor) -> Job:
    """The last job that ran. If it was interrupted its `final` is None, and the plan with `resume` goes on there."""
    if plan.stages:
        _reserve_folder(plan, plan.experiment.config.seeds_at_once)
        plan = plan._replace(resume=True)
    for stage in plan.stages:
        if not stage.folder.finished and (job := _train_stage(stage, monitor)).final is None:
            return job
    return _train_stage(plan, monitor)


def _train_stage(plan: Plan, monitor: Monitor) -> Job:
    parts, job = _fewest_parts(plan)
    if len(parts) > 1:
        _reserve_folder(plan, parts[0].experiment.config.seeds)
    for index, part in enumerate(parts):
        job = _compile_job(part) if index else job
        _run_job(job, part, monitor, plan)
        if job.final is None:
            return job
        job.states = None  # to make room for the next job's
    if len(parts) > 1:
        with plan.folder.claimed():
            on_writer(lambda: join_parts([part.folder for part in parts], plan.folder))
    return job


def _fewest_parts(plan: Plan) -> tuple[list[Plan], Job]:
    """With the first one's job, as only compiling it tells what fits in memory. A run that has begun keeps its own."""
    config, folder = plan.experiment.config, plan.folder
    begun = bool(folder.checkpoints.updates()) or folder.parts_path.exists()
    at_once = (folder.config().get("seeds_at_once") if begun else config.seeds_at_once) or config.seeds
    while True:
        parts = plan.parts(at_once)
        try:
            return parts, _compile_job(parts[0])
        except TooManyRunsError as error:
            if begun or not (fitting := error.fitting // len(plan.experiment.variants)):
                raise
            at_once = even_share(config.seeds, fitting)


def _compile_job(plan: Plan) -> Job:
    job, config = plan.experiment.job(), plan.experiment.config
    if plan.init_from and not plan.folder.checkpoints.updates():
        with within("init_from"):
            start_from(job, SavedRun(plan.init_from), config.to_config())
    job.compile()
    return job


def _run_job(job: Job, plan: Plan, monitor: Monitor, whole: Plan) -> None:
    with monitor.watching(job, plan), plan.folder.claimed(plan.check_folder):
        if plan.folder.checkpoints.updates():
            restore(job, plan.folder)
        anywhere(True)  # Nothing is written until every process has read.
        loggers = on_writer(lambda: _begin_writing(plan, whole)) or []
        job.run([*loggers, Recorder(plan.folder, plan.experiment.config.checkpoints), monitor])


def _begin_writing(plan: Plan, whole: Plan) -> list[Observer]:
    """`whole` is the run of which `plan` may be a part."""
    config, folder, home = plan.experiment.config, plan.folder, whole.folder.path
    loggers: list[Observer] = [TensorBoardLogger(home)] if config.tensorboard else []
    if config.wandb:
        options = config.wandb.to_config() | {"name": str(folder.path.relative_to(home.parent))}
        loggers.append(WandbLogger(start_wandb(options, folder.path, config.to_config())))
    write_yaml(folder.config_path, config.to_config())
    return loggers


def _reserve_folder(plan: Plan, seeds_at_once: int | None) -> None:
    """Write only the config of a run whose first jobs go into folders inside its own. Its parts stay as they are."""
    config, folder = plan.experiment.config, plan.folder
    with folder.claimed(plan.check_folder):
        if is_writer():
            at_once = folder.config()["seeds_at_once"] if folder.parts_path.exists() else seeds_at_once
            write_yaml(folder.config_path, config.replace(seeds_at_once=at_once).to_config())
        anywhere(True)

"""Carrying out a plan: each stage in turn, each part of a stage as one job, which its observers keep in its folder."""

from collections.abc import Sequence

from jaxmarl_social.core.xla.devices import even_share
from jaxmarl_social.core.xla.hosts import anywhere, on_writer
from jaxmarl_social.jobs.observer import JobObserver
from jaxmarl_social.jobs.plan import Plan
from jaxmarl_social.jobs.warm_start import start_from
from jaxmarl_social.storage.checkpoints import Checkpoint
from jaxmarl_social.storage.code_copies import copy_code
from jaxmarl_social.storage.files import write_yaml
from jaxmarl_social.storage.loggers import TensorBoardLogger, WandbLogger, start_wandb
from jaxmarl_social.storage.migrations.rules import earlier_rules
from jaxmarl_social.storage.parts import join_parts, reserve
from jaxmarl_social.storage.recorder import Recorder, restore
from jaxmarl_social.storage.run_request import write_request
from jaxmarl_social.training.memory import TooManyRunsError
from jaxmarl_social.training.runner import Job, Observer


def train_run(plan: Plan, observer: JobObserver, enclosing: Sequence[Plan] = ()) -> Job:
    """The last job that ran. If it was interrupted its `final` is None, and the plan with `resume` goes on there.

    Nothing is written, here or in the `enclosing` folders, until the first job is ready to train.
    """
    with plan.folder.claimed(plan.check_folder):
        for stage in plan.stages_left():
            if (job := train_run(stage, observer, [plan])).final is None:
                return job
        parts, job = _fewest_parts(plan)
        if len(parts) == 1:
            return _run_job(job, parts[0], observer, enclosing)
        on_writer(lambda: _check_can_begin(parts[1:]))
        whole = plan._replace(experiment=plan.experiment.with_config(seeds_at_once=len(job.schedule.seed_list)))
        for index, part in enumerate(parts):
            job = _compile_job(part) if index else job
            with part.folder.claimed(part.check_folder):
                if _run_job(job, part, observer, [*enclosing, whole]).final is None:
                    return job
            job.states = None  # to make room for the next job's
        on_writer(lambda: join_parts([part.folder for part in parts], plan.folder))
        return job


def _fewest_parts(plan: Plan) -> tuple[list[Plan], Job]:
    """With the first one's job, as only compiling it tells what fits in memory."""
    config, stored = plan.experiment.config, plan.stored_parts()
    parts = stored or plan.parts(config.seeds_at_once)
    while True:
        try:
            return parts, _compile_job(parts[0])
        except TooManyRunsError as error:
            if stored or not (fitting := error.fitting // len(plan.experiment.variants)):
                raise
            parts = plan.parts(even_share(config.seeds, fitting))


def _check_can_begin(parts: Sequence[Plan]) -> None:
    for part in parts:
        part.folder.checkpoints.newest(Checkpoint.verify) if part.folder.checkpoints.updates() else part.origin()


def _compile_job(plan: Plan) -> Job:
    job = plan.experiment.job(plan.programs)
    if not plan.folder.checkpoints.updates() and (origin := plan.origin()):
        start_from(job, origin, (plan.whole or plan).experiment.config)
        if plan.stages:  # They are part of the same run.
            versions = earlier_rules(origin.checkpoint.manifest, job.algorithm.env.version)
            job.progress.earlier_rules = dict.fromkeys(versions, 0)
    job.compile()
    return job


def _run_job(job: Job, plan: Plan, observer: JobObserver, enclosing: Sequence[Plan]) -> Job:
    config = plan.experiment.config
    with observer.watching(job, plan):
        if plan.folder.checkpoints.updates():
            restore(job, plan.folder)
        anywhere(True)  # Nothing is written until every process has read.
        loggers = on_writer(lambda: _begin_writing(plan, enclosing)) or []
        job.run([*loggers, Recorder(plan.folder, config.checkpoints, config.to_config()), observer])
    return job


def _begin_writing(plan: Plan, enclosing: Sequence[Plan]) -> list[Observer]:
    config, folder, home = plan.experiment.config, plan.folder, (plan.whole or plan).folder.path
    loggers: list[Observer] = [TensorBoardLogger(home)] if config.tensorboard else []
    if config.wandb:
        options = config.wandb.to_config() | {"name": str(folder.path.relative_to(home.parent))}
        loggers.append(WandbLogger(start_wandb(options, folder.path, config.to_config())))
    for level in (*enclosing, plan):
        if level.choices is not None:
            write_request(level.folder, level.choices, level.registered_names())
        write_yaml(level.folder.config_path, level.experiment.config.to_config())
        level.experiment.sources.keep_opponents(level.folder)
        copy_code(level.code or {}, level.user_classes(), level.folder.path)
        if level is not plan:
            reserve(level.folder, level.experiment.config.to_config())
    return loggers

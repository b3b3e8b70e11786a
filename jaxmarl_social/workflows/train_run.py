"""Training an experiment into its folder: in stages if it has a curriculum, and in parts if its runs do not fit."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax

from jaxmarl_social.core.devices import even_share
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.hosts import least, on_writer
from jaxmarl_social.storage.compatibility import check_game, describe_game
from jaxmarl_social.storage.parts import join_parts
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.memory import TooManyRunsError, runs_on_host
from jaxmarl_social.training.runner import Job
from jaxmarl_social.workflows.experiment import Experiment, build_experiment
from jaxmarl_social.workflows.plan import Session, check_folder, claim_folder, is_finished, prepare_job

# Runs a prepared job with `Session.run`, and may observe or interrupt it.
Driver = Callable[[Session], None]


class Stage(NamedTuple):
    experiment: Experiment
    folder: RunFolder


def train_run(experiment: Experiment, folder: RunFolder, resume: bool, drive: Driver) -> bool:
    """Whether the run has finished. If it was interrupted, the same call with `resume` goes on from there."""
    on_writer(lambda: check_folder(experiment.config, folder, resume))
    stages, start_from = _earlier_stages(experiment, folder), experiment.config.init_from
    if stages:
        first = stages[0].experiment
        Job(first.variants, first.config.replace(seeds=1))  # Refuses an unknown metric before anything is written.
        claim_folder(experiment.config, folder, resume)
    for stage in stages:
        if not is_finished(stage.folder) and not _train_in_parts(stage, True, start_from, drive):
            return False
        start_from = str(stage.folder.path)
    return _train_in_parts(Stage(experiment, folder), resume or bool(stages), start_from, drive)


def with_seeds_that_fit(experiment: Experiment, folder: RunFolder) -> Experiment:
    """With no more seeds than the devices and the host hold at once. A run keeps those that it began with."""
    config, settings = experiment.config, len(experiment.variants)
    if folder.config_path.exists():
        return experiment._replace(config=config.replace(seeds=folder.config()["seeds"]))
    state = jax.eval_shape(experiment.algorithm.init, jax.random.key(0))
    seeds = max(min(config.seeds, least(runs_on_host(state)) // settings), 1)
    while True:
        fewer = experiment._replace(config=config.replace(seeds=seeds))
        try:
            prepare_job(fewer, folder)
            break
        except TooManyRunsError as error:
            if error.fitting < settings:
                raise
            seeds = error.fitting // settings
    if seeds < config.seeds:
        warnings.warn(f"{config.seeds} seeds do not fit in memory together, so {seeds} are trained.", stacklevel=2)
    return fewer


def _earlier_stages(experiment: Experiment, folder: RunFolder) -> list[Stage]:
    curriculum = experiment.config.curriculum
    if curriculum is None:
        return []
    with within("curriculum"):
        experiments = [build_experiment(own) for own in curriculum.earlier_stages(experiment.config.to_config())]
        _check_weights_carry_over([*experiments, experiment])
    return [Stage(own, RunFolder(folder.path / "stages" / str(index))) for index, own in enumerate(experiments)]


def _check_weights_carry_over(experiments: Sequence[Experiment]) -> None:
    learners = [experiment.algorithm for experiment in experiments]
    shapes = [jax.eval_shape(learner.init, jax.random.key(0)).weights for learner in learners]
    for (earlier, was), (later, now) in itertools.pairwise(zip(learners, shapes, strict=True)):
        stage = f"the stage of {earlier.env.num_agents} seats"
        check_game(describe_game(earlier.env), later.env, stage, getattr(later, "network", None))
        if was != now:
            raise ConfigError(
                f"the weights of {stage} do not fit {later.env.num_agents}: a critic that sees every seat, or a set "
                "of weights for each seat, depends on their number."
            )


def _train_in_parts(stage: Stage, resume: bool, start_from: str | None, drive: Driver) -> bool:
    """Runs that fit together are one part, which is trained in the folder itself."""
    config, folder = stage.experiment.config, stage.folder
    parts, job = _plan_parts(stage, start_from)
    if len(parts) > 1:
        claim_folder(config.replace(seeds_at_once=parts[0].experiment.config.seeds), folder, resume)
    for index, (experiment, own) in enumerate(parts):
        job = prepare_job(experiment, own, start_from) if index else job
        drive(Session(job, experiment.config, own, resume or len(parts) > 1))
        if job.final is None:
            return False
        job.states = None  # to make room for the next part's
    if len(parts) > 1:
        on_writer(lambda: join_parts([part.folder for part in parts], folder))
    return True


def _plan_parts(stage: Stage, start_from: str | None) -> tuple[list[Stage], Job]:
    """The fewest parts that fit in memory, and the first one's job. A run that has begun keeps its parts."""
    (experiment, folder), config = stage, stage.experiment.config
    begun = bool(folder.checkpoints.updates()) or folder.parts_path.exists()
    at_once = (folder.config().get("seeds_at_once") if begun else config.seeds_at_once) or config.seeds
    while True:
        parts = _parts(stage, at_once)
        try:
            return parts, prepare_job(*parts[0], start_from)
        except TooManyRunsError as error:
            if begun or error.fitting < len(experiment.variants):
                raise
            at_once = even_share(config.seeds, error.fitting // len(experiment.variants))


def _parts(stage: Stage, at_once: int) -> list[Stage]:
    (experiment, folder), config = stage, stage.experiment.config
    if at_once >= config.seeds:
        return [Stage(experiment._replace(config=config.replace(seeds_at_once=None)), folder)]
    configs = (
        config.replace(
            seed=config.seed + first, seeds=min(at_once, config.seeds - first), seeds_at_once=None, curriculum=None
        )
        for first in range(0, config.seeds, at_once)
    )
    return [
        Stage(experiment._replace(config=own), RunFolder(folder.parts_path / str(index)))
        for index, own in enumerate(configs)
    ]

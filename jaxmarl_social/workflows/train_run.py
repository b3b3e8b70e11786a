"""Training an experiment into its folder: in stages if it has a curriculum, and in parts if its runs do not fit."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax

from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.hosts import on_writer
from jaxmarl_social.evaluation.devices import even_share
from jaxmarl_social.training.experiment import Experiment, build_experiment
from jaxmarl_social.training.fit import check_game, describe_game
from jaxmarl_social.training.memory import TooManyRunsError
from jaxmarl_social.training.parts import join_parts
from jaxmarl_social.training.run_folder import RunFolder
from jaxmarl_social.training.runner import Job
from jaxmarl_social.training.session import Session, check_folder, claim_folder, is_finished, prepare_job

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
    experiment, folder = stage
    config = experiment.config
    # A run that was begun in parts goes on in the same ones, and one that was begun whole goes on whole.
    at_once = folder.config().get("seeds_at_once") if folder.config_path.exists() else None
    at_once = at_once or (None if folder.checkpoints.updates() else config.seeds_at_once)
    if not at_once or at_once >= config.seeds:
        try:
            return _train_whole(stage, resume, start_from, drive)
        except TooManyRunsError as error:
            if error.fitting < len(experiment.variants) or folder.checkpoints.updates():
                raise
            at_once = even_share(config.seeds, error.fitting // len(experiment.variants))
    claim_folder(config.replace(seeds_at_once=at_once), folder, resume)
    parts = []
    for index, first in enumerate(range(0, config.seeds, at_once)):
        own = config.replace(
            seed=config.seed + first, seeds=min(at_once, config.seeds - first), seeds_at_once=None, curriculum=None
        )
        parts.append(RunFolder(folder.path / "parts" / str(index)))
        if not _train_whole(Stage(experiment._replace(config=own), parts[-1]), True, start_from, drive):
            return False
    on_writer(lambda: join_parts(parts, folder))
    return True


def _train_whole(stage: Stage, resume: bool, start_from: str | None, drive: Driver) -> bool:
    job = prepare_job(*stage, start_from)
    drive(Session(job, stage.experiment.config, stage.folder, resume))
    return job.final is not None

"""What is trained into which folder, settled and checked before anything is written."""

import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax

from jaxmarl_social.core.errors import ConfigError, require, within
from jaxmarl_social.core.settings import at_key, overridden
from jaxmarl_social.core.xla.hosts import on_writer
from jaxmarl_social.jobs.experiment import Experiment, build_experiment
from jaxmarl_social.learners.parts.anneal import Anneal
from jaxmarl_social.storage.code_copies import classes_by_part
from jaxmarl_social.storage.code_keys import classes_key
from jaxmarl_social.storage.compatibility import check_game, describe_game
from jaxmarl_social.storage.identity import ADJUSTABLE, conflicts
from jaxmarl_social.storage.migrations.former_defaults import (
    changes_to_resume,
    sharing_in_effect,
)
from jaxmarl_social.storage.plugins import Code, code_of
from jaxmarl_social.storage.run_folder import RunFolder, trusted
from jaxmarl_social.storage.run_request import check_same_classes, users_names
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.storage.sources import Sources
from jaxmarl_social.training.memory import TooManyRunsError
from jaxmarl_social.training.programs import Programs


class Plan(NamedTuple):
    """An experiment and its folder. The stages of a curriculum, and the parts of a run, are plans too."""

    experiment: Experiment
    folder: RunFolder
    resume: bool  # whether it may continue a run there
    stages: tuple["Plan", ...] = ()  # trained before it; it starts from the weights of the last
    whole: "Plan | None" = None  # of which it is a part
    code: Code | None = None  # the user's own, of which its folder keeps a copy
    programs: Programs | None = None  # of all its seeds, if they were compiled to find how many fit
    choices: Mapping[str, str] | None = None  # the experiment and the method that were named; None for a stage or part
    note: str = ""  # on its tuned defaults
    in_curriculum: bool = False

    def parts(self, at_once: int | None) -> list["Plan"]:
        """With at most that many seeds each. Seeds that fit together are one part, in the run's own folder."""
        experiment, config = self.experiment.with_config(seeds_at_once=None), self.experiment.config
        if not at_once or at_once >= config.seeds:
            return [self._replace(experiment=experiment)]
        shares = [config.seed_list[first : first + at_once] for first in range(0, config.seeds, at_once)]
        parts = [experiment.with_config(seed=seeds[0], seeds=len(seeds), curriculum=None) for seeds in shares]
        return [
            Plan(part, self.folder.part(index), True, self.stages, self, in_curriculum=self.in_curriculum)
            for index, part in enumerate(parts)
        ]

    def stored_parts(self) -> list["Plan"] | None:
        """Those of a run that has begun, which it keeps."""
        folder = self.folder
        begun = folder.checkpoints.updates() or folder.has_parts or folder.summary().get("updates")
        return self.parts(folder.config().get("seeds_at_once")) if begun else None

    @property
    def has_jobs_to_start(self) -> bool:
        return not all(part.folder.checkpoints.updates() for part in self.stored_parts() or [self])

    def stages_left(self) -> list["Plan"]:
        """A stage is needed only until the jobs that follow it have taken its weights."""
        if not self.stages or not self.has_jobs_to_start or self.stages[-1].folder.finished:
            return []
        return [*self.stages[-1].stages_left(), self.stages[-1]]

    def user_classes(self) -> dict[str, list[str]]:
        """The names of the user's classes that each part of its config runs."""
        variants = [plan.experiment.variants[0] for plan in (*self.stages, self)]
        return classes_by_part(variants, self.experiment.evaluation_env)

    def registered_names(self) -> list[str]:
        """The names under which the user's classes in it are registered."""
        return users_names([self.experiment.variants[0], self.experiment.evaluation_env])

    def code_keys(self) -> dict[str, str]:
        """What its folder's `code_keys` are once it has been trained with this code alone."""
        keys = {part: classes_key(self.code or {}, names) for part, names in self.user_classes().items()}
        return {part: key for part, key in keys.items() if key}

    def origin(self) -> SavedRun | None:
        """Whose weights it starts from."""
        if self.stages:
            return SavedRun(self.stages[-1].folder.path)
        init_from = self.experiment.config.init_from
        return self.experiment.sources.origin(init_from) if init_from else None

    def check_folder(self) -> None:
        """Refuse a folder that holds anything but this very run, in a state from which all of it can go on."""
        folder = self.folder
        folder.check_links()
        if not folder.holds_run:
            for path in filter(Path.exists, folder.sweep_files if self.experiment.config.sweep else ()):
                raise ConfigError(f"{path} would be written over. Move it, or choose another folder.", "out")
            return
        if not folder.has_config:
            raise ConfigError(f"{folder.path} already holds other results. Choose another folder.", "out")
        if not self.resume:
            problem = f"{folder.path} already holds a run. Continue it with resume=auto, or choose another folder."
            raise ConfigError(problem, "out")
        for stored in folder.recorded_configs() or [folder.config()]:
            for key, was, now in self._conflicts(stored):
                raise ConfigError(
                    f"is {was!r} in {folder.path}, so that run cannot go on with {now!r}. Only "
                    f"{', '.join(ADJUSTABLE)} may change; to start a new run from its weights, use init_from.",
                    key,
                )
        if self.choices is not None:
            with within("resume"):
                check_same_classes(folder, [self.experiment.variants[0], self.experiment.evaluation_env])
        parts = self.stored_parts() or [self]
        self._check_nothing_is_lost(parts)
        for part in parts if len(parts) > 1 else ():
            part.check_folder()
        if self.stages and not self.whole and self.has_jobs_to_start:
            self.stages[-1].check_folder()

    def _conflicts(self, stored: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
        config = self.experiment.config.to_config()
        sharing = sharing_in_effect(stored, self.folder.manifest())
        stored = overridden(stored, {key: value for key, value in sharing.items() if at_key(config, key) == value})
        # Where an opponent without a fingerprint has moved, the user's word is all there is.
        if not all(key.endswith(".run") and not Path(str(was)).exists() for key, was, _ in conflicts(stored, config)):
            # Options may have been added since, which building writes out.
            yield from conflicts(build_experiment(trusted({**stored}), Sources(self.folder)).config.to_config(), config)

    def _check_nothing_is_lost(self, parts: Sequence["Plan"]) -> None:
        folder, summary = self.folder, self.folder.summary()
        reached = max([summary.get("updates", 0), *folder.checkpoints.updates()])
        has_results = reached or (not summary and folder.rows())
        for part in (x.folder for x in parts if has_results and not x.folder.checkpoints.updates()):
            raise ConfigError(
                f"{folder.path} has results but no checkpoint in {part.checkpoints.path}, so it cannot go on. Put "
                "that back, or start from its weights in another folder with init_from.",
                "resume",
            )
        if reached > (last := self.experiment.config.last_update(self.experiment.algorithm.steps_per_update)):
            raise ConfigError(f"{folder.path} is already at update {reached}, past {last}.", "updates")
        folder.rows()  # Refuses a damaged line.


def plan_run(
    experiment: Experiment,
    folder: RunFolder,
    resume: bool = False,
    seeds_must_fit: bool = False,
    plugins: Sequence[str] = (),
    choices: Mapping[str, str] | None = None,
) -> Plan:
    """With `seeds_must_fit`, fewer seeds are trained where the others would need further parts."""
    for extra in ("wandb", "tensorboard"):
        if getattr(experiment.config, extra):
            require(extra)
    if resume and folder.has_config:
        experiment = _with_former_defaults(experiment, folder)
    programs = None
    if seeds_must_fit:
        seeds, programs = _seeds_that_fit(experiment, folder)
        experiment = experiment.with_config(seeds=seeds)
    earlier = _earlier_stages(experiment)
    stages: tuple[Plan, ...] = ()
    for index, stage in enumerate(earlier):
        stages += (Plan(stage, folder.stage(index), True, stages, in_curriculum=True),)
    code = code_of([stage.variants[0] for stage in (*earlier, experiment)], plugins)
    # A stage may have an opponent of its own.
    plan = Plan(
        experiment.with_config(sources=experiment.sources.to_config()),
        folder,
        resume,
        stages,
        code=code,
        programs=programs,
        choices=choices or {},
        in_curriculum=bool(experiment.config.curriculum),
    )
    on_writer(plan.check_folder)
    if earlier and plan.has_jobs_to_start:
        # What only tracing can refuse must not wait for the last stage.
        experiment.with_config(seeds=1).job().programs.trace()
    return plan


def _with_former_defaults(experiment: Experiment, folder: RunFolder) -> Experiment:
    """A run goes on as it began, under a release whose defaults or whose count of steps are others."""
    stored, config, algorithm = folder.config(), experiment.config.to_config(), experiment.algorithm
    changes = changes_to_resume(stored, config, folder.manifest(), algorithm.env)
    reached = folder.summary().get("updates", 0)
    same_budget = config["steps"] and config["steps"] == stored.get("steps")
    if same_budget and reached > experiment.config.last_update(algorithm.steps_per_update):
        changes["steps"] = reached * algorithm.steps_per_update
    return build_experiment(overridden(config, changes), experiment.sources) if changes else experiment


def _earlier_stages(experiment: Experiment) -> list[Experiment]:
    if (curriculum := experiment.config.curriculum) is None:
        return []
    curriculum.warn_of_overruled(experiment.config.sweep)
    with within("curriculum"):
        lengths = [f"algo.{key}.updates" for key in experiment.algorithm.nested(Anneal)]
        settings = curriculum.earlier_stages(experiment.config.to_config(), lengths)
        earlier = [build_experiment(stage, experiment.sources) for stage in settings]
        _check_weights_carry_over([*earlier, experiment])
    return earlier


def _seeds_that_fit(experiment: Experiment, folder: RunFolder) -> tuple[int, Programs | None]:
    """No more than the devices and the host hold at once. A run keeps those that it began with."""
    if folder.has_config:
        return folder.config()["seeds"], None
    wanted, settings = experiment.config.seeds, len(experiment.variants)
    seeds = wanted
    while True:
        try:
            (job := experiment.with_config(seeds=seeds).job()).compile()
            break
        except TooManyRunsError as error:
            if not (seeds := error.fitting // settings):
                raise
    if seeds < wanted:
        warnings.warn(f"{wanted} seeds do not fit in memory together, so {seeds} are trained.", stacklevel=2)
    return seeds, job.programs


def _check_weights_carry_over(experiments: Sequence[Experiment]) -> None:
    learners = [experiment.algorithm for experiment in experiments]
    states = [jax.eval_shape(learner.init, jax.random.key(0)) for learner in learners]
    for (earlier, was), (later, now) in itertools.pairwise(zip(learners, states, strict=True)):
        stage = f"the stage of {earlier.env.num_agents} seats"
        for agent in jax.eval_shape(later.saved_agents, now)["agent"]:
            check_game(describe_game(earlier.env), later.env, stage, agent.policy)
        if was.weights != now.weights:
            raise ConfigError(
                f"the weights of {stage} do not fit {later.env.num_agents}: a critic that sees every seat, or a set "
                "of weights for each seat, depends on their number."
            )

"""What is trained into which folder, settled and checked before anything is written."""

import itertools
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import jax

from jaxmarl_social.algorithms.parts.anneal import Anneal
from jaxmarl_social.core.errors import ConfigError, require, within
from jaxmarl_social.core.hosts import least, on_writer
from jaxmarl_social.core.settings import differences
from jaxmarl_social.storage.compatibility import check_game, describe_game
from jaxmarl_social.storage.run_folder import RunFolder, trusted
from jaxmarl_social.training.memory import TooManyRunsError, runs_on_host
from jaxmarl_social.workflows.configs import ADJUSTABLE
from jaxmarl_social.workflows.experiment import Experiment, build_experiment


class Plan(NamedTuple):
    """An experiment and its folder. The stages of a curriculum, and the parts of a run, are plans too."""

    experiment: Experiment
    folder: RunFolder
    resume: bool  # whether it may continue a run there
    init_from: str | None  # the run whose weights it starts from
    stages: tuple["Plan", ...] = ()  # trained before it

    def parts(self, at_once: int) -> list["Plan"]:
        """With at most that many seeds each. Seeds that fit together are one part, in the run's own folder."""
        experiment, config = self.experiment.with_config(seeds_at_once=None), self.experiment.config
        if at_once >= config.seeds:
            return [self._replace(experiment=experiment)]
        shares = [config.seed_list[first : first + at_once] for first in range(0, config.seeds, at_once)]
        parts = [experiment.with_config(seed=seeds[0], seeds=len(seeds), curriculum=None) for seeds in shares]
        return [Plan(x, RunFolder(self.folder.parts_path / str(i)), True, self.init_from) for i, x in enumerate(parts)]

    def check_folder(self) -> None:
        """Refuse a folder that holds anything but this very run, in a state from which it can go on."""
        folder, path = self.folder, self.folder.path
        if not folder.holds_run:
            return
        if not folder.config_path.exists():
            raise ConfigError(f"{path} already holds other results. Choose another folder.", "out")
        if not self.resume:
            raise ConfigError(f"{path} already holds a run. Continue it with resume=auto, or choose another.", "out")
        if not folder.checkpoints.updates() and folder.summary_path.exists() and folder.summary()["updates"] > 0:
            raise ConfigError(
                f"{path} has results but no checkpoint, so it cannot go on. Put its checkpoints back, "
                "or start anew in another folder.",
                "resume",
            )
        stored = build_experiment(trusted(folder.config())).config.to_config(without=ADJUSTABLE)
        for key, was, now in differences(stored, self.experiment.config.to_config(without=ADJUSTABLE)):
            raise ConfigError(
                f"is {was!r} in {path}, so that run cannot go on with {now!r}. Only {', '.join(ADJUSTABLE)} "
                "may change; to start a new run from its weights, use init_from.",
                key,
            )


def plan_run(experiment: Experiment, folder: RunFolder, resume: bool = False, seeds_must_fit: bool = False) -> Plan:
    """With `seeds_must_fit`, fewer seeds are trained where the others would need further parts."""
    for extra in ("wandb", "tensorboard"):
        if getattr(experiment.config, extra):
            require(extra)
    if seeds_must_fit:
        experiment = experiment.with_config(seeds=_seeds_that_fit(experiment, folder))
    plan = Plan(experiment, folder, resume, experiment.config.init_from)
    on_writer(plan.check_folder)
    if (curriculum := experiment.config.curriculum) is None:
        return plan
    with within("curriculum"):
        lengths = [f"algo.{key}.updates" for key in experiment.algorithm.nested(Anneal)]
        earlier = list(map(build_experiment, curriculum.earlier_stages(experiment.config.to_config(), lengths)))
        _check_weights_carry_over([*earlier, experiment])
    if earlier:
        earlier[0].with_config(seeds=1).job()  # Refuses an unknown metric before the run's config is written.
    for index, stage_experiment in enumerate(earlier):
        stage = Plan(stage_experiment, RunFolder(folder.path / "stages" / str(index)), True, plan.init_from)
        plan = plan._replace(init_from=str(stage.folder.path), stages=(*plan.stages, stage))
    return plan


def _seeds_that_fit(experiment: Experiment, folder: RunFolder) -> int:
    """No more than the devices and the host hold at once. A run keeps those that it began with."""
    if folder.config_path.exists():
        return folder.config()["seeds"]
    wanted, settings = experiment.config.seeds, len(experiment.variants)
    state = jax.eval_shape(experiment.algorithm.init, jax.random.key(0))
    seeds = max(min(wanted, least(runs_on_host(state)) // settings), 1)
    while True:
        try:
            experiment.with_config(seeds=seeds).job().compile()
            break
        except TooManyRunsError as error:
            if not (seeds := error.fitting // settings):
                raise
    if seeds < wanted:
        warnings.warn(f"{wanted} seeds do not fit in memory together, so {seeds} are trained.", stacklevel=2)
    return seeds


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

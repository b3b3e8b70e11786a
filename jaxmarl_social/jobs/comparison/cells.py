"""One method on one game. It has two runs: a sweep over its trials, and the final run of the best trial."""

import dataclasses
import functools
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax

from jaxmarl_social.config.baselines import Choice
from jaxmarl_social.config.compare import ComparisonRequest
from jaxmarl_social.core.metrics import as_rates, prefixed
from jaxmarl_social.core.settings import name_in, overridden
from jaxmarl_social.evaluation.measures import SHAPER, shapers_reward
from jaxmarl_social.jobs.comparison.games import Game, metric_names
from jaxmarl_social.jobs.comparison.search_space import SearchSpace
from jaxmarl_social.jobs.experiment import Experiment, build_experiment
from jaxmarl_social.jobs.plan import Plan, plan_run
from jaxmarl_social.storage.comparison_folder import ComparisonFolder
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.plugins import code_of
from jaxmarl_social.training.sweep import TRIALS

_CURVE_POINTS, _TUNING_CURVE_POINTS = 20, 4
_MOST_STEPS_IN_A_CHUNK = 2**20  # A job can stop only between chunks.


@dataclasses.dataclass(eq=False)
class Cell:
    """Planning may still change `space`, and then sets `kept` and `tuned_on`.

    Nothing changes once the comparison runs.
    """

    request: ComparisonRequest
    folder: ComparisonFolder
    game: Game
    method: str  # its label
    experiment: Experiment  # the method as it was given, on the game's budget
    budget: int  # the steps of a seed, which are the same for all of the game's methods
    tuned_steps: int | None  # those that its tuned defaults ask for, if it has any
    space: SearchSpace
    kept: Choice | None = None  # an earlier comparison's tuning, which takes the place of its own
    tuned_on: tuple[str, ...] = ()  # the metrics that choose among its trials; empty if it has only one

    @property
    def name(self) -> str:
        return f"{self.method} on {self.game.label}"

    @property
    def key(self) -> tuple[str, str]:
        return self.game.label, self.method

    @property
    def steps(self) -> int:
        """The budget, rounded down to whole updates."""
        return steps_of(self.experiment)

    @property
    def given(self) -> str:
        """As in a `Choice`. Defaults are left out, or any option that a release adds would change it."""
        return f"key-{content_key([self.request.explicit_options(*self.key), self.game.env.version])}"

    @property
    def has_fixed_opponent(self) -> bool:
        algo = self.experiment.config.algo
        return bool(algo.get("opponent")) or "opponents" in map(name_in, algo.get("learners") or ())

    @functools.cached_property
    def learner_metrics(self) -> list[str]:
        """The metrics that its runs have beside the game's. Those under `train/` are only in the curves."""
        algorithm = self.experiment.algorithm

        def measure() -> dict[str, Any]:
            state, metrics = algorithm.step(algorithm.init(jax.random.key(0)))
            return {**algorithm.diagnostics(state), **prefixed("train", as_rates(metrics))}

        names = metric_names(measure)
        return [*names, SHAPER] if shapers_reward(self.experiment.config.algo) in names else names

    @functools.cached_property
    def trials(self) -> list[dict[str, float]]:
        """The settings that are tried, by dotted key. The first is the method's own."""
        return self.space.trials(len(self.kept.trials) if self.kept else self.request.config.trials)

    @functools.cached_property
    def tuning_run(self) -> Plan | None:
        """The sweep over the trials, or None if there is nothing to choose from."""
        if self.kept or len(self.trials) == 1:
            return None
        changes = {"sweep": {TRIALS: self.trials}, "seed": 0, "seeds": self.request.config.tuning_seeds}
        return self._plan_run("tuning", changes, _TUNING_CURVE_POINTS)

    @property
    def settled_trial(self) -> int:
        """The trial that is trained if there is no tuning run."""
        return self.trials.index(dict(self.kept.best)) if self.kept else 0

    def final_run(self, trial: int) -> Plan:
        config = self.request.config
        return self._plan_run("run", self.trials[trial] | {"seed": config.seed, "seeds": config.seeds}, _CURVE_POINTS)

    @functools.cached_property
    def first_run(self) -> Plan:
        """The run that it starts with, which is known before anything has been trained."""
        return self.tuning_run or self.final_run(self.settled_trial)

    def _plan_run(self, kind: str, changes: Mapping[str, Any], curve_points: int) -> Plan:
        settings = overridden(self.experiment.config.to_config(), changes)
        if not any(key.startswith(("log_every", "checkpoints")) for key in self.request.shared):
            steps_per_update = self.experiment.algorithm.steps_per_update
            log_every = math.ceil(self.steps // steps_per_update / curve_points)
            settings["log_every"] = max(min(log_every, _MOST_STEPS_IN_A_CHUNK // steps_per_update), 1)
        # The keys that a trial sets are not tuned defaults.
        settings["tuned"] = [key for key in settings.get("tuned") or () if key not in self.trials[0]] or None
        experiment = build_experiment(settings, self.experiment.sources)
        plugins = [plugin for plugin in self.request.plugins if not _defines_classes(plugin)]
        version = experiment.algorithm.env.version
        code_keys = Plan(experiment, self.folder, True, code=code_of(experiment.variants, plugins)).code_keys()
        folder = self.folder.run(*self.key, kind, experiment.config.to_config(), version, code_keys)
        return plan_run(experiment, folder, resume=True, plugins=plugins)


def _defines_classes(plugin: str) -> bool:
    """Such a plug-in counts only for the methods that use its classes. Any other may change anything, so it counts."""
    name = Path(plugin).stem if plugin.endswith(".py") else plugin
    values = vars(sys.modules[name]).values() if name in sys.modules else ()
    return any(isinstance(value, type) and value.__module__ == name for value in values)


def steps_of(experiment: Experiment) -> int:
    """The game steps that one seed is trained for."""
    steps_per_update = experiment.algorithm.steps_per_update
    return experiment.config.last_update(steps_per_update) * steps_per_update

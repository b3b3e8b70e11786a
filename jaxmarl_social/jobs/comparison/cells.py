"""One method on one game: its sweep of trials and its final run."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import jax

from jaxmarl_social.config.evaluate import AuditSettings, ScenarioSettings
from jaxmarl_social.core.errors import ConfigError, one_line
from jaxmarl_social.core.metrics import as_rates, prefixed
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.evaluation.measures import SHAPER, shapers_reward
from jaxmarl_social.jobs.comparison.config import CompareConfig
from jaxmarl_social.jobs.comparison.examinations import Examination
from jaxmarl_social.jobs.comparison.games import metric_names
from jaxmarl_social.jobs.comparison.trials import SearchSpace
from jaxmarl_social.jobs.experiment import Experiment, build_experiment
from jaxmarl_social.jobs.plan import Plan, plan_run
from jaxmarl_social.storage.comparison_folder import ComparisonFolder
from jaxmarl_social.storage.identity import ADJUSTABLE, conflicts, identity
from jaxmarl_social.storage.plugins import Code, code_of, meaning
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.sweep import TRIALS

_CURVE_POINTS, _TUNING_CURVE_POINTS = 20, 4
_NOT_DECISIVE = [key for key in ADJUSTABLE if key not in ("steps", "final_rounds")]
_MOST_STEPS_IN_A_CHUNK = 2**20  # A job can stop only between chunks.


@dataclasses.dataclass(eq=False)
class Cell:
    """Each folder is named after all that its results depend on. So it is resumed when it fits, and else left alone."""

    STEPS: ClassVar = ("tune", "train", "audit")

    game: str
    method: str
    learner: str  # what the method builds on
    config: CompareConfig
    home: ComparisonFolder
    plugins: Sequence[str]
    own_log_every: bool  # whether the user chose it
    experiment: Experiment | None = None  # the method as it was given, unless it cannot play the game
    space: SearchSpace | None = None
    budget: int = 0  # the steps of a seed, which are the same for all of the game's methods
    tuned_steps: int = 0  # those that the train command would give it
    has_tuned_defaults: bool = False
    tuned_on: tuple[str, ...] = ()  # empty if it has only one trial
    has_changed: bool = False  # whether the folder holds results of another version of it
    best: dict[str, Any] | None = None  # the record of the trial that won
    scores: dict[str, list[list[float]]] | None = None  # by which it won: one metric, by trial and seed
    run: RunFolder | None = None  # once it has results
    problem: str | None = None

    def step(self, name: str) -> tuple[str, str, str]:
        return self.game, self.method, name

    @contextlib.contextmanager
    def marking_failure(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A user's code may raise anything.
            self.problem = prefix + one_line(error)

    @property
    def base(self) -> Experiment:
        assert self.experiment is not None
        return self.experiment

    @functools.cached_property
    def updates(self) -> int:
        return self.base.config.last_update(self.base.algorithm.steps_per_update)

    @functools.cached_property
    def steps(self) -> int:
        """What a seed really gets."""
        return self.updates * self.base.algorithm.steps_per_update

    @functools.cached_property
    def learner_metrics(self) -> list[str]:
        """Those that its runs have beside the game's. Only the curves have those under `train/`."""
        algorithm = self.base.algorithm

        def measure() -> Any:
            state, metrics = algorithm.step(algorithm.init(jax.random.key(0)))
            return {**algorithm.diagnostics(state), **prefixed("train", as_rates(metrics))}

        names = metric_names(measure)
        return [*names, SHAPER] if shapers_reward(self.base.config.algo) in names else names

    def examination(self, settings: AuditSettings | ScenarioSettings, tuned_on: Sequence[str] = ()) -> Examination:
        return Examination(settings, self.base.evaluation_env, self.plugins, tuned_on)

    @functools.cached_property
    def trials(self) -> list[dict[str, float]]:
        assert self.space is not None
        return self.space.trials(self.config.trials)

    @functools.cached_property
    def tuning(self) -> Plan | None:
        """None if there is nothing to choose from."""
        if len(self.trials) == 1:
            return None
        changes = {"sweep": {TRIALS: self.trials}, "seed": 0, "seeds": self.config.tuning_seeds}
        return self._plan("tuning", changes, _TUNING_CURVE_POINTS)

    def final(self, trial: int) -> Plan:
        changes = self.trials[trial] | {"seed": self.config.seed, "seeds": self.config.seeds}
        return self._plan("run", changes, _CURVE_POINTS)

    def _plan(self, kind: str, changes: Mapping[str, Any], curve_points: int) -> Plan:
        base = self.base
        settings = overridden(base.config.to_config(), changes)
        if not self.own_log_every:
            most = _MOST_STEPS_IN_A_CHUNK // base.algorithm.steps_per_update
            settings["log_every"] = max(min(-(-self.updates // curve_points), most), 1)
        # The keys that a trial sets are no longer defaults.
        settings["tuned"] = [key for key in settings.get("tuned") or () if key not in self.trials[0]] or None
        experiment = build_experiment(settings, base.sources)
        config = experiment.config.to_config()
        decisive = {key: x for key, x in config.items() if key not in _NOT_DECISIVE}
        made_with = identity(decisive), base.algorithm.env.version, meaning(self._code)
        folder = self.home.run(self.game, self.method, kind, made_with)
        if not folder.has_config:  # Another release, which wrote out other options, gave the same run another name.
            others = map(RunFolder, sorted(folder.path.parent.glob(f"{kind}-*")))
            folder = next((other for other in others if self._holds(other, config)), folder)
        return plan_run(experiment, folder, resume=True)._replace(code=self._code)

    def _holds(self, folder: RunFolder, config: Mapping[str, Any]) -> bool:
        try:
            return (
                not any(conflicts(folder.config(), config, _NOT_DECISIVE))
                and folder.summary().get("game_version") == self.base.algorithm.env.version
                and _was_trained_with(folder, self._code)
            )
        except ConfigError:
            return False

    @functools.cached_property
    def _code(self) -> Code:
        return code_of(self.base.variants, self.plugins, only_used=True)


def _was_trained_with(folder: RunFolder, code: Code) -> bool:
    """Whether the only code that the folder has kept is this, but for comments and layout."""
    versions = list((folder.path / "plugins").glob("[0-9]*"))
    if len(versions) != bool(code):
        return False
    kept = {name: (versions[0] / name).read_bytes() for name in code if (versions[0] / name).is_file()}
    return meaning(kept) == meaning(code)

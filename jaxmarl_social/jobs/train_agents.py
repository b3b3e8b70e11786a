"""Training objects from Python, with no config and no files."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import jax

from jaxmarl_social.agents.base import Agent, seated
from jaxmarl_social.config.run import Evaluation
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.display import brief
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked_argument
from jaxmarl_social.envs import as_judged
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.evaluators import Evaluator, default_evaluators
from jaxmarl_social.jobs.experiment import build_evaluators
from jaxmarl_social.jobs.trained_runs import TrainedRuns
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.training import sweep
from jaxmarl_social.training.programs import Variant
from jaxmarl_social.training.runner import Job, Observer, Row
from jaxmarl_social.training.schedule import Schedule


class TrainingResult(TrainedRuns):
    """The trained runs. It also unpacks as `algorithm, seeds, settings, states, rows, final, diverged`.

    Attributes:
        algorithm: The learner of the first setting.
        states: The whole state of every run, with a leading axis of runs.
    """

    def __init__(self, job: Job, rows: list[Row]) -> None:
        assert job.final is not None
        self.algorithm, self.rows, self.final = job.algorithm, rows, job.final
        self.settings, self.seeds = zip(*job.runs, strict=True)
        self.states = take(jax.device_put(job.states, jax.local_devices()[0]), slice(len(job.runs)))
        self.diverged = {job.labels.index(label): update for label, update in job.progress.diverged.items()}
        # The job itself is not held on to, as it has a second copy of the states.
        self._variants, self._schedule, self._progress = job.variants, job.schedule, job.progress
        self._greedy, self._swept = job.programs.greedy, job.swept

    @property
    def env(self) -> Env:
        """The game on which the first setting is judged."""
        return as_judged(self.algorithm.env)

    def agent(self, seed: int, seats: Sequence[int] | None = None, setting: int = 0) -> Agent:
        """What `seed` learned, playing `seats` (by default all of them)."""
        state = self.state(seed, setting)
        agents = self._variants[setting].algorithm.saved_agents(state)["agent"]
        return seated(agents, range(self.algorithm.env.num_agents) if seats is None else seats)

    def state(self, seed: int, setting: int = 0) -> Any:
        """The whole state of one run, as `algorithm.step` takes it."""
        return take(self.states, self._position(seed, setting))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.algorithm, self.seeds, self.settings, self.states, self.rows, self.final, self.diverged))

    def __fspath__(self) -> str:
        return str(self._folder)

    @cached_property
    def _folder(self) -> Path:
        from jaxmarl_social.jobs.scratch_runs import save_as_run  # Training alone needs none of the storage.

        job = Job(self._variants, self._schedule, self._greedy, self._swept)
        job.progress, job.final, job.states = self._progress, self.final, self.states
        return save_as_run(job, self.rows)

    def _subject(self) -> str:
        return f"{type(self.algorithm).__name__} on {type(self.algorithm.env.game).__name__}"

    def _sweep(self) -> Mapping[str, Sequence[Any]] | None:
        if len(self._variants) == 1:
            return None
        first, varied = sweep.split([variant.algorithm for variant in self._variants])
        keys = [jax.tree_util.keystr(path, simple=True, separator=".") for path, _ in jax.tree.leaves_with_path(first)]

        def describe(setting: int) -> str:
            values = {keys[leaf]: by_setting[setting] for leaf, by_setting in varied.items()}
            return ",".join(f"{key}={brief(value) if value.ndim else value!s}" for key, value in values.items())

        return {"values": [describe(setting) for setting in range(len(self._variants))]}

    def _seats_differ(self) -> bool:
        env, agents = self.algorithm.env, jax.eval_shape(lambda x: self.algorithm.saved_agents(take(x, 0)), self.states)
        return not env.symmetric or len(agents["agent"][0].seats) < env.num_agents


class _Curves(Observer):
    def __init__(self) -> None:
        self.rows: list[Row] = []

    def logged(self, job: Job, rows: list[Row]) -> None:
        self.rows += rows


def _evaluators(entries: Any, env: Env) -> tuple[Evaluator, ...]:
    if entries is None:
        return default_evaluators(env)
    if isinstance(entries, str | Mapping) or not isinstance(entries, Iterable):
        raise ConfigError('must be a list, such as ["self_play"].')
    return tuple(entry if isinstance(entry, Evaluator) else _named_evaluator(entry, env) for entry in entries)


def _named_evaluator(entry: Any, env: Env) -> Evaluator:
    (evaluator,) = build_evaluators(Evaluation(evaluators=(entry,)), env)
    return evaluator


def train_agents(
    algorithm: Algorithm | Sequence[Algorithm],
    *,
    evaluators: Sequence[Evaluator | str | Mapping[str, Any]] | None = None,
    greedy: bool = False,
    **schedule: Any,
) -> TrainingResult:
    """Trains a learner that you have built as an object. It writes no files, and changes none of JAX's global settings.

    Args:
        algorithm: A learner with its game, whose classes need not be registered. A list of learners that differ only in
            coefficients is a sweep.
        evaluators: What to measure. Each entry is a name such as "self_play", a mapping with a `name` and options, or
            an `Evaluator`. The default is self-play and the others that suit the game.
        greedy: Whether agents take their most likely action when they are evaluated.
        **schedule: The train command's keys `seeds`, `seed`, `updates`, `steps`, `stop`, `log_every`, `final_rounds`,
            `devices_per_run`, `group_size` and `memory_limit`.
    """
    greedy = checked_argument("greedy", greedy, bool)
    if schedule.get("steps") and schedule.get("updates"):
        warnings.warn(f"updates={schedule['updates']} has no effect, as steps overrules it.", stacklevel=2)
    learners: list[Any] = [algorithm] if isinstance(algorithm, Algorithm | Learner) else list(algorithm)
    if any(isinstance(x, Learner) and not (isinstance(x, Algorithm) and x.env) for x in learners):
        raise ConfigError("a Learner needs a game and seats: pass js.Mixed(env=env, learners=[it]).", "algorithm")
    if not learners or not all(isinstance(learner, Algorithm) for learner in learners):
        raise ConfigError("must be a learner, or a list of at least one.", "algorithm")
    with within("evaluators"):
        variants = [Variant(learner, _evaluators(evaluators, as_judged(learner.env))) for learner in learners]
    job, curves = Job(variants, Schedule.create(**schedule), greedy, not isinstance(algorithm, Algorithm)), _Curves()
    job.run([curves])
    return TrainingResult(job, curves.rows)

"""Training from Python, with no config and no files."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmarl_social.agents.base import Agent, seated
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs import as_judged
from jaxmarl_social.evaluation.evaluators import Evaluator, default_evaluators
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.learner import Learner
from jaxmarl_social.training.programs import Variant
from jaxmarl_social.training.runner import Job, Observer, Row
from jaxmarl_social.training.schedule import Schedule


class Settings(tuple[int, ...]):
    """The setting of each run. It carries the learners so that `Result` keeps the fields that programs unpack."""

    learners: Sequence[Algorithm]  # one for each setting


class Result(NamedTuple):
    """What `train_agents` returns. Arrays have a leading axis of runs: the seeds of each setting in turn."""

    algorithm: Algorithm  # of the first setting
    seeds: tuple[int, ...]  # of each run
    settings: Settings
    states: Any
    rows: list[Row]  # the learning curves, as in a run folder's metrics.jsonl
    final: dict[str, np.ndarray]  # measured on fresh episodes; NaN for a run that diverged
    diverged: dict[int, int]  # by the run's position, the update that found it non-finite

    def agent(self, seed: int, seats: Sequence[int] | None = None, setting: int = 0) -> Agent:
        """What `seed` learned, playing `seats` (by default all of them)."""
        if (setting, seed) not in (runs := list(zip(self.settings, self.seeds, strict=True))):
            raise ConfigError(f"there is no seed {seed} in setting {setting}; the seeds are {sorted({*self.seeds})}.")
        agents = self.settings.learners[setting].saved_agents(take(self.states, runs.index((setting, seed))))["agent"]
        return seated(agents, range(self.algorithm.env.num_agents) if seats is None else seats)


class _Curves(Observer):
    def __init__(self) -> None:
        self.rows: list[Row] = []

    def logged(self, job: Job, rows: list[Row]) -> None:
        self.rows += rows


def train_agents(
    algorithm: Algorithm | Sequence[Algorithm],
    *,
    evaluators: Sequence[Evaluator] | None = None,
    greedy: bool = False,
    **schedule: Any,
) -> Result:
    """`js.train_agents`, which adds a table and a plot to the result."""
    learners: list[Any] = [algorithm] if isinstance(algorithm, Algorithm | Learner) else list(algorithm)
    if any(isinstance(x, Learner) and not (isinstance(x, Algorithm) and x.env) for x in learners):
        raise ConfigError("a Learner needs a game and seats: pass js.Mixed(env=env, learners=[it]).", "algorithm")
    if not learners:
        raise ConfigError("must be a learner, or a list of at least one.", "algorithm")
    variants = [
        Variant(learner, default_evaluators(as_judged(learner.env)) if evaluators is None else tuple(evaluators))
        for learner in learners
    ]
    job, curves = Job(variants, Schedule.create(**schedule), greedy, not isinstance(algorithm, Algorithm)), _Curves()
    job.run([curves])
    assert job.final is not None
    states = take(jax.device_put(job.states, jax.local_devices()[0]), slice(len(job.runs)))
    settings, seeds = Settings(run.setting for run in job.runs), tuple(run.seed for run in job.runs)
    settings.learners = learners
    diverged = {job.labels.index(label): update for label, update in job.progress.diverged.items()}
    return Result(learners[0], seeds, settings, states, curves.rows, job.final, diverged)

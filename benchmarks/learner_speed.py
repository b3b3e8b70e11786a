"""How fast a setting trains, through the runner's own programs."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.timing import compare
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.request import resolve
from jaxmarl_social.core.arrays import size_in_bytes
from jaxmarl_social.training.programs import Programs, Run

try:
    from jaxmarl_social.jobs.experiment import Experiment, build_experiment
except ModuleNotFoundError:  # `release_speed` also runs this file with the package of an older checkout.
    from jaxmarl_social.training.experiment import Experiment, build_experiment


class Speed(NamedTuple):
    steps_per_second: float  # of all seeds together
    compile_seconds: float
    megabytes: float


def experiment_of(arguments: Sequence[str]) -> Experiment:
    """What the train command's `arguments` describe."""
    return build_experiment(resolve({"tuned": False} | parse(arguments).values).settings)


class Training:
    """Compiled runs of the train command's `arguments`, which go on from call to call. Nothing is evaluated."""

    def __init__(self, arguments: Sequence[str], seeds: int = 1) -> None:
        experiment = experiment_of([*arguments, "evaluation.evaluators=[]"])
        self.learner = experiment.algorithm
        # An older checkout does not have the option.
        split = {"devices_per_run": count} if (count := getattr(experiment.config, "devices_per_run", None)) else {}
        self.programs = Programs(experiment.variants, [Run(0, seed) for seed in range(1000, 1000 + seeds)], **split)
        self.programs.compile()
        self.states = self.programs.init()

    @property
    def megabytes(self) -> float:
        """The states and the working memory."""
        return (size_in_bytes(self.programs.host_shapes) + self.programs.working_bytes) / 1e6

    def advance(self, updates: int) -> None:
        """Returns once the metrics are on the host."""
        self.states = self.programs.advance(self.states, updates)[0]


def training_speed(arguments: Sequence[str], seeds: int = 1, seconds: float = 0.5) -> Speed:
    """The median of three chunks of about `seconds`, or one chunk if a single update takes far longer."""
    training = Training(arguments, seeds)
    updates, took = 0, 0.0
    while took < seconds / 2:
        updates, start = max(3 * updates, 1), time.perf_counter()
        training.advance(updates)
        took = time.perf_counter() - start
    timing = compare({"": lambda: training.advance(updates)}, repeats=3 if took < 5 else 1)[""]
    steps = seeds * updates * training.learner.steps_per_update
    return Speed(steps / timing.seconds, training.programs.compile_seconds, training.megabytes)

"""Which seeds a job trains, and for how long."""

import warnings

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class Stop(OptionSet):
    """A rule that ends training at the first logged update where a metric is within bounds for every finite seed.

    Attributes:
        metric: The name of the metric, such as `self_play/reward`.
        at_least: The lowest value that meets the rule.
        at_most: The highest value that meets the rule.
    """

    metric: str = static()
    at_least: float | None = static(None)
    at_most: float | None = static(None)

    def validate(self) -> None:
        if self.at_least is None and self.at_most is None:
            raise ConfigError("needs at_least or at_most.")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            # Not an error, because stored runs with such a rule must open.
            bounds = f"at least {self.at_least} and at most {self.at_most}"
            warnings.warn(f"{self.metric} cannot be {bounds}, so this rule never ends training.", stacklevel=2)

    def reached(self, values: np.ndarray) -> bool:
        low = -np.inf if self.at_least is None else self.at_least
        high = np.inf if self.at_most is None else self.at_most
        return bool(((low <= values) & (values <= high)).all())


class Schedule(OptionSet):
    """The seeds and the length of a training job, and how it uses the devices.

    Attributes:
        seeds: The number of independent runs. Their seeds are `seed`, `seed + 1` and so on.
        seed: The first seed. A run's random numbers depend only on its seed.
        updates: The length of each run. One update plays a rollout and learns from it.
        steps: A budget of game steps for each run, which replaces `updates`. It is rounded down to whole updates.
            Typing `updates` on resuming clears a stored budget.
        log_every: The number of updates between evaluations. A run can only be saved or stopped at these points.
        final_rounds: The number of evaluations, each on fresh episodes, that are pooled into the final figures.
        stop: A rule that ends training early, once every finite seed meets it.
        group_size: The number of runs that one device vmaps together. The default is 1 on a CPU, and elsewhere as many
            as fit in memory.
        devices_per_run: The largest number of devices that may share one run's games. By default a run with large
            updates takes the spare devices. With 1, no run is split.
        memory_limit: The memory that the job may use, in GB for all devices together. By default it is what the devices
            have.
    """

    seeds: int = static(8, at_least=1, at_most=100_000)
    seed: int = static(0, at_least=0, below=2**31)
    updates: int = static(500, at_least=1, below=2**31)
    steps: int | None = static(None, at_least=1)
    log_every: int = static(25, at_least=1, below=2**31)
    final_rounds: int = static(16, at_least=1, at_most=100_000)
    stop: Stop | None = static(None)
    group_size: int | None = static(None, at_least=1)
    devices_per_run: int | None = static(None, at_least=1)
    memory_limit: float | None = static(None, above=0)

    @property
    def seed_list(self) -> tuple[int, ...]:
        return tuple(range(self.seed, self.seed + self.seeds))

    def last_update(self, steps_per_update: int) -> int:
        if self.steps is None:
            return self.updates
        if self.steps < steps_per_update:
            raise ConfigError(f"{self.steps} is less than one update, which takes {steps_per_update}.", "steps")
        if self.steps // steps_per_update >= 2**31:
            raise ConfigError(f"{self.steps:,} would take more updates than the limit, {2**31 - 1:,}.", "steps")
        return self.steps // steps_per_update

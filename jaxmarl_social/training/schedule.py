"""Which seeds a job trains, and for how long."""

import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class Stop(OptionSet):
    """End early, at the first logged update where `metric` is within the bounds for every finite seed."""

    metric: str = static()
    at_least: float | None = static(None)
    at_most: float | None = static(None)

    def validate(self) -> None:
        if self.at_least is None and self.at_most is None:
            raise ConfigError("needs at_least or at_most.")

    def reached(self, values: np.ndarray) -> bool:
        low = -np.inf if self.at_least is None else self.at_least
        high = np.inf if self.at_most is None else self.at_most
        return bool(((low <= values) & (values <= high)).all())


class Schedule(OptionSet):
    """
    Attributes:
        seeds: how many runs, with the seeds `seed`, `seed + 1`, ...
        steps: a budget of game steps for each run, which replaces `updates`. It is rounded down to whole updates.
        log_every: updates between evaluations, which is also the length of a compiled chunk.
        final_rounds: the final figures pool this many evaluations, on fresh episodes.
        group_size: runs that a device vmaps together; by default 1 on a CPU and all that fit elsewhere.
        devices_per_run: the most that share a run's games; by default the spare ones, if its updates are large.
        memory_limit: in GB; by default what the devices have.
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

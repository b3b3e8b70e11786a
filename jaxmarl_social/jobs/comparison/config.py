"""The options of a comparison. It loads no JAX."""

from typing import Any

from jaxmarl_social.config.evaluate import AuditSettings, ScenarioSettings
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static
from jaxmarl_social.evaluation.measures import SCENARIOS
from jaxmarl_social.evaluation.rules import Rules

# The keys of a run that may be given for every cell. The comparison decides the others.
SHARED_KEYS = (
    *("env", "algo", "evaluation", "tuned", "log_every", "final_rounds", "checkpoints", "wandb", "tensorboard"),
    *("group_size", "devices_per_run", "seeds_at_once", "memory_limit"),
)
_MOST_RUNS = 100_000


class CompareConfig(OptionSet):
    """
    Attributes:
        steps: of the game, for each seed of each trial and of the final run. By default the longest tuned length
            among the game's methods.
        trials: the settings that are tried, of which the first is the method's own.
        tuning_seeds: for each trial, from 0.
        seeds: of the final run, from `seed`.
        metric: by which methods are tuned and ranked; by default each game's own.
        tune_on: if they are to be tuned on another, or on the mean of several.
        space: changes to the search space by dotted key, under a method's label if they are for it alone.
    """

    games: Any = static()
    methods: Any = static()
    steps: int | None = static(None, at_least=1, at_most=10**15)
    trials: int = static(8, at_least=1, at_most=1000)
    tuning_seeds: int = static(4, at_least=1, at_most=1000)
    seeds: int = static(16, at_least=1, at_most=100_000)
    seed: int = static(1000, at_least=0, below=2**31)
    metric: str | None = static(None)
    tune_on: tuple[str, ...] | str | None = static(None)
    space: dict[str, Any] = static({})
    audit: AuditSettings | None = static(AuditSettings())
    tournament: Rules | None = static(Rules())
    scenarios: ScenarioSettings | None = static(None)
    gifs: bool = static(True)
    title: Any = static("Comparison")
    out: str = static("runs/comparison")

    def derive(self) -> dict[str, Any]:
        return {"scenarios": self.scenarios or ScenarioSettings()} if self.metric == SCENARIOS else {}

    def validate(self) -> None:
        if self.trials * self.tuning_seeds > _MOST_RUNS:
            raise ConfigError(f"times tuning_seeds may be at most {_MOST_RUNS:,} runs of a method.", "trials")
        if self.trials > 1 and self.seed < self.tuning_seeds:
            raise ConfigError(f"must be at least {self.tuning_seeds}, as tuning sees the seeds below that.", "seed")
        if SCENARIOS in self.tuning_metrics:
            raise ConfigError("cannot be the scenarios' score, as they would then not be held out.", "tune_on")
        if self.tune_on == ():
            raise ConfigError("must name at least one metric.", "tune_on")

    @property
    def tuning_metrics(self) -> tuple[str, ...]:
        """Empty for each game's default."""
        named = self.tune_on or (self.metric != SCENARIOS and self.metric) or ()
        return (named,) if isinstance(named, str) else named

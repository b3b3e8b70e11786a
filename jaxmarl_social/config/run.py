"""The options of a training run."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static
from jaxmarl_social.core.settings import dotted, overlap, overridden
from jaxmarl_social.storage.checkpoints import Retention
from jaxmarl_social.training.schedule import Schedule, Stop


class Evaluation(OptionSet):
    """How a run is judged, in its curves, its final figures and tournaments.

    Attributes:
        greedy: learned agents take their likeliest action in place of sampling.
        env: options of the game that differ from training.
        evaluators: names, or mappings with `name`. By default self-play, and the probes that suit the game.
    """

    episodes: int = static(128, at_least=1, at_most=10**7)
    greedy: bool = static(False)
    env: dict[str, Any] = static({})
    evaluators: tuple[Any, ...] | None = static(None)


class WandbOptions(OptionSet):
    """Passed to `wandb.init`."""

    project: str = static("jaxmarl_social")
    entity: str | None = static(None)
    mode: Literal["online", "offline"] | None = static(None)


class Curriculum(OptionSet):
    """The last stage is the run itself, with the run's own length and stop rule.

    Attributes:
        num_agents: of each stage.
        advance: an earlier stage ends once every seed meets this.
        updates: or after this many; by default as many as the run's.
        changes: `updates`, or options under `algo` or `env`, that differ in the first stage, the second and so on.
    """

    num_agents: tuple[int, ...] = static((3, 5, 7, 10), at_least=1)
    advance: Stop = static(Stop(metric="self_play/success", at_least=0.9))
    updates: int | None = static(None, at_least=1, below=2**31)
    changes: tuple[dict[str, Any], ...] = static(())

    def validate(self) -> None:
        if not self.num_agents:
            raise ConfigError("must list at least one stage.", "num_agents")
        for key in (key for changes in self.changes for key in dotted(changes)):
            if key == "env.num_agents" or (key != "updates" and not key.startswith(("algo.", "env."))):
                raise ConfigError(f"may set updates and options of the learner or the game, but not {key}.", "changes")

    def warn_of_overruled(self, sweep: Mapping[str, Any] | None) -> None:
        earlier = len(self.num_agents) - 1
        if any(self.changes[earlier:]):
            stages = f"{earlier} before the last, which takes the run's own options"
            warnings.warn(f"curriculum.changes has entries that no stage takes: there are {stages}.", stacklevel=2)
        for stage, changes in enumerate(self.changes[:earlier]):
            for key in (key for key in sweep or () if any(overlap(key, changed) for changed in dotted(changes))):
                warnings.warn(f"sweep.{key} overrules curriculum.changes in stage {stage}.", stacklevel=2)

    def earlier_stages(self, settings: Mapping[str, Any], lengths: Sequence[str]) -> Iterator[dict[str, Any]]:
        """The settings of each stage but the last, from the run's. The keys in `lengths` follow a stage's updates."""
        common = {"curriculum": None, "steps": None, "updates": self.updates, "stop": self.advance.to_config()}
        for index, seats in enumerate(self.num_agents[:-1]):
            new = common | {"env.num_agents": seats} | dotted(self.changes[index] if index < len(self.changes) else {})
            yield overridden(settings, dict.fromkeys(lengths, new["updates"]) | new)


class RunConfig(Schedule):
    """Everything in a run folder's config.yaml.

    Attributes:
        sweep: for each dotted key, its values. `env` and `algo` hold the first setting.
        seeds_at_once: train the seeds in parts of this many. By default all, or as many as fit in memory.
        sources: the saved runs that it depends on, with their fingerprints. It is worked out, never given.
        tuned: the keys whose values are tuned defaults, so that the command which began the run finds them again.
    """

    env: dict[str, Any] = static()
    algo: dict[str, Any] = static()
    evaluation: Evaluation = static(Evaluation())
    sweep: dict[str, Any] | None = static(None)
    curriculum: Curriculum | None = static(None)
    seeds_at_once: int | None = static(None, at_least=1)
    init_from: str | None = static(None)
    checkpoints: Retention = static(Retention())
    wandb: WandbOptions | None = static(None)
    tensorboard: bool = static(False)
    sources: dict[str, Any] | None = static(None)
    tuned: tuple[str, ...] | None = static(None)

    def validate(self) -> None:
        every = self.checkpoints.keep_every
        if every and every % self.log_every:
            raise ConfigError(f"{every} is not a multiple of log_every, {self.log_every}.", "checkpoints.keep_every")

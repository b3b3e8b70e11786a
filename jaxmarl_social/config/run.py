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
    """How a run is evaluated for its learning curves, its final figures and tournaments.

    Attributes:
        episodes: The number of episodes in each match of an evaluation. The default is 128, and as few as 2 in a game
            with long episodes and large observations, such as one on a grid.
        greedy: Whether agents take their most likely action instead of sampling one.
        env: Options of the game that differ during evaluation, such as `{horizon: 16}`. Tournaments use them too. They
            must not change the spaces or what an observation means.
        evaluators: What to measure, as a list of names or of mappings with a `name`. The default is self-play and the
            other evaluators that suit the game.
    """

    episodes: int | None = static(None, at_least=1, at_most=10**7)
    greedy: bool = static(False)
    env: dict[str, Any] = static({})
    evaluators: tuple[Any, ...] | None = static(None)


class WandbOptions(OptionSet):
    """The arguments of `wandb.init`.

    Attributes:
        project: The Weights & Biases project.
        entity: The user or team that owns the project.
        mode: Whether to send the logs or only to write them to disk. By default W&B's own settings decide.
    """

    project: str = static("jaxmarl_social")
    entity: str | None = static(None)
    mode: Literal["online", "offline"] | None = static(None)


class Advance(OptionSet):
    """The rule that ends a stage of a curriculum, as `stop` ends a run.

    Attributes:
        metric: The name of the metric.
        at_least: The lowest value that meets the rule. If neither bound is given, it is 0.9.
        at_most: The highest value that meets the rule.
    """

    metric: str = static("self_play/success")
    at_least: float | None = static(None)
    at_most: float | None = static(None)

    def as_stop(self) -> Stop:
        if self.at_least is None and self.at_most is None:
            return Stop(metric=self.metric, at_least=0.9)
        return Stop(metric=self.metric, at_least=self.at_least, at_most=self.at_most)


class Curriculum(OptionSet):
    """Training in stages with more and more agents. The last stage is the run itself, with its own length and stop
    rule.

    Attributes:
        num_agents: The number of agents in each stage. It replaces `env.num_agents`.
        advance: The rule that ends each stage but the last, once every seed meets it.
        updates: The most updates that each stage but the last may take. By default it is the run's own length.
        changes: One mapping for the first stage, one for the second and so on. Each may set `updates`, or options under
            `algo` or `env`, for that stage only. A sweep of the same key overrules it, with a warning.
    """

    num_agents: tuple[int, ...] = static((3, 5, 7, 10), at_least=1)
    advance: Advance = static(Advance())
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
        stop = self.advance.as_stop().to_config()
        common = {"curriculum": None, "steps": None, "updates": self.updates, "stop": stop}
        for index, seats in enumerate(self.num_agents[:-1]):
            new = common | {"env.num_agents": seats} | dotted(self.changes[index] if index < len(self.changes) else {})
            yield overridden(settings, dict.fromkeys(lengths, new["updates"]) | new)


class RunConfig(Schedule):
    """Train a learner on a game, with all seeds in one compiled program.

    The defaults below are those of the classes. An experiment, a method or its tuned defaults may change them, and the
    run's `config.yaml` records every value that was used.

    Attributes:
        env: The game. `env=NAME` chooses it, `env.OPTION=...` sets an option, and `env.wrappers` adds wrappers. The
            default is `ipd`. Beside an experiment, `env=NAME` changes the game and keeps its options.
        algo: The learner. `algo=NAME` chooses a method, and `algo.OPTION=...` sets an option. The default is `ppo`.
            Beside an experiment, `algo=NAME` replaces all of the experiment's `algo` settings.
        evaluation: How the agents are evaluated during and after training.
        sweep: A list of values for each of some coefficients, as in `'+sweep.algo.lr=[1e-3,3e-3]'`. Every combination
            is trained in one compiled program. `sweep.trials` lists whole settings instead of a grid.
        curriculum: Train in stages. Each stage starts from the weights of the one before, with fresh optimisers and
            schedules. The earlier stages are run folders under `stages/`.
        seeds_at_once: Train the seeds in parts of this many. By default a part holds as many as fit in memory.
        init_from: A run or a checkpoint whose weights start this run, with fresh optimisers and buffers. The networks
            must be the same. Seed 3 starts from the weights of the source run's seed 3. If the source has no such seed,
            its seeds are reused in order. From a sweep, the setting with this run's values is taken.
        checkpoints: When checkpoints are written, and which are kept.
        wandb: Also log to Weights & Biases. It needs the `wandb` extra.
        tensorboard: Also log to TensorBoard, in `<out>/tensorboard`. It needs the `tensorboard` extra.
        sources: The saved runs that this run depends on, with their fingerprints. The job fills it in, so never set it.
        tuned: `tuned=false` leaves out the method's tuned defaults for the game. In a stored config, it lists the keys
            whose values were tuned defaults.

    Other keys:
        exp: `+exp=NAME` starts from an experiment's file, which chooses a game, a method and their settings.
        preset: `+preset=gpu` adds the settings for a GPU.
        out: The run folder, by default `runs/<name>-<time>`. A folder that holds a run is never overwritten.
        resume: A run folder to continue. `resume=auto` continues the run in `out`, or starts it if there is none.
        seeds_must_fit: If true, train only as many seeds as fit in memory together, instead of training in parts.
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

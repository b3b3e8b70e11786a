"""A run's config, checked, and the objects that it describes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jaxmarl_social.algorithms.base import Algorithm
from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import static
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.envs import as_judged, env_config, make, with_options
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.evaluators import Evaluator, default_evaluators
from jaxmarl_social.training import sweep
from jaxmarl_social.training.curriculum import Curriculum
from jaxmarl_social.training.fit import check_game, describe_game
from jaxmarl_social.training.programs import Variant
from jaxmarl_social.training.saved import player_source
from jaxmarl_social.training.schedule import Schedule


class Evaluation(Component):
    """How a run is judged, in its curves, its final figures and tournaments.

    Attributes:
        greedy: learned agents take their likeliest action in place of sampling.
        env: options of the game that differ from training.
        evaluators: names, or mappings with `name`. By default self-play, and the probes that suit the game.
    """

    episodes: int = static(128, at_least=1)
    greedy: bool = static(False)
    env: dict[str, Any] = static({})
    evaluators: tuple[Any, ...] | None = static(None)


class Retention(Component):
    """When checkpoints are written, and which stay. One is always written when a job ends or is interrupted.

    Attributes:
        every: updates between checkpoints, counted at logged updates. By default a quarter of the run.
        max_seconds: write one sooner if this long has passed.
        keep_last: how many of the newest stay. With 1, a damaged checkpoint has nothing to fall back on.
        keep_every: also write and keep one at each multiple of this many updates.
    """

    every: int | None = static(None, at_least=1)
    max_seconds: float = static(300.0, at_least=0)
    keep_last: int = static(2, at_least=1)
    keep_every: int | None = static(None, at_least=1)


class WandbOptions(Component):
    """Passed to `wandb.init`."""

    project: str = static("jaxmarl_social")
    entity: str | None = static(None)
    mode: Literal["online", "offline"] | None = static(None)


class RunConfig(Schedule):
    """Everything in a run folder's config.yaml.

    Attributes:
        sweep: for each dotted key, its values. `env` and `algo` hold the first setting.
        seeds_at_once: train the seeds in parts of this many. By default all, or as many as fit in memory.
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

    def validate(self) -> None:
        every = self.checkpoints.keep_every
        if every and every % self.log_every:
            raise ConfigError(f"{every} is not a multiple of log_every, {self.log_every}.", "checkpoints.keep_every")


# What may change when a run is resumed: none of it alters what has been or will be learned.
ADJUSTABLE = (
    *("updates", "steps", "stop", "checkpoints", "wandb", "tensorboard", "final_rounds"),
    *("group_size", "seeds_at_once", "memory_limit"),
)


class Experiment(NamedTuple):
    config: RunConfig  # with every default written out, so that a later release reads the same run from it
    algorithm: Algorithm
    evaluation_env: Env
    evaluators: tuple[Evaluator, ...]
    variants: tuple[Variant, ...]  # one for each setting of a sweep; the fields above are the first's


def build_experiment(settings: Mapping[str, Any]) -> Experiment:
    config = RunConfig.from_config(settings)
    if config.sweep is None:
        return _build_setting(config)
    axes = sweep.checked_axes(config.sweep)
    built = [_build_swept(settings, values) for values in sweep.grid(axes)]
    stride = len(built)
    for key, values in axes.items():
        stride //= len(values)
        _check_axis(key, values, built[: stride * len(values) : stride])
    return built[0]._replace(config=built[0].config.replace(sweep=axes), variants=tuple(x.variants[0] for x in built))


def _build_swept(settings: Mapping[str, Any], values: Mapping[str, Any]) -> Experiment:
    try:
        return _build_setting(RunConfig.from_config(overridden(settings, values)))
    except ConfigError as error:
        swept = any(f"{key}.".startswith(f"{error.key}.") for key in values)
        raise ConfigError(error.problem, f"sweep.{error.key}" if swept else error.key) from None


def _check_axis(key: str, values: list[Any], built: list[Experiment]) -> None:
    """`built` has the settings that differ from the first in this key alone."""
    if not all(sweep.share_a_program(built[0].variants, other.variants) for other in built):
        raise ConfigError(f"{sweep.NOT_A_COEFFICIENT} {sweep.multirun(key, values)}", f"sweep.{key}")
    if len({repr((own.config.env, own.config.algo)) for own in built}) < len(built):
        raise ConfigError(f"lists a value twice: {values}.", f"sweep.{key}")


def _build_setting(config: RunConfig) -> Experiment:
    options = {str(name): value for name, value in config.env.items()}
    with within("env"):
        if "name" not in options:
            raise ConfigError("needs the name of a game.")
        if config.curriculum:
            seats = config.curriculum.num_agents
            if options.setdefault("num_agents", seats[-1]) != seats[-1]:
                raise ConfigError(
                    f"is set by the curriculum: change curriculum.num_agents, {list(seats)}.", "num_agents"
                )
        env = make(**options)
    with within("algo"):
        algorithm, opponent = _build_algorithm(config.algo, env)
    algorithm = _annealed(algorithm, config)
    algo = algorithm.to_config(without=["env", "opponent"]) | opponent
    with within("evaluation.env"):
        evaluation_env = with_options(as_judged(env), config.evaluation.env)
        if config.evaluation.env:
            check_game(describe_game(env), evaluation_env, "the agent")
            if evaluation_env.num_agents != env.num_agents:
                raise ConfigError("must keep the number of seats. To play with another, use the evaluate command.")
    with within("evaluation.evaluators"):
        evaluators = build_evaluators(config.evaluation, evaluation_env)
    init_from = config.init_from and str(Path(config.init_from).expanduser().resolve())
    updates = config.last_update(algorithm.steps_per_update)
    curriculum = config.curriculum and config.curriculum.replace(updates=config.curriculum.updates or updates)
    config = config.replace(env=env_config(env), algo=algo, init_from=init_from, curriculum=curriculum)
    return Experiment(config, algorithm, evaluation_env, evaluators, (Variant(algorithm, evaluators),))


def build_evaluators(evaluation: Evaluation, env: Env) -> tuple[Evaluator, ...]:
    if evaluation.evaluators is None:
        return default_evaluators(env, evaluation.episodes)
    named = (entry if isinstance(entry, Mapping) else {"name": entry} for entry in evaluation.evaluators)
    return tuple(Evaluator.from_config({"episodes": evaluation.episodes, **entry}, env=env) for entry in named)


def _annealed(algorithm: Any, config: RunConfig) -> Algorithm:
    """Annealing lasts as long as the run, unless it names its own length."""
    updates, given = config.last_update(algorithm.steps_per_update), config.algo.get("anneal")
    if not getattr(algorithm, "anneal", None) or (isinstance(given, Mapping) and "updates" in given):
        return algorithm
    return algorithm.replace(anneal=algorithm.anneal.replace(updates=updates))


def _build_algorithm(config: dict[str, Any], env: Env) -> tuple[Algorithm, dict[str, Any]]:
    """The algorithm, and what its config says of its opponent: a saved one is pinned to one seed and checkpoint."""
    if (anneal := config.get("anneal")) is True or isinstance(anneal, Mapping):
        config = config | {"anneal": {"updates": 1, **({} if anneal is True else anneal)}}
    if "env" in config:
        raise ConfigError("the game is set at the top level, as `env`.", "env")
    opponent, given = config.get("opponent"), {}
    with within("opponent"):
        source = opponent is not None and player_source(opponent, env)
        if source and not isinstance(source, str):
            run = source.open()
            seed = run.seeds[0] if source.seed is None else source.seed
            given["opponent"] = run.agent(seed, seat=source.seat, env=env)
            opponent = source.replace(run=str(run.path), seed=seed, checkpoint=run.update).to_config()
    algorithm = Algorithm.from_config(config, env=env, **given)
    return algorithm, {"opponent": opponent} if hasattr(algorithm, "opponent") else {}

"""A run's config, checked, and the objects that it describes."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from jaxmarl_social.config.run import Evaluation, RunConfig
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.settings import at_key, dotted, overridden
from jaxmarl_social.envs import as_judged, build_env, env_config, with_options, without_files
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.evaluators import Evaluator, default_episodes, default_evaluators
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.learners.entries import prepared
from jaxmarl_social.storage.compatibility import as_known, check_game, describe_game
from jaxmarl_social.storage.identity import same_grid
from jaxmarl_social.storage.recorder import described_settings
from jaxmarl_social.storage.sources import Sources
from jaxmarl_social.training import sweep
from jaxmarl_social.training.programs import Programs, Variant
from jaxmarl_social.training.runner import Job


class Experiment(NamedTuple):
    config: RunConfig  # with every default written out, so that a later release reads the same run from it
    algorithm: Algorithm
    evaluation_env: Env
    evaluators: tuple[Evaluator, ...]
    variants: tuple[Variant, ...]  # one for each setting of a sweep; the fields above are the first's
    sources: Sources

    def with_config(self, **changes: Any) -> "Experiment":
        """For options on which no object depends, such as the seeds."""
        return self._replace(config=self.config.replace(**changes))

    def job(self, programs: Programs | None = None) -> Job:
        """Not yet compiled, unless `programs` are. One that could not be saved is refused."""
        job = Job(self.variants, self.config, self.config.evaluation.greedy, bool(self.config.sweep), programs)
        described_settings(job)
        return job


def build_experiment(settings: Mapping[str, Any], sources: Sources | None = None) -> Experiment:
    """With the `sources` of a run that has begun, it keeps that run's opponents and the numbers of its settings."""
    config, sources = RunConfig.from_config(settings), sources or Sources()
    if config.sweep is None:
        return _build_setting(config, sources)
    typed, stored = sweep.checked_axes(config.sweep), sources.stored.get("sweep") or {}
    built = [_build_swept(settings, values, sources) for values in sweep.grid(typed)]
    stride, first, game = len(built), built[0].config.to_config(), built[0].algorithm.env
    for key, values in typed.items():
        stride //= len(values)
        _check_axis(key, values, built[: stride * len(values) : stride])
        with within("sweep"):  # A stored config must take the key too, and knows a learner by its kind.
            overridden(first, sweep.grid({key: values})[0])
        if (entry := key.removesuffix(".run")) != key:  # The first folder's seed and checkpoint are not the others'.
            first = overridden(first, {entry: at_key(overridden(settings, sweep.grid(typed)[0]), entry)})
    axes = {}
    for key, values in typed.items():
        points = [without_files(game, point, "env.") for point in sweep.grid({key: values})]
        axes[key] = points if key == sweep.TRIALS else [point[key] for point in points]
    if same_grid(axes, stored) and list(axes.items()) != list(stored.items()):
        return build_experiment({**settings, "sweep": stored}, sources)
    experiment = built[0].with_config(algo=first["algo"], sweep=axes, sources=sources.to_config())
    return experiment._replace(variants=tuple(x.variants[0] for x in built))


def _build_swept(settings: Mapping[str, Any], values: Mapping[str, Any], sources: Sources) -> Experiment:
    try:
        return _build_setting(RunConfig.from_config(overridden(settings, values)), sources)
    except ConfigError as error:
        swept = any(f"{key}.".startswith(f"{error.key}.") for key in values)
        raise ConfigError(error.problem, f"sweep.{error.key}" if swept else error.key) from None


def _check_axis(key: str, values: list[Any], built: list[Experiment]) -> None:
    """`built` has the settings that differ from the first in this key alone."""
    if not all(sweep.share_a_program(built[0].variants, other.variants) for other in built):
        if key == sweep.TRIALS:
            raise ConfigError(f"one of its keys {sweep.NOT_A_COEFFICIENT}", f"sweep.{key}")
        raise ConfigError(f"{sweep.NOT_A_COEFFICIENT} {sweep.multirun(key, values)}", f"sweep.{key}")
    if len({repr((x.config.env, x.config.algo)) for x in built}) < len(built):
        raise ConfigError(f"lists a value twice: {values}.", f"sweep.{key}")


def _build_setting(config: RunConfig, sources: Sources) -> Experiment:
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
        env = build_env(**options)
    with within("algo"):
        algorithm = _build_algorithm(config.algo, env, config.updates, sources)
    # A budget of steps is a number of updates only once the algorithm is known.
    if (updates := config.last_update(algorithm.steps_per_update)) != config.updates:
        algorithm = _build_algorithm(config.algo, env, updates, sources)
    algo = algorithm.to_config(without=["env"])
    with within("evaluation.env"):
        evaluation_env = with_options(as_judged(env), config.evaluation.env)
        if config.evaluation.env:
            trained = describe_game(env)
            check_game(trained, as_known(trained, evaluation_env), "the agent")
            if evaluation_env.num_agents != env.num_agents:
                raise ConfigError("must keep the number of seats. To play with another, use the evaluate command.")
    episodes = config.evaluation.episodes or default_episodes(evaluation_env)
    config = config.replace(evaluation=config.evaluation.replace(episodes=episodes))
    with within("evaluation.evaluators"):
        evaluators = build_evaluators(config.evaluation, evaluation_env)
    init_from = sources.pin_origin(config.init_from) if config.init_from else None
    if config.curriculum and not config.curriculum.updates:
        config = config.replace(curriculum=config.curriculum.replace(updates=updates))
    config = _without_files(config, env, evaluation_env)
    config = config.replace(env=env_config(env), algo=algo, init_from=init_from, sources=sources.to_config())
    return Experiment(config, algorithm, evaluation_env, evaluators, (Variant(algorithm, evaluators),), sources)


def _without_files(config: RunConfig, env: Env, evaluation_env: Env) -> RunConfig:
    """The games of its evaluation and its stages, like `env` itself, must not depend on a file that may change."""
    evaluation = config.evaluation.replace(env=without_files(evaluation_env, config.evaluation.env))
    if curriculum := config.curriculum:
        changes = list(curriculum.changes)
        for stage, (seats, change) in enumerate(zip(curriculum.num_agents, changes, strict=False)):
            with within(f"curriculum.changes.{stage}.env"):
                read = without_files(env, dotted(change) | {"env.num_agents": seats}, "env.")
            if any(read[key] is not value for key, value in dotted(change).items()):
                changes[stage] = {key: read[key] for key in dotted(change)}
        curriculum = curriculum.replace(changes=changes)
    return config.replace(evaluation=evaluation, curriculum=curriculum)


def build_evaluators(evaluation: Evaluation, env: Env) -> tuple[Evaluator, ...]:
    episodes = evaluation.episodes or default_episodes(env)
    if evaluation.evaluators is None:
        return default_evaluators(env, episodes)
    named = (entry if isinstance(entry, Mapping) else {"name": entry} for entry in evaluation.evaluators)
    return tuple(Evaluator.from_config({"episodes": episodes, **entry}, env=env) for entry in named)


def _build_algorithm(config: dict[str, Any], env: Env, updates: int, sources: Sources) -> Algorithm:
    """Annealing lasts `updates`, unless it names its own length. A run folder may stand for an opponent."""
    if "env" in config:
        raise ConfigError("the game is set at the top level, as `env`.", "env")
    return Algorithm.from_config(prepared(config, updates, partial(sources.opponent, env)), env=env)

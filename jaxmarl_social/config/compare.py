"""The request of a comparison: its options, its games and its methods. This module loads no JAX."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.baselines import Choice, read_chosen, with_baselines
from jaxmarl_social.config.entries import blamed_on, game_values, method_keys, read_games, read_methods, split_job_keys
from jaxmarl_social.config.evaluate import AuditSettings, ScenarioSettings
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.config.methods import Method
from jaxmarl_social.config.request import Request, resolve
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import checked_argument, static
from jaxmarl_social.core.settings import flattened, overlap
from jaxmarl_social.evaluation.fixtures import MOST_GROUPS, MOST_MEMBERS
from jaxmarl_social.evaluation.measures import SCENARIOS
from jaxmarl_social.evaluation.rules import Rules

# The keys of a run that may be given for every game and method. The comparison decides the others.
_SHARED_KEYS = (
    *("env", "algo", "evaluation", "tuned", "log_every", "final_rounds", "checkpoints", "wandb", "tensorboard"),
    *("group_size", "devices_per_run", "seeds_at_once", "memory_limit"),
)
_INSTEAD = {
    "updates": "Give steps=, which is the same for all.",
    "sweep": "Give space= and trials=.",
    "resume": "The same command resumes.",
    "exp": "Give games= and methods=.",
}
_TUNING_KEYS = ("tune_on", "tuning_seeds", "space")
_MOST_CELLS, _MOST_RUNS = 1000, 100_000
_STEPS = {"at_least": 1, "at_most": 10**15}


class CompareConfig(OptionSet):
    """Tune, train, audit and rank several methods on several games, with the same budget for each.

    A method that does not suit a game, raises an error or turns non-finite gets a marked cell with the reason, and the
    other methods go on. A method trains inside its own wrappers, but is evaluated on the game's raw rewards. If a
    wrapper shows its agents more than the game does, as `rusp` does, the method stays out of the tournament.

    Attributes:
        games: A list of games' names, or a mapping from labels to games with options, as in
            `{short:{name:ipd,horizon:8}}`.
        methods: A list of methods, or a mapping from labels to methods. A method is a built-in name, the name of your
            registered learner or hook, a YAML file, or a mapping such as `{name:ppo,lr:3e-3}`. An advantage replaces
            that of `aa`, or that of `loqa` if it needs action values. Any other hook is added to `ppo`. A file builds
            on `ppo` unless its `defaults` name another method.
        baselines: A published comparison to add to, such as `dilemmas`, or a YAML file with the keys of this command.
            Typed keys lie above the file's. Typed games and methods join the file's, unless you name some of the
            file's own, which leaves out its others. Paths in the file start at its folder.
        chosen: The `chosen.yaml` of an earlier comparison. Each method that it lists for a game, by their labels, takes
            its setting from there and is not tuned again, unless its options, its search space or the game have
            changed. False tunes them all.
        steps: The game steps for each seed, both in tuning and in the final run. It is a number, or a mapping from the
            games' labels to numbers. By default it is the longest tuned length among the game's methods. A warning
            names each method that gets less than half of its tuned length, or that loses over 5% when steps are rounded
            down to whole updates.
        trials: The number of settings that tuning tries. The first is the method's own, so `trials=1` tunes nothing.
        tuning_seeds: The number of seeds for each trial, counted from 0.
        seeds: The number of seeds of the final run.
        seed: The first seed of the final run.
        metric: The metric by which methods are tuned and ranked. By default it suits each game. `scenarios/score` turns
            the scenarios on and ranks by them, but is never tuned on.
        tune_on: Another metric to tune on, or a list of metrics whose mean counts.
        space: Changes to the search space. `space.lr={low:1e-4,high:1e-2}` or `{factor:10}` sets a range for every
            method. `space.aa.gamma=[0.9,0.96]` lists values for one method, and `space.aa.lr=false` leaves its
            coefficient untuned.
        audit: The audit of each final run.
        tournament: The tournament among each game's methods.
        scenarios: Also play held-out scenarios.
        gifs: Whether the report shows an episode of each method.
        title: The heading of the report.

    Other keys:
        env, algo, evaluation, tuned: As in training, for every game or method. So are the keys for logging, checkpoints
            and devices, except for `distributed`.
        out: The comparison's folder, by default `runs/comparison`. The same command with the same folder resumes.
    """

    games: Any = static()
    methods: Any = static()
    baselines: str | None = static(None)
    chosen: str | bool | None = static(None)
    steps: int | dict[str, int] | None = static(None, **_STEPS)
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

    def derive(self) -> dict[str, Any]:
        return {"scenarios": self.scenarios or ScenarioSettings()} if self.metric == SCENARIOS else {}

    def validate(self) -> None:
        if self.trials * self.tuning_seeds > _MOST_RUNS:
            raise ConfigError(f"times tuning_seeds may be at most {_MOST_RUNS:,} runs of a method.", "trials")
        if self.trials > 1 and self.seed < self.tuning_seeds:
            raise ConfigError(f"must be at least {self.tuning_seeds}, as tuning sees the seeds below that.", "seed")
        if SCENARIOS in self.tuning_metrics:
            raise ConfigError("cannot be the scenarios' score, as they would then not be held out.", "tune_on")
        if self.chosen in (True, ""):
            raise ConfigError("must be the path of a chosen.yaml, or false.", "chosen")
        if self.tune_on == ():
            raise ConfigError("must name at least one metric.", "tune_on")

    def steps_on(self, game: str) -> int | None:
        """The budget that was asked for on the game with that label, if any."""
        steps = self.steps.get(game) if isinstance(self.steps, Mapping) else self.steps
        return checked_argument(f"steps.{game}", steps, int | None, **_STEPS)

    @property
    def tuning_metrics(self) -> tuple[str, ...]:
        """The metrics that the user asked to tune on. It is empty if each game takes its default."""
        if self.tune_on:
            return (self.tune_on,) if isinstance(self.tune_on, str) else self.tune_on
        return (self.metric,) if self.metric and self.metric != SCENARIOS else ()


class ComparisonRequest(NamedTuple):
    """The config of the compare job."""

    config: CompareConfig
    games: dict[str, dict[str, Any]]  # by label, the dotted keys that choose each
    methods: dict[str, Method]  # by label
    shared: dict[str, Any]  # the dotted keys that were given for every run
    chosen: dict[tuple[str, str], Choice]  # by the labels of a game and a method
    out: Path | None
    hardware: Hardware
    config_dir: Path | None
    plugins: Sequence[str]

    def run_request(self, game: str, method: str | None = None, values: Mapping[str, Any] = {}) -> Request:
        """The request of a run of the method on the game, or without a method of any learner, with further `values`.

        The shared keys lie above a method's options, and a game's own options above the shared ones.
        """
        game_keys = dict(self.games[game])
        name = game_keys.pop("env")
        shared = {key: x for key, x in self.shared.items() if method or not key.startswith("algo.")}
        of_method = Method(values=method_keys(self.methods[method]) if method else {})
        merged = of_method.then(Method(values=shared)).then(Method(values=game_keys)).values
        # Wrappers nest in the order of their keys, and a game's lie inside a method's.
        order = dict.fromkeys(key for key in (*game_keys, *shared) if key in merged)
        return resolve({"env": name, **order, **merged, **values}, self.config_dir, self.plugins)

    def explicit_options(self, game: str, method: str) -> list[Any]:
        """The learner, the mechanism and the options that the user set for the method and the game."""
        own = self.methods[method]
        shared = {key: x for key, x in self.shared.items() if key.partition(".")[0] in ("env", "algo", "tuned")}
        return [own.learner, own.mechanism, {**own.values, **shared, **self.games[game]}]

    def wrappers_of(self, method: str, game: str) -> list[str]:
        """The wrappers that the method adds to those of the game."""
        of_game, values = Method(values=self.games[game] | self.shared).wrappers, self.methods[method].values
        added = [name for name in self.methods[method].wrappers if name not in of_game]
        return [name for name in added if values.get(f"env.wrappers.{name}") is not False]


def read_comparison(arguments: Arguments) -> ComparisonRequest:
    """Checks all that can be checked without building a game or a learner."""
    known = [*CompareConfig.option_names(), *Hardware.option_names(), *_SHARED_KEYS, "out"]
    values = with_baselines(arguments.values, arguments.config_dir)
    for key in (key.partition(".")[0] for key in values):
        if key in _INSTEAD:
            raise ConfigError(f"is decided by the comparison. {_INSTEAD[key]}", key)
        if key not in known:
            raise ConfigError(unknown("option", key, known), key)
    settings, shared, out, hardware = split_job_keys(values, _SHARED_KEYS)
    config = CompareConfig.from_config(settings)
    games, methods = read_games(config.games), read_methods(config.methods, arguments.config_dir)
    if len(games) * len(methods) > _MOST_CELLS:
        raise ConfigError(f"times the games may be at most {_MOST_CELLS:,}.", "methods")
    if config.tournament and len(methods) > MOST_GROUPS:
        raise ConfigError(f"may be at most {MOST_GROUPS}, unless tournament=false.", "methods")
    if config.tournament and config.seeds * len(methods) > MOST_MEMBERS:
        raise ConfigError(f"of all methods may be at most {MOST_MEMBERS:,}, unless tournament=false.", "seeds")
    for label in config.steps if isinstance(config.steps, Mapping) else ():
        if label not in games:
            raise ConfigError(unknown("game", label, games), "steps")
        config.steps_on(label)
    with within("chosen"):
        chosen = read_chosen(str(config.chosen), arguments.config_dir) if config.chosen else {}
    request = ComparisonRequest(
        config, games, methods, _one_key_each(shared), chosen, out, hardware, arguments.config_dir, arguments.plugins
    )
    for game in games:
        with blamed_on(f"games.{game}", only=["env"]):
            request.run_request(game)
    for method in methods:
        with blamed_on(f"methods.{method}"):
            request.run_request(next(iter(games)), method)
    for warning in dict.fromkeys(_without_effect(request, arguments.values)):
        warnings.warn(warning, stacklevel=2)
    return request


def _one_key_each(shared: Mapping[str, Any]) -> dict[str, Any]:
    """Gives each option and each wrapper a dotted key of its own, so that it joins a game's or a method's."""
    values: dict[str, Any] = {}
    for key, value in shared.items():
        if key in ("env", "algo") and isinstance(value, Mapping) and "name" not in value:
            values |= game_values(value) if key == "env" else flattened(value, "algo.")
        elif key.removesuffix(".name") in ("env", "algo"):
            raise ConfigError(f"is set by {'games' if key.startswith('env') else 'methods'}=.", key)
        elif key == "env.wrappers":
            with within("env"):
                values |= game_values({"wrappers": value})
        else:
            values[key] = value
    return values


def _without_effect(request: ComparisonRequest, typed: Mapping[str, Any]) -> Iterator[str]:
    """Yields a warning for each key that would change nothing."""
    for key in typed:
        if request.config.trials == 1 and key.partition(".")[0] in _TUNING_KEYS:
            yield f"{key} has no effect, as trials=1 tunes nothing."
    for key, value in request.shared.items():
        if key.startswith("env.") and all(game.get(key, value) != value for game in request.games.values()):
            yield f"{key} has no effect, as every entry of games= sets its own."
        for label, method in request.methods.items():
            for overruled in method.values:
                if key.startswith("algo.") and overlap(key, overruled) and len(key) <= len(overruled):
                    yield f"{overruled} of the method {label} has no effect, as {key} is given for all methods."

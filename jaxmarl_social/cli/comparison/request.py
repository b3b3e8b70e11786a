"""From the arguments of the compare command to a train request for each game and method. It loads no JAX."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from jaxmarl_social.cli.comparison.entries import Method, game_values, read_games, read_methods
from jaxmarl_social.cli.comparison.unused import warn_of_unused
from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.config.request import Request, resolve
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.settings import flattened, overridden
from jaxmarl_social.jobs.comparison.config import SHARED_KEYS, CompareConfig
from jaxmarl_social.storage.comparison_folder import ComparisonFolder

_MOST_CELLS, _MOST_MEMBERS = 1000, 4096  # of a comparison, and of a game's tournament
_FORMER_STEPS = 1_000_000
_INSTEAD = {"updates": "Give steps=, which is the same for all.", "sweep": "Give space= and trials=."}
_INSTEAD |= {"resume": "The same command resumes.", "exp": "Give games= and methods=."}


class ComparisonRequest(NamedTuple):
    config: CompareConfig
    folder: ComparisonFolder
    hardware: Hardware
    arguments: Arguments  # whose values are the keys that every cell shares
    games: dict[str, dict[str, Any]]  # by label, as dotted keys
    methods: dict[str, Method]
    keeps_steps: bool  # whether `config.steps` is the folder's, and was not given

    def train_request(self, game: str, method: Method | None, **more: Any) -> Request:
        """The command line lies above a method's file, and a game's own options above those for all games.

        Unless `more` has `steps`, it has the length that the train command would give it.
        """
        shared = Method(values={key: x for key, x in self.arguments.values.items() if method or "algo." not in key})
        own = (method or Method()).then(shared).then(Method(values=_without_name(self.games[game])))
        # A game's wrappers lie inside a method's.
        first = dict.fromkeys(key for key in (*self.games[game], *shared.values) if key in own.values)
        values = {"env": self.games[game]["env"], "algo": own.learner, **first, **own.values, **more}
        # Nothing is ever trained there: a cell's folders are named once its settings are known.
        values |= {"out": str(self.folder.path / "runs" / ".none")}
        return resolve(values, self.arguments.config_dir, self.arguments.plugins)


def read_comparison(arguments: Arguments) -> ComparisonRequest:
    settings, shared = _own_and_shared(arguments.values)
    hardware = Hardware.taken_from(settings)
    if hardware.distributed:
        raise ConfigError("compare runs on one host.", "distributed")
    config = CompareConfig.from_config(settings)
    with within("out"):
        folder = ComparisonFolder(config.out)
    # A comparison that began when a million steps were the default goes on with them.
    summary = folder.summary()
    keeps_steps = summary.get("keeps_steps", summary.get("steps") == _FORMER_STEPS) and config.steps is None
    if keeps_steps:
        config = config.replace(steps=_FORMER_STEPS)
    games, methods = read_games(config.games), read_methods(config.methods, arguments.config_dir)
    if len(games) * len(methods) > _MOST_CELLS:
        raise ConfigError(f"times the games may be at most {_MOST_CELLS:,}.", "methods")
    if config.tournament and config.seeds * len(methods) > _MOST_MEMBERS:
        raise ConfigError(f"of all methods may be at most {_MOST_MEMBERS:,}, unless tournament=false.", "seeds")
    request = ComparisonRequest(
        config, folder, hardware, arguments._replace(values=shared), games, methods, keeps_steps
    )
    for game in games:
        with naming("games", game, "env"):
            request.train_request(game, None)
    for label, method in methods.items():
        with naming("methods", label, "algo"):
            request.train_request(next(iter(games)), method)
    folder.check_is_own()
    warn_of_unused(arguments.values | shared, config, games, methods)
    return request


@contextmanager
def naming(group: str, label: str, part: str) -> Iterator[None]:
    """An error in that `part` of a run's settings is one of this game or method."""
    try:
        yield
    except ConfigError as error:
        if group == "games" and error.key.partition(".")[0] != part:
            raise
        raise ConfigError(str(error), f"{group}.{label}") from None


def _own_and_shared(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    own, shared = dict[str, Any](), dict[str, Any]()
    known = [*CompareConfig.option_names(), *Hardware.option_names(), *SHARED_KEYS]
    for key, value in values.items():
        first = key.partition(".")[0]
        if first not in known:
            problem = f"is decided by the comparison. {_INSTEAD[first]}" if first in _INSTEAD else None
            raise ConfigError(problem or unknown("option", first, known), first)
        if first not in SHARED_KEYS:
            own[key] = value
        elif key in ("env", "algo") and isinstance(value, Mapping) and "name" not in value:
            shared |= game_values(value) if key == "env" else flattened(value, "algo.")
        elif key.removesuffix(".name") in ("env", "algo"):
            raise ConfigError(f"is set by {'games' if first == 'env' else 'methods'}=.", key)
        else:
            with within("env"):
                shared |= game_values({"wrappers": value}) if key == "env.wrappers" else {key: value}
    return overridden({}, own), shared


def _without_name(game: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in game.items() if key != "env"}

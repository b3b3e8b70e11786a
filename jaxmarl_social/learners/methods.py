"""What the name of a built-in method means: its file in configs/algo, and its tuned defaults in configs/tuned.

The commands and the Python classes all ask here, so a name is the same learner everywhere. It loads no JAX.
"""

import functools
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from jaxmarl_social.core.built_in import ALGORITHMS, GAMES, LEARNERS, MECHANISMS, WRAPPERS
from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.registry import BUILT_IN, built_in_name
from jaxmarl_social.core.settings import dotted, flattened, layered, overlaps, overridden
from jaxmarl_social.core.typed_files import read_typed

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
# These say how the rollout is played, which a learner that shares a game does not decide.
ROLLOUT_OPTIONS = ("num_envs", "rollout_steps", "pool")
# A tuned default is left out if the user sets its key, or one of the keys that are listed for it here.
_GIVES_WAY = {
    "updates": ("steps",),
    "steps": ("updates",),
    "log_every": ("updates", "steps", "stop", "checkpoints.every", "checkpoints.keep_every", "curriculum"),
    "algo.pool": ("algo.opponent",),
    "algo.anneal.advantage": ("algo.advantage",),
}
_CLASS_KEYS = ("name", "network", "advantage", "optimizer", "rule", "wrappers")


def method_names() -> list[str]:
    return sorted(path.stem for path in (CONFIGS / "algo").glob("*.yaml"))


def is_method(name: Any) -> bool:
    """Whether `name` means a built-in method. A learner that the user registers takes the name over."""
    return isinstance(name, str) and name.removeprefix(BUILT_IN) in method_names() and not ALGORITHMS.is_users(name)


def mechanism_names() -> list[str]:
    """The built-in mechanisms and the user's. As a method, each is PPO in the game with that mechanism."""
    users = [name for name in WRAPPERS.users_names() if hasattr(WRAPPERS[name], "added_space")]
    return [*(name for name in MECHANISMS if not WRAPPERS.is_users(name)), *users]


def is_mechanism(name: Any) -> bool:
    return name in mechanism_names() or name in [BUILT_IN + mechanism for mechanism in MECHANISMS]


def mechanism_for_one_seat(name: str) -> ConfigError:
    return ConfigError(
        f"{name} is a mechanism, which changes the game for all seats, so it cannot be one seat's learner. "
        f"Add it to the game with env.wrappers.{name}=true, and seat ppo."
    )


def warn_if_replaced(name: Any) -> None:
    if ALGORITHMS.is_users(name) and name in method_names():
        warnings.warn(f"your learner {name} takes the place of the built-in one.", stacklevel=1)


def method_settings(name: str) -> dict[str, Any]:
    """A run's settings for a method or a registered learner: `algo`, and the length that its file may give."""
    if not is_method(name):
        return {"algo": {"name": name}}
    content = read_built_in(CONFIGS / "algo" / f"{name.removeprefix(BUILT_IN)}.yaml")
    settings: dict[str, Any] = {}
    for base in content.pop("defaults", ()):
        if base != "_self_":
            settings = layered(settings, method_settings(BUILT_IN + base))
    return layered(settings, content)


def tuned_family(game: str) -> tuple[str, dict[str, Any]]:
    """The name and the content of the file of configs/tuned that covers `game`. A user's game has none."""
    if not GAMES.is_users(game):
        for path in sorted((CONFIGS / "tuned").glob("*.yaml")):
            if game.removeprefix(BUILT_IN) in _read(path)["games"]:
                return path.stem, read_built_in(path)
    return "", {"games": [], "entries": []}


def tuned_values(game: str, method: str) -> dict[str, Any] | None:
    """The tuned defaults of a pair, by dotted key, or None if it was never tuned. A later entry wins."""
    entries = tuned_family(game)[1]["entries"]
    game, method = game.removeprefix(BUILT_IN), method.removeprefix(BUILT_IN)
    entries = [entry for entry in entries if method in entry["learners"] and game in entry.get("games", [game])]
    if not entries:
        return None
    return {key: value for entry in entries for key, value in dotted(entry).items() if key not in ("learners", "games")}


def giving_way(defaults: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The `defaults` that are left beside the `chosen` values. Both are by dotted key.

    Naming a network or a hook discards the defaults of all its options.
    """
    keys = [key.removesuffix(".name") for key in chosen if key not in ("algo", "algo.name")]
    keys += [key for key, others in _GIVES_WAY.items() if any(overlaps(other, keys) for other in others)]
    return {key: value for key, value in defaults.items() if not overlaps(key, keys)}


def shared_game_defaults(tuned: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Of a method's `tuned` defaults, those that its learner takes into a game whose rollout another plays."""
    rollout = [f"algo.{option}" for option in ROLLOUT_OPTIONS]
    defaults = giving_way(tuned, chosen)
    return {key: value for key, value in defaults.items() if key.startswith("algo.") and not overlaps(key, rollout)}


def learner_options(method: str) -> dict[str, Any]:
    """The untuned config of a method's learner, without the options of the rollout."""
    return {key: value for key, value in method_settings(method)["algo"].items() if key not in ROLLOUT_OPTIONS}


def learner_config(entry: str | Mapping[str, Any], game: str | None) -> dict[str, Any]:
    """The config of a learner that shares `game`, from a name such as "aa" or a mapping with `name` and changes.

    A method has its tuned defaults, and anneals over the length for which it was tuned. A mapping that names a class,
    such as "on_policy" or "lola", is a config already, and is returned as it is.
    """
    options = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    name = options.get("name")
    if name is None or (isinstance(entry, Mapping) and name in LEARNERS):
        return options
    warn_if_replaced(name)
    if not is_method(name):
        check_learner_name(name, method_names())
        return options
    chosen = flattened({key: value for key, value in options.items() if key != "name"}, "algo.")
    tuned = (tuned_values(game, name) if game else None) or {}
    defaults = with_anneal_length(shared_game_defaults(tuned, chosen), tuned, chosen)
    return overridden({"algo": learner_options(name)}, defaults | chosen)["algo"]


def with_anneal_length(
    defaults: Mapping[str, Any], tuned: Mapping[str, Any], chosen: Collection[str]
) -> dict[str, Any]:
    """Where no run says how long a tuned schedule lasts, it lasts as long as the runs on which it was tuned."""
    if overlaps("algo.anneal", defaults) and not overlaps("algo.anneal.updates", chosen):
        return {**defaults, "algo.anneal.updates": tuned.get("updates", _read(CONFIGS / "train.yaml")["updates"])}
    return dict(defaults)


def check_learner_name(name: Any, methods: Collection[str]) -> None:
    if name not in LEARNERS and name not in ALGORITHMS:
        if is_mechanism(name):
            raise mechanism_for_one_seat(name)
        problem = unknown("learner or strategy", name, {*methods, *LEARNERS.names()})
        raise ConfigError(f"{problem} Write a folder with a /, as in ./{name}.")


def game_name(env: Any) -> str | None:
    """The name under which the game inside `env`'s wrappers is registered, if it is."""
    try:
        return GAMES.name_of(type(getattr(env, "game", None)))
    except ConfigError:
        return None


def read_built_in(path: Path) -> dict[str, Any]:
    """A file of configs/. The classes that it names stay the built-in ones, whatever the user has registered."""
    return _with_built_in_names(_read(path), None)


def _with_built_in_names(value: Any, key: Any) -> Any:
    if isinstance(value, Mapping):
        names = map(built_in_name, value) if key == "wrappers" else value
        return {new: _with_built_in_names(entry, old) for new, (old, entry) in zip(names, value.items(), strict=True)}
    if isinstance(value, list):
        return [_with_built_in_names(entry, key) for entry in value]
    return built_in_name(value) if isinstance(value, str) and key in _CLASS_KEYS else value


_read = functools.cache(read_typed)

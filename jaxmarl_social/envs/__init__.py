"""The rules of the games, with their scripted strategies, spaces and wrappers."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from jaxmarl_social.core.built_in import GAMES, WRAPPERS
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import as_python, default_of
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.wrappers import Wrapper
from jaxmarl_social.envs.wrappers.mechanism import without_mechanisms

if TYPE_CHECKING:
    from jaxmarl_social.envs.matrix import MatrixGame


def list_envs() -> list[str]:
    """The names of the games that `make` builds with no further options."""
    return GAMES.listed()


@overload
def make(
    name: Literal["ipd", "stag_hunt", "chicken", "matching_pennies", "matrix"], wrappers: None = None, **options: Any
) -> "MatrixGame": ...
@overload
def make(name: str, wrappers: Mapping[str, Any] | Sequence[str] | None = None, **options: Any) -> Env: ...
def make(name: str, wrappers: Mapping[str, Any] | Sequence[str] | None = None, **options: Any) -> Env:
    """Builds a game.

    Args:
        name: One of the names that `list_envs` returns.
        wrappers: The wrappers to put around the game, innermost first. Give a list of names, or a mapping from each
            name to its options, to True for its defaults, or to False to leave it out.
        **options: The game's options, such as `horizon=32`.
    """
    env = build_env(name, wrappers, **options)
    warn_of_no_effect(env, {**options, "wrappers": wrappers})
    return env


def build_env(name: str, wrappers: Any = None, **options: Any) -> Env:
    """`make` without its warnings, for a config that holds more than what a user has just typed."""
    env = Env.from_config({"name": name, **options})
    with within("wrappers"):
        for wrapper, settings in _by_name(wrappers).items():
            WRAPPERS[wrapper]  # A misspelt name is refused even when it is switched off.
            if settings is not False:
                with within(wrapper):
                    if not isinstance(settings, Mapping | bool | None):
                        raise ConfigError(f"must be true, false or a mapping of options, got {settings!r}.")
                    given = settings if isinstance(settings, Mapping) else {}
                    if "env" in given or given.get("name", wrapper) != wrapper:
                        raise ConfigError("is not an option of a wrapper.", "env" if "env" in given else "name")
                    env = Wrapper.from_config({**given, "name": wrapper}, env=env)
    return env


def warn_of_no_effect(env: Env, typed: Mapping[str, Any]) -> None:
    """Warns of each argument of `make` in `typed` that differs from its default, and yet has no effect in `env`."""
    wrappers = _by_name(typed.get("wrappers"))
    game, reasons = env.game, env.game.ineffective_options
    if game.horizon != without_mechanisms(env).horizon:
        reasons = reasons | {"horizon": "a wrapper decides when episodes end"}
    found = _ineffective(game, reasons, typed, "")
    while isinstance(env, Wrapper):
        name = WRAPPERS.name_of(type(env))
        if name in wrappers and env.why_ineffective:
            found[f"wrappers.{name}"] = env.why_ineffective
        if isinstance(given := wrappers.get(name), Mapping):
            found |= _ineffective(env, env.ineffective_options, given, f"wrappers.{name}.")
        env = env.env
    for setting, reason in found.items():
        warnings.warn(f"{setting} has no effect, as {reason}.", stacklevel=3)


def _ineffective(env: Env, reasons: Mapping[str, str], given: Mapping[str, Any], prefix: str) -> dict[str, str]:
    found = {}
    for name, reason in reasons.items():
        value, default = getattr(env, name), default_of(env.__dataclass_fields__[name])
        if given.get(name) is not None and repr(value) != repr(default):  # A traced value cannot be compared.
            found[f"{prefix}{name}={value}"] = reason
    return found


def env_config(env: Env) -> dict[str, Any]:
    """The arguments with which `make` builds `env` again."""
    if not isinstance(env, Wrapper):
        return {**env.to_config(), "wrappers": {}}
    config, options = env_config(env.env), env.to_config(without=["env"])
    config["wrappers"][options.pop("name")] = options
    return config


def with_options(env: Env, changes: Mapping[str, Any]) -> Env:
    """`env` with some of the arguments of `make` changed. A wrapper keeps the options that are not named."""
    config = env_config(env)
    wrappers = config["wrappers"]
    with within("wrappers"):
        for name, settings in _by_name(changes.get("wrappers")).items():
            merged = {**wrappers.get(name, {}), **settings} if isinstance(settings, Mapping) else settings
            wrappers[name] = wrappers.get(name, True) if settings is True else merged
    if changes.get("name", config["name"]) != config["name"]:
        config = {}
    for key, value in changes.items():
        both_mappings = isinstance(value, Mapping) and isinstance(config.get(key), Mapping)
        config[key] = {**config[key], **value} if both_mappings else value
    changed = build_env(**{**config, "wrappers": wrappers})
    warn_of_no_effect(changed, changes)
    return changed


def without_files(env: Env, changes: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`changes` with each file's name replaced by its content. The keys of `env`'s options begin with `prefix`."""
    files = [name for name in env.game.file_options if isinstance(changes.get(prefix + name), str | os.PathLike)]
    if not files:
        return dict(changes)
    options = {name: changes[prefix + name] for name in env.game.option_names() if prefix + name in changes}
    config = env.game.replace(**options).to_config()
    return {**changes, **{prefix + name: config[name] for name in files}}


def as_judged(env: Env) -> Env:
    """`env` as trained agents are judged on it by default: under RUSP, selfish and without noise."""
    if not isinstance(env, Wrapper):
        return env
    return env.replace(env=as_judged(env.env), **env.judged_with)


def without_reward_wrappers(env: Env) -> Env:
    """`env` without the wrappers that change only what learners are paid, or what their critics see."""
    if not isinstance(env, Wrapper):
        return env
    inner = without_reward_wrappers(env.env)
    return inner if env.only_rewards else env.replace(env=inner)


def _by_name(wrappers: Any) -> Mapping[str, Any]:
    if isinstance(wrappers, Mapping):
        return {name: as_python(settings) for name, settings in wrappers.items()}
    wrappers = as_python(wrappers)
    names = [wrappers] if isinstance(wrappers, str) else wrappers or []
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise ConfigError(f"must be a list of names, or a mapping from names to options, got {wrappers!r}.")
    for name in names:
        if names.count(name) > 1:
            raise ConfigError(f"names {name} twice, and a wrapper can be used only once.")
    return dict.fromkeys(names, True)

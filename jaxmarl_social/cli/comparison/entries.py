"""The games and the methods of a comparison, from what the user wrote to arguments of the train command."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jaxmarl_social.config.methods import Method, read_method, wrapper_values
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError, within

_FILES = (".yaml", ".yml")
_MOST_ENTRIES = 200  # games, and methods


def read_games(games: Any) -> dict[str, dict[str, Any]]:
    """By label, the dotted keys that choose each."""
    found = {}
    with within("games"):
        for label, entry in _labelled(games, "'games=[ipd,stag_hunt]'").items():
            options = {"name": entry} if isinstance(entry, str) else {"name": label, **entry}
            GAMES.check(options["name"])
            found[label] = {"env": options.pop("name"), **game_values(options)}
    return found


def game_values(options: Mapping[str, Any]) -> dict[str, Any]:
    """Each wrapper has a key of its own, so that a method's join the game's."""
    values = {f"env.{key}": value for key, value in options.items() if key != "wrappers"}
    return values | wrapper_values(options.get("wrappers"))


def read_methods(methods: Any, config_dir: Path | None) -> dict[str, Method]:
    found = {}
    with within("methods"):
        for label, entry in _labelled(methods, "'methods=[ppo,aa,mine.yaml]'").items():
            if isinstance(entry, str):
                found[label] = read_method(entry, config_dir)
                continue
            with within(label):
                found[label] = read_method(entry, config_dir, label)
    return found


def _labelled(entries: Any, example: str) -> dict[str, Any]:
    """From one entry, a list, or a mapping from labels. An entry without a label is called by its name or its file."""
    found: dict[str, Any] = {}
    for label, entry in _pairs(entries):
        entry = str(entry) if isinstance(entry, Path) else label if entry is None else entry
        name = entry.get("name") if isinstance(entry, Mapping) else entry
        if not entry or not isinstance(entry, str | Mapping) or not (label or isinstance(name, str)):
            raise ConfigError(f"must be names or mappings of options, as in {example}, got {entry!r}.")
        label = label or (Path(str(name)).stem if str(name).endswith(_FILES) else str(name))
        if label in found:
            raise ConfigError(f"has '{label}' twice. Give each a label, as in {{first:...,second:...}}.")
        found[label] = entry
        if len(found) > _MOST_ENTRIES:
            raise ConfigError(f"may list at most {_MOST_ENTRIES}.")
    if not found:
        raise ConfigError(f"must list at least one, as in {example}.")
    return found


def _pairs(entries: Any) -> Iterator[tuple[str | None, Any]]:
    for entry in entries if isinstance(entries, list | tuple) else [entries]:
        if isinstance(entry, Mapping) and "name" not in entry:
            yield from ((str(label), own) for label, own in entry.items())
        else:
            yield None, entry

"""What to call methods that the user has not named."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxmarl_social.core.settings import at_key, differences
from jaxmarl_social.storage.run_folder import is_job
from jaxmarl_social.training.sweep import setting_name

_GAME_OR_SEED = r"(env(\.(?!wrappers)[\w.]+)?|seeds?)=.*"


def folder_names(pools: Sequence[Sequence[Path]]) -> list[str]:
    """A name for each pool of folders. The jobs of a --multirun are named by what differs, apart from the game."""
    jobs = {index: _choices(paths) for index, paths in enumerate(pools) if all(map(is_job, paths))}
    several_homes = len({pools[index][0].parent for index in jobs}) > 1
    names = [_common_name(paths) for paths in pools]
    for index, words in jobs.items():
        differing = ",".join(word for word in words if not all(word in other for other in jobs.values()))
        home = pools[index][0].parent.name
        named = f"{home}[{differing}]" if several_homes else differing
        names[index] = named if differing else home if several_homes else ",".join(words) or home
    return names


def told_apart(names: Sequence[str], settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """A name that comes twice gets the values of a few keys of its `settings` that tell its bearers apart."""
    found: list[str] = []
    for name, setting in zip(names, settings, strict=True):
        keys = _telling_keys([other for same, other in zip(names, settings, strict=True) if same == name])
        values = setting_name({key: at_key(setting, key) for key in keys})
        found.append(unused(f"{name}[{values}]" if keys else name, found))
    return found


def unused(name: str, taken: Sequence[str]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _telling_keys(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names of components come first, as other options follow from them."""

    def kinds(keys: Sequence[str]) -> int:
        return len({repr([at_key(setting, key) for key in keys]) for setting in settings})

    differing = dict.fromkeys(key for other in settings for key, _, _ in differences(settings[0], other))
    keys: list[str] = []
    for key in sorted(differing, key=lambda key: (not key.endswith(".name"), key.startswith("sources"))):
        if kinds([*keys, key]) > kinds(keys):
            keys.append(key)
    return keys


def _choices(paths: Sequence[Path]) -> list[str]:
    """The `key=value` words that all of these jobs have in their names."""
    first, *others = (re.split(r",(?=[\w.]+=)", path.name) for path in paths)
    return [word for word in first if all(word in other for other in others) and not re.fullmatch(_GAME_OR_SEED, word)]


def _common_name(paths: Sequence[Path]) -> str:
    """`aa_1` and `aa_2` are `aa`, and so are `aa/1` and `aa/2`."""
    if len(names := {path.name for path in paths}) == 1:
        return paths[0].name
    stems = {re.sub(r"[\W_]*(seed)?[\W_]*\d+$", "", name) for name in names}
    return (stems.pop() or paths[0].parent.name) if len(stems) == 1 else paths[0].name

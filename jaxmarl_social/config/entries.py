"""The labelled games and methods of a comparison or a round robin. This module loads no JAX."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.config.methods import SUFFIXES, Method, read_method, wrapper_values
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.settings import check_switches, name_in, overridden

_MOST_ENTRIES = 200  # of games, and of methods


class LearnerObject(Method):
    """A learner that was given as an object. Its values hold all its options, so none of them counts as typed."""

    __slots__ = ()


def split_job_keys(
    values: Mapping[str, Any], shared_groups: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Any], Path | None, Hardware]:
    """Returns the job's own settings, the dotted keys for all its runs, `out` and the devices."""
    check_switches(values)
    shared = {key: value for key, value in values.items() if key.partition(".")[0] in shared_groups}
    settings = overridden({}, {key: value for key, value in values.items() if key not in shared})
    hardware, out = Hardware.taken_from(settings), settings.pop("out", None)
    if hardware.distributed:
        raise ConfigError("this job runs on one host.", "distributed")
    with within("out"):
        if out == "":
            raise ConfigError("is empty. Give a folder, or leave it out.")
        return settings, shared, None if out is None else local_path(checked(out, str, {})), hardware


def read_games(games: Any) -> dict[str, dict[str, Any]]:
    """For each label, the dotted keys that choose the game: `env`, and its options."""
    values = {}
    with within("games"):
        for label, entry in labelled_entries(games, "'games=[ipd,stag_hunt]'").items():
            options = {"name": entry} if isinstance(entry, str) else {"name": label, **entry}
            GAMES.check(options["name"])
            values[label] = {"env": options.pop("name"), **game_values(options)}
    return values


def game_values(options: Mapping[str, Any]) -> dict[str, Any]:
    """A game's options by dotted key."""
    values = {f"env.{key}": value for key, value in options.items() if key != "wrappers"}
    return values | wrapper_values(options.get("wrappers"))


def read_methods(entries: Any, config_dir: Path | None) -> dict[str, Method]:
    """By label. A method's file may be an experiment's, whose game, seeds and length are left out with a warning."""
    methods = {}
    with within("methods"):
        labelled = labelled_entries(entries, "'methods=[ppo,aa,mine.yaml]'")
    for label, entry in labelled.items():
        if isinstance(entry, Method):
            methods[label] = entry
            continue
        with within("methods" if isinstance(entry, str) else f"methods.{label}"):
            method = read_method(entry, config_dir, label)
        if method.run:
            source = Path(entry).name if isinstance(entry, str) else f"the method {label}"
            warnings.warn(f"{source} sets {', '.join(method.run)}, which the comparison decides for all.", stacklevel=2)
        methods[label] = method._replace(run={})
    return methods


def method_keys(method: Method) -> dict[str, Any]:
    """The dotted keys that choose the method in a run's request."""
    if isinstance(method, LearnerObject):
        return {"algo": method}
    named = Method(method.learner, mechanism=method.mechanism) if method.mechanism else method.learner
    return {"algo": named, **method.values}


@contextmanager
def blamed_on(entry: str, only: Sequence[str] = ()) -> Iterator[None]:
    """Puts the key of a game or a method before a `ConfigError` about its run, or `only` about these groups."""
    try:
        yield
    except ConfigError as error:
        if only and error.key.partition(".")[0] not in only:
            raise
        raise ConfigError(str(error), entry) from None


def labelled_entries(entries: Any, example: str = "[first,second]") -> dict[str, Any]:
    """From one entry, a list, or a mapping from labels. An entry without a label is called by its name or its file."""
    found: dict[str, Any] = {}
    for label, entry in labels_and_entries(entries):
        if entry is None or entry == {}:
            entry = label
        name = name_in(entry)
        if not entry or not isinstance(entry, str | Mapping | Method) or not (label or isinstance(name, str)):
            raise ConfigError(f"must be names or mappings of options, as in {example}, got {entry!r}.")
        label = label or (Path(name).stem if name.endswith(SUFFIXES) else name)
        if label in found:
            raise ConfigError(f"has '{label}' twice. Give each a label, as in {{first:...,second:...}}.")
        found[label] = entry
        if len(found) > _MOST_ENTRIES:
            raise ConfigError(f"may list at most {_MOST_ENTRIES}.")
    if not found:
        raise ConfigError(f"must list at least one, as in {example}.")
    return found


def labels_and_entries(entries: Any) -> Iterator[tuple[str | None, Any]]:
    """A mapping that has a `name` is an entry. Any other mapping gives labels to entries."""
    for entry in entries if isinstance(entries, Sequence) and not isinstance(entries, str) else [entries]:
        if isinstance(entry, Mapping) and "name" not in entry:
            yield from ((str(label), labelled) for label, labelled in entry.items())
        else:
            yield None, entry

"""What a run's config does not say: the experiment and the method that were named, and which names were the user's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import options_within
from jaxmarl_social.core.registry import Registry
from jaxmarl_social.storage.files import read_mapping, write_json
from jaxmarl_social.storage.run_folder import RunFolder

_FILE = ".request.json"


class StoredRequest(NamedTuple):
    """A field is None if the folder does not tell."""

    choices: Mapping[str, str] | None  # under `exp` and `algo`
    registered: Sequence[str] | None


def write_request(folder: RunFolder, choices: Mapping[str, str], registered: Sequence[str]) -> None:
    write_json(folder.path / _FILE, {"choices": dict(choices), "registered": list(registered)})


def stored_registered_names(folder: RunFolder) -> Sequence[str] | None:
    """The names that meant the user's classes. None if an earlier release kept the user's code, but not these names."""
    if (names := stored_request(folder).registered) is not None:
        return names
    return None if folder.code_keys() else ()


def stored_request(folder: RunFolder) -> StoredRequest:
    if (folder.path / _FILE).exists():
        record = read_mapping(folder.path / _FILE)
        return StoredRequest(record.get("choices"), record.get("registered"))
    # Earlier releases recorded only the command or the call that began a run.
    summaries = (job.summary() for job in (folder, folder.part(0), folder.stage(0)))
    first_command = next((str(summary["commands"][0]) for summary in summaries if summary.get("commands")), "")
    if "jaxmarl_social.train" not in first_command and "run_experiment" not in first_command:
        return StoredRequest(None, None)
    return StoredRequest(dict(re.findall(r"[ +'](exp|algo)(?:=|': ')([\w-]+)(?=[ ']|$)", first_command)), None)


def users_names(objects: Any) -> list[str]:
    """The names under which the user's classes among `objects` are registered."""
    return sorted({name for registry, name in _names(objects) if registry.is_users(name)})


def check_same_classes(folder: RunFolder, objects: Any) -> None:
    """Refuse `objects`, built from the run's config, if a name in it has passed to the user or back to the library."""
    while folder.path.parent.name in ("parts", "stages") and not (folder.path / _FILE).exists():
        folder = RunFolder(folder.path.parent.parent)
    if (registered := stored_registered_names(folder)) is None:
        return
    today = users_names(objects)
    for name in (name for registry, name in _names(objects) if registry.is_built_in(name)):
        if name in registered and name not in today:
            raise missing_class(folder.path, name)
        if name in today and name not in registered:
            problem = f"{folder.path} was trained with the built-in '{name}', but a class of yours has that name now."
            raise ConfigError(f"{problem} Leave yours out, or rename it.")


def missing_class(run: object, name: str) -> ConfigError:
    problem = f"{run} was trained with your own '{name}', and not the built-in one."
    return ConfigError(f"{problem} Add the --plugin that registers it.")


def _names(objects: Any) -> Iterator[tuple[Registry, str]]:
    for part in options_within(objects):
        if part.registry and (name := part.registry.find(part.named_class)):
            yield part.registry, name

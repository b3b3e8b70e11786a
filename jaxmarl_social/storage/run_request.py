"""What a run's config does not say: the experiment and the method that were named, and which names were the user's."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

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

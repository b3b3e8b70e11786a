"""What only the host knows about a learner's config: the length of the run, and the players in saved runs."""

from collections.abc import Callable, Mapping
from typing import Any

from jaxmarl_social.core.errors import within


def prepared(config: Mapping[str, Any], updates: int, open_opponent: Callable[[Any], Any]) -> dict[str, Any]:
    """A copy of an algorithm's config from which `Algorithm.from_config` can build it, with all its nested learners.

    Args:
        updates: the length of every `anneal` that names none.
        open_opponent: turns an entry that names a fixed player, such as a run folder, into that player.
    """

    def nested_learner(entry: Any) -> Any:
        if _names_a_file(entry):
            entry = {"name": "built_in:opponents", "members": [entry]}
        return prepared(entry, updates, open_opponent) if isinstance(entry, Mapping) else entry

    result = dict(config)
    for key, value in config.items():
        with within(str(key)):
            if key == "anneal" and (value is True or isinstance(value, Mapping)):
                result[key] = {"updates": updates} | ({} if value is True else dict(value))
            elif key == "opponent" and value is not None and value is not False:
                result[key] = open_opponent(value)
            elif key == "members" and isinstance(value, list | tuple):
                result[key] = [open_opponent(member) for member in value]
            elif key == "learners" and isinstance(value, list | tuple):
                result[key] = []
                for position, entry in enumerate(value):
                    with within(str(position)):
                        result[key].append(nested_learner(entry))
            elif key in ("co_learner", "oracle"):
                result[key] = nested_learner(value)
            elif isinstance(value, Mapping):  # A user's algorithm may hold a learner under any name.
                result[key] = prepared(value, updates, open_opponent)
    return result


def _names_a_file(entry: Any) -> bool:
    """Whether an entry names a run folder or a strategy's file."""
    if isinstance(entry, Mapping):
        return "run" in entry
    return isinstance(entry, str) and ("/" in entry or entry.endswith((".yaml", ".yml")))

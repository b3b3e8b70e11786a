"""Resuming, `init_from`, tournaments and reports all use one rule to decide whether two configs describe the same run.

- Every key counts, except for those that may change on resuming. The order of wrappers counts too.
- An opponent or an `init_from` counts by its weights, not by its path. The weights of `init_from` are not copied, so if
  they move before every part of the run has begun, resume with `init_from=NEW`.
- The config that counts is the one in the summary and the checkpoints. Editing `config.yaml` gives a warning when the
  run is read, and an error when it is resumed.
- A class of your own counts by its name and its source. The source includes every function, constant and import that
  the class reaches in your files or cells. Comments, docstrings, layout and file names do not count. Data that the code
  reads from disk does not count either, so pass such data as an option.

If your code has changed, a report shows the two versions as two methods or games, and a tournament refuses both in one
group. A resumed run goes on with the new code, with a warning, and then pools with neither version. Evaluations and
tournaments play the code as it is today, with a warning.

A saved agent is refused a game whose observations mean something else, even if they have the same shape. The games'
`view_options` must agree, and the same wrappers must add to the observation in the same order.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jaxmarl_social.core.settings import differences

Config = Mapping[str, Any]
# Saved weights that a run depends on: their `POSITION`, that position as it was `named`, and their `fingerprint`.
Pin = dict[str, Any]

# What may change when a run is resumed: none of it alters what has been or will be learned.
ADJUSTABLE = (
    *("updates", "steps", "stop", "checkpoints", "wandb", "tensorboard", "final_rounds"),
    *("group_size", "devices_per_run", "seeds_at_once", "memory_limit"),
)
POSITION = ("run", "seed", "checkpoint", "setting")
# The mappings whose order means something: wrappers nest in it, and a sweep's settings are numbered by it.
_ORDERED = ("wrappers", "sweep")


@dataclasses.dataclass(frozen=True)
class _Weights:
    """Saved weights are the same wherever they lie."""

    fingerprint: str
    seat: int | None
    run: str = dataclasses.field(compare=False)

    def __repr__(self) -> str:
        return f"{self.run} (weights {self.fingerprint}{'' if self.seat is None else f', seat {self.seat}'})"


def identity(config: Config, by_content: bool = True) -> dict[str, Any]:
    """`config` in a form that `==` compares rightly: orders are spelt out, and fingerprints stand for saved runs."""
    sources = (config.get("sources") if by_content else None) or {}

    def canonical(value: Any, name: Any = None) -> Any:
        pins = [sources.get(name)] if name == "init_from" else sources.get("opponents", ())
        if pin := pin_of(value, filter(None, pins)):
            return _Weights(pin["fingerprint"], value.get("seat") if isinstance(value, Mapping) else None, pin["run"])
        if isinstance(value, Mapping):
            order = {"(order)": list(value)} if name in _ORDERED and len(value) > 1 else {}
            return {key: canonical(entry, key) for key, entry in value.items()} | order
        return list(map(canonical, value)) if isinstance(value, list | tuple) else value

    return canonical({key: value for key, value in config.items() if key not in ("sources", "tuned")})


def conflicts(was: Config, now: Config, ignored: Sequence[str] = ADJUSTABLE) -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key at which two runs differ, with both values. One stored without fingerprints compares by path."""
    by_content = bool(was.get("sources") and now.get("sources"))
    first, second = (
        identity({key: x for key, x in config.items() if key not in ignored}, by_content) for config in (was, now)
    )
    return differences(first, second)


def pin_of(entry: Any, pins: Iterable[Pin]) -> Pin | None:
    """The pin that an entry of a config means: a path, or a mapping with the keys of `POSITION`."""
    asked = entry if isinstance(entry, Mapping) else {"run": entry}
    return next((x for x in pins if all(asked.get(key) in (x[key], x["named"].get(key)) for key in POSITION)), None)


def in_order_of(model: Any, config: Any) -> Any:
    """`config` with its keys in the order of `model`, which undoes the work of a tool that sorts a file."""
    if isinstance(model, Mapping) and isinstance(config, Mapping):
        return {key: in_order_of(model.get(key), config[key]) for key in {**model, **config} if key in config}
    if isinstance(model, list) and isinstance(config, list) and len(model) == len(config):
        return list(map(in_order_of, model, config))
    return config


def same_grid(first: Mapping[str, list], second: Mapping[str, list]) -> bool:
    """Whether two sweeps have the same settings, in whatever order."""
    return first.keys() == second.keys() and all(
        len(values) == len(second[key]) and all(value in values for value in second[key])
        for key, values in first.items()
    )

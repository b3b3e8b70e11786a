"""The one error for bad input. Commands print it without a traceback."""

import difflib
import importlib
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class ConfigError(ValueError):
    """A setting, file or name that cannot be used. `key` is the dotted setting at fault, if there is one."""

    def __init__(self, problem: str, key: str = "") -> None:
        super().__init__(f"{key}: {problem}" if key else problem)
        self.problem = problem
        self.key = key


class BadValueError(ConfigError):
    """Of the wrong type or out of range, whatever the other options are."""


@contextmanager
def within(key: str) -> Iterator[None]:
    """Prefix the key of any `ConfigError` raised inside, so that `lr` is reported as `algo.lr`."""
    try:
        yield
    except ConfigError as error:
        kind = BadValueError if isinstance(error, BadValueError) else ConfigError
        raise kind(error.problem, ".".join(filter(None, (key, error.key)))) from None


def closest(name: str, known: Iterable[str]) -> str | None:
    """The most similar in spelling, if any is similar. A name such as `family/word` prefers those with that word."""
    known, (family, _, word) = list(known), name.rpartition("/")
    with_word = [other for other in known if family and word and word in other]
    matches = difflib.get_close_matches(name, with_word or known, n=1, cutoff=0 if with_word else 0.5)
    return matches[0] if matches else None


def unknown(kind: str, name: object, known: Iterable[str], nearest: str | None = None) -> str:
    """The message for a name that is not among `known`, with the `nearest` one, by default in spelling."""
    names = sorted(known)
    nearest = nearest or closest(str(name), names)
    hint = f" Did you mean '{nearest}'?" if nearest else ""
    return f"unknown {kind} '{name}'.{hint} Known: {', '.join(names) or 'none'}."


def warn_of_unused(reasons: Mapping[str, str]) -> None:
    """`reasons` says, for each key that the user set, why it changes nothing."""
    for key, reason in reasons.items():
        warnings.warn(f"{key} has no effect, as {reason}.", stacklevel=3)


def require(module: str, extra: str | None = None) -> Any:
    """An optional dependency, which the package's `extra` installs; by default the one of the same name."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ConfigError(f"is not installed. In the clone, run: pip install '.[{extra or module}]'", module) from None


def one_line(error: Exception) -> str:
    """Describes any error in one line. Unless it is a `ConfigError`, that ends with its last place in a user's code."""
    if isinstance(error, ConfigError):
        return " ".join(str(error).split())
    library = Path(__file__).parents[1]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename]
    outside = [frame for frame in frames if frame.line and not Path(frame.filename).is_relative_to(library)]
    frames = [frame for frame in outside if "/lib/python" not in frame.filename] or frames
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:300]}{place}"

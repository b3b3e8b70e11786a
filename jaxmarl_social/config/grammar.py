"""Arguments are `key=value` in Hydra's grammar, which is widened so that a folder can be typed as it is named.

- `1e-3`, `1e5` and `1_000` are numbers, both in arguments and in YAML files.
- A value may refer to another key, as in `'algo.critic_lr=${algo.lr}'`. In a path, `${` is ordinary text.
- If two arguments set the same key, the last one wins. A key that comes twice in one mapping is refused.
- A list of folders needs no inner quotes, as in `'runs=[données,~/my runs/a,1.10]'`. A name from `--multirun`, such as
  `mr/algo.lr=0.1,seed=2`, keeps each comma that is followed by a new `key=`. Any other name with a comma needs quotes,
  as in `'runs=["a,b",c]'`.
- Setting an option of a group that another argument turns off is refused. An argument that has no effect for another
  reason gives a warning.

Hydra reads each word and each function. The library reads lists and mappings itself, because Hydra refuses most
characters of a path and drops all but the last of a repeated key.
"""

import itertools
import re
from collections.abc import Callable
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import dotted

Keys = tuple[str, ...]  # that lead to a value

MOST_JOBS, MOST_NESTING = 10_000, 32
_HYDRA = OverridesParser.create()
_KEY = re.compile(r"(~|\+{0,2})([\w$/-]+(?:\.[\w$-]+)*)(?:@[\w$.-]*)?")
_FUNCTION = r"(?:bool|choice|float|glob|int|interval|range|shuffle|sort|str|tag)\s*\("
_QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_ESCAPE = r"\\([\\()\[\]{}:=, \t])"
# Brackets that close inside a word belong to it, as in `run (2)`, `runs/aa_[12]` and `${a.b}`.
_PIECE = rf"{_ESCAPE}|\$\{{[^}}]+\}}|\([^()]*\)|\[[^][{{}},]*\]"
_WORD = rf"""(?!['"[])(?:{_PIECE}|[^][{{}}(),])+"""
_NAME = rf"""(?!['"[])(?:{_PIECE}|[^][{{}}(),:])+"""
_GROUPS_OF_FOLDERS = ("runs", "tournaments", "players")
# Taken whole and as typed, so that `out=2024` or `run=my runs/a=1` is a path.
PATH_KEYS = ("out", "resume", "init_from", "run", "cache_dir", "gif")


class Alternatives(tuple):
    """The values of one key in a --multirun."""


def read_argument(argument: str) -> tuple[str, Any]:
    """Its dotted key and its value, which is None for `~key`."""
    key, _, text = argument.partition("=")
    if not (parts := _KEY.fullmatch(key)):
        raise ConfigError(f"cannot read '{argument}': arguments look like key=value. See --help.")
    prefix, name = parts.groups()
    if name.count(".") > MOST_NESTING:
        raise ConfigError(f"is nested more than {MOST_NESTING} deep.", name.partition(".")[0])
    return name, None if prefix == "~" else _Reader(text, name).value() if text.strip() else ""


class _Reader:
    """Recursive descent through the text of one value."""

    def __init__(self, text: str, key: str) -> None:
        self.text, self.key, self.position, self.depth = text, key, 0, 0

    def value(self) -> Any:
        keys = tuple(self.key.split("."))
        values = self._until(r"\Z", "a comma", lambda: self._element(keys, may_sweep=not self.position))
        if len(values) == 1:
            return values[0]
        if isinstance(values[0], Alternatives):
            raise ConfigError(f"cannot read '{self.text}': a sweep must be the whole value.", self.key)
        return _alternatives(values)

    def _element(self, keys: Keys, may_sweep: bool = False) -> Any:
        start = self.position
        if self._take(r"\["):
            return self._until(r"\]", "a comma or ]", lambda: self._element(keys))
        if self._take(r"\{"):
            return self._mapping(keys)
        if self._take(_FUNCTION):
            self._until(r"\)", "a comma or )", lambda: self._function_argument(keys))
            return self._call(self.text[start : self.position], may_sweep)
        if quoted := self._take(_QUOTED):
            return _word(quoted)
        word = self._expect(_WORD, "a value")
        if "=" in re.sub(_PIECE, "", word):
            word = self._with_its_commas(word)
        value = _word(word)
        return word.strip() if is_text(keys) and type(value) in (int, float) else value

    def _mapping(self, keys: Keys) -> dict[Any, Any]:
        entries: dict[Any, Any] = {}
        spelt_out: set[str] = set()

        def entry() -> None:
            word = self._take(_QUOTED) or self._expect(_NAME, "a key")
            name = _word(word)
            name = word.strip() if is_text((*keys, word)) and not isinstance(name, str) else name
            self._expect(":", "a colon")
            value = self._element((*keys, str(name)))
            new_keys = dotted({name: value}).keys()  # `a.b` and `a:{b}` are one key.
            for repeated in [name] if name in entries else new_keys & spelt_out:
                raise ConfigError(f"has the key '{repeated}' twice. Keep one, or give them two names.", ".".join(keys))
            entries[name] = value
            spelt_out.update(new_keys)

        self._until(r"\}", "a comma or }", entry)
        return entries

    def _function_argument(self, keys: Keys) -> None:
        self._take(r"\w+\s*=")
        self._element(keys, may_sweep=True)

    def _call(self, text: str, may_sweep: bool) -> Any:
        try:
            override = _HYDRA.parse_override(f"key={text}")
            if not override.is_sweep_override():
                return override.value()
            words = list(itertools.islice(override.sweep_string_iterator(), MOST_JOBS + 1))
            if len(words) > MOST_JOBS:
                raise ConfigError(f"{text} makes more than {MOST_JOBS:,} jobs, which is the limit.", self.key)
            values = [_HYDRA.parse_override(f"key={word}").value() for word in words]
        except HydraException as error:
            raise ConfigError(f"cannot read '{text}': {' '.join(str(error).split())}", self.key) from None
        if not may_sweep:
            raise ConfigError(f"cannot read '{self.text}': a sweep must be the whole value.", self.key)
        return _alternatives(values)

    def _with_its_commas(self, name: str) -> str:
        """A --multirun names its folders like `a=1,b=2`, so such a name goes on for as long as it adds new keys."""
        while following := re.compile(rf",({_NAME})(?=[]}}),]|\Z)").match(self.text, self.position):
            key = re.match(r"[\w.]+=", following[1])
            is_new_key = key and key[0] not in re.findall(r"[\w.]+=", name.rpartition("/")[2])
            continues_a_list = following[1].startswith("_") and name.rpartition("=")[2].startswith("_")  # `_4,_4_`
            if not (is_new_key or continues_a_list):
                break
            name, self.position = name + following[0], following.end()
        return name

    def _until(self, end: str, expected: str, read: Callable[[], Any]) -> list[Any]:
        """What `read` finds between commas."""
        items: list[Any] = []
        if self.depth > MOST_NESTING:
            raise ConfigError(f"is nested more than {MOST_NESTING} deep.", self.key)
        self.depth += 1
        while self._take(end) is None:
            if items:
                self._expect(",", expected)
            items.append(read())
        self.depth -= 1
        return items

    def _take(self, pattern: str) -> str | None:
        """The text that matches next, after any blanks."""
        found = re.compile(rf"\s*+({pattern})", re.DOTALL).match(self.text, self.position)
        if not found:
            return None
        self.position = found.end()
        return found[1]

    def _expect(self, pattern: str, expected: str) -> str:
        if (found := self._take(pattern)) is None:
            place = f"after '{self.text[: self.position]}'" if self.position else "first"
            raise ConfigError(
                f"cannot read '{self.text}': {expected} must come {place}. Put the whole argument in quotes for "
                """the shell, and a name with commas or brackets in its own, as in 'key=[1,"a,b"]'.""",
                self.key,
            )
        return found


def _word(text: str) -> Any:
    """What Hydra reads, and otherwise the text itself."""
    try:
        return _HYDRA.parse_override(f"key={text}").value()
    except HydraException:
        return re.sub(_ESCAPE, r"\1", text.strip())


def is_text(keys: Keys) -> bool:
    """Whether the value is a folder or a title, so that `1.10` is not the number 1.1."""
    if keys[0] in _GROUPS_OF_FOLDERS and len(keys) <= 2:
        return True
    return bool(re.fullmatch(r"title|(.*\.)?(run|opponent|members(\.\d+)?)", ".".join(keys)))


def _alternatives(values: list[Any]) -> Alternatives:
    return Alternatives({repr(value): value for value in values}.values())

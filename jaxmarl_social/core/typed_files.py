"""Reading YAML within bounds. A mistake in a file names the file and the line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import yaml

from jaxmarl_social.core.errors import ConfigError

MAX_TYPED_SIZE, MAX_STORED_SIZE = 2_000_000, 32_000_000  # characters; a stored config may hold a large payoff table
MAX_DEPTH = 50
MAX_ALIASED = 200_000  # the characters that all aliases together stand for
_TAG = "tag:yaml.org,2002:"


def read_typed(path: Path) -> dict[str, Any]:
    """A file that a person wrote. Names stay as they were typed, and `1e-3` is a number."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TYPED_SIZE + 1)
    except UnicodeDecodeError:
        raise ConfigError(f"cannot read {path}. Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise ConfigError(f"cannot read {path}: {error}") from None
    return _parse(text, path, _TypedLoader, MAX_TYPED_SIZE) or {}


def parse_stored(text: str | bytes, origin: object) -> Any:
    """What `yaml.safe_dump` wrote, which may come from someone else's folder."""
    return _parse(text, origin, _BoundedLoader, MAX_STORED_SIZE)


def _parse(text: str | bytes, origin: object, loader: type["_BoundedLoader"], max_size: int) -> Any:
    if len(text) > max_size:
        raise ConfigError(f"cannot read {origin}: it is longer than the limit of {max_size:,} characters.")
    try:
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        # An unclosed bracket or quote is noticed lines after it opens, so both places count.
        places = [(error.problem_mark, error.problem), (error.context_mark, error.context)]
        explained = "; ".join(f"line {mark.line + 1}: {problem}" for mark, problem in places if mark and problem)
        raise ConfigError(f"cannot read {origin}, {explained}.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # The last two come from bad tags.
        raise ConfigError(f"cannot read {origin}: {str(error).splitlines()[0]}") from None


def _refuse(problem: str, place: Any) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark)


class _BoundedLoader(yaml.SafeLoader):
    """Measures a document while it is composed, so that an excess is refused before anything is expanded."""

    def __init__(self, stream: str | bytes) -> None:
        super().__init__(stream)
        self._depth, self._aliased = 0, 0
        self._extents: dict[Any, tuple[int, int]] = {}  # each finished node's size and depth, with aliases expanded

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        self._check_depth(1, event)
        self._depth += 1
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            self._count_alias(node, event)
        elif isinstance(node, yaml.ScalarNode):
            self._extents[node] = 1 + len(node.value), 1
        else:
            children = node.value if isinstance(node, yaml.SequenceNode) else [x for pair in node.value for x in pair]
            sizes, depths = zip((1, 0), *(self._extents[child] for child in children), strict=True)
            self._extents[node] = sum(sizes), 1 + max(depths)
        return node

    def _count_alias(self, node: yaml.Node, alias: yaml.AliasEvent) -> None:
        if node not in self._extents:
            _refuse(f"the alias *{alias.anchor} is part of what it stands for", alias)
        size, depth = self._extents[node]
        self._check_depth(depth, alias)
        self._aliased += size
        if self._aliased > MAX_ALIASED:
            _refuse(f"its aliases stand for more than the limit of {MAX_ALIASED:,} characters", alias)

    def _check_depth(self, further: int, event: Any) -> None:
        if self._depth + further > MAX_DEPTH:
            _refuse(f"it is nested more deeply than the limit of {MAX_DEPTH} levels", event)


class _TypedLoader(_BoundedLoader):
    """Refuses, or reads as it was meant, what YAML would silently take for something else."""

    def construct_document(self, node: yaml.Node) -> Any:
        if not isinstance(node, yaml.MappingNode) and node.value:
            _refuse("it must hold lines like `key: value`", node)
        seen = set()
        for dotted_key, key in self._entries(node, ""):
            if dotted_key in seen:
                _refuse(f"the key '{dotted_key}' comes twice", key)
            seen.add(dotted_key)
        return super().construct_document(node)

    def _entries(self, node: yaml.Node, prefix: str) -> Iterator[tuple[str, yaml.Node]]:
        """Each value that is no mapping, by its dotted key, so that `a.b` and `a: {b}` are one."""
        if isinstance(node, yaml.MappingNode):
            _keep_names(node)
            names = set()
            for key, value in node.value:
                if (name := f"{prefix}{key.value}") in names:
                    _refuse(f"the key '{name}' comes twice", key)
                names.add(name)
                if not isinstance(value, yaml.MappingNode):
                    yield name, key
                yield from self._entries(value, f"{name}.")
        elif isinstance(node, yaml.SequenceNode):
            for position, item in enumerate(node.value):
                yield from self._entries(item, f"{prefix}{position}.")
        elif node.tag == f"{_TAG}int" and re.fullmatch(r"[-+]?0[0_]*[1-7][0-7_]*", node.value):
            _refuse(f"YAML reads {node.value} as an octal number. Drop the zeros, or put a name in quotes", node)
        elif node.tag in (f"{_TAG}int", f"{_TAG}float") and ":" in node.value:
            _refuse(f"YAML reads {node.value} as a number in base 60. Put it in quotes", node)


_TypedLoader.add_implicit_resolver(
    f"{_TAG}float", re.compile(r"[-+]?(\d[\d_]*\.?[\d_]*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)
_TypedLoader.add_constructor(f"{_TAG}timestamp", lambda _, node: node.value)


def _keep_names(mapping: yaml.MappingNode) -> None:
    """Keys are names, and so are the values with which a strategy's machine refers to its states."""
    mapping.value = [(_as_name(key), value) for key, value in mapping.value]
    for key, states in mapping.value:
        if key.value == "states" and isinstance(states, yaml.MappingNode):
            mapping.value = [(x, _as_name(value) if x.value == "start" else value) for x, value in mapping.value]
            for state in (state for _, state in states.value if isinstance(state, yaml.MappingNode)):
                state.value = [(x, value if x.value == "cooperate" else _as_name(value)) for x, value in state.value]


def _as_name(node: yaml.Node) -> yaml.Node:
    """Text, so that `1.10` is not `1.1` and `on` is not `yes`. A number that prints as it was typed stays one."""
    if not isinstance(node, yaml.ScalarNode) or node.tag == f"{_TAG}merge":
        return node
    if re.fullmatch(r"0|-?[1-9]\d*|(0|-?[1-9]\d{0,8})\.\d{0,3}[1-9]", node.value):
        return node
    return yaml.ScalarNode(f"{_TAG}str", node.value, node.start_mark, node.end_mark)

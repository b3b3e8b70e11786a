"""YAML files that people write by hand. A mistake in one names the file and the line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from jaxmarl_social.core.errors import ConfigError


def read_typed(path: Path) -> dict[str, Any]:
    with typed_text(path) as text:
        return yaml.safe_load(text) or {}


@contextmanager
def typed_text(path: Path, other: type[Exception] = ValueError) -> Iterator[str]:
    """Its checked text. What goes wrong in reading that, also the `other` error, becomes a `ConfigError`."""
    try:
        text = path.read_text("utf-8-sig")
        _check(yaml.compose(text, yaml.SafeLoader))
        yield text
    except UnicodeDecodeError:
        raise ConfigError(f"cannot read {path}. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise ConfigError(f"cannot read {path}, {_explained(error)}.") from None
    except (yaml.YAMLError, OSError, ValueError, other) as error:
        raise ConfigError(f"cannot read {path}: {str(error).splitlines()[0]}") from None


def _explained(error: yaml.MarkedYAMLError) -> str:
    """An unclosed bracket or quote is noticed lines after it opens, so both places count."""
    places = [(error.problem_mark, error.problem), (error.context_mark, error.context)]
    return "; ".join(f"line {mark.line + 1}: {text}" for mark, text in places if mark and text)


def _check(root: yaml.Node | None) -> None:
    """Refuses what YAML would read without a word as something else than was meant."""
    if root and not isinstance(root, yaml.MappingNode) and root.value:
        raise yaml.MarkedYAMLError(problem="it must hold lines like `key: value`", problem_mark=root.start_mark)
    seen = set()
    for keys, node in _entries(root, ""):
        if keys in seen:
            raise yaml.MarkedYAMLError(problem=f"the key '{keys}' comes twice", problem_mark=node.start_mark)
        seen.add(keys)


def _entries(node: yaml.Node | None, prefix: str) -> Iterator[tuple[str, yaml.Node]]:
    """Each value that is no mapping, by its dotted key, so that `a.b` and `a: {b}` are one."""
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if not isinstance(value, yaml.MappingNode):
                yield f"{prefix}{key.value}", key
            yield from _entries(value, f"{prefix}{key.value}.")
    elif isinstance(node, yaml.SequenceNode):
        for position, item in enumerate(node.value):
            yield from _entries(item, f"{prefix}{position}.")
    elif node and node.tag.endswith(":int") and re.fullmatch(r"[-+]?0+[1-7][0-7_]*", node.value):
        problem = f"YAML reads {node.value} as an octal number. Drop the zeros, or put a name in quotes"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)

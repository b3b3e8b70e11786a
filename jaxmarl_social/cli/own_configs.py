"""The files of a --config-dir, as Hydra reads them. A mistake in one names the file and the line."""

import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from jaxmarl_social.core.errors import ConfigError


def search_path(config_dir: Path) -> str:
    """The override with which Hydra also looks there."""
    Plugins.instance().register(_OwnFiles)
    return f"hydra.searchpath=[{QuotedString(f'{_OwnFiles.scheme()}://{config_dir}', Quote.single).with_quotes()}]"


class _OwnFiles(FileConfigSource):
    """Also skips a byte-order mark, which would hide a file's `# @package` line."""

    @staticmethod
    def scheme() -> str:
        return "own"

    def load_config(self, config_path: str) -> ConfigResult:
        config, text = read_own(path := Path(self.path, self._normalize_file_name(config_path)))
        try:
            header = self._get_header_dict(text)
        except ValueError as error:
            raise ConfigError(f"cannot read {path}: {str(error).splitlines()[0]}") from None
        return ConfigResult(provider=self.provider, path=self.full_path(), config=config, header=header)


def read_own(path: Path) -> tuple[Any, str]:
    """A user's YAML file, as a config and as text."""
    try:
        text = path.read_text("utf-8-sig")
        _check(yaml.compose(text, yaml.SafeLoader))
        config = OmegaConf.load(io.StringIO(text))
    except UnicodeDecodeError:
        raise ConfigError(f"cannot read {path}. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise ConfigError(f"cannot read {path}, {_explained(error)}.") from None
    except (yaml.YAMLError, OmegaConfBaseException, OSError, ValueError) as error:
        raise ConfigError(f"cannot read {path}: {str(error).splitlines()[0]}") from None
    if not config:
        warnings.warn(f"{path} is empty, so it changes nothing.", stacklevel=2)
    return config, text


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

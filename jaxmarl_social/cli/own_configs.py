"""The files of a --config-dir, as Hydra reads them. A mistake in one names the file and the line."""

import warnings
from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.typed_files import parse_typed, typed_text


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
    text = typed_text(path)
    try:
        config = OmegaConf.create(parse_typed(text, path))
    except OmegaConfBaseException as error:
        raise ConfigError(f"cannot read {path}: {str(error).splitlines()[0]}") from None
    if not config:
        warnings.warn(f"{path} is empty, so it changes nothing.", stacklevel=2)
    return config, text

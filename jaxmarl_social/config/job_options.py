"""The keys of a job that reads no config files, from a command line or from a call."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import checked_argument
from jaxmarl_social.core.settings import check_switches, overridden

Config = TypeVar("Config", bound=OptionSet)


class JobOptions(NamedTuple, Generic[Config]):
    config: Config
    out: str | None
    hardware: Hardware


def job_options(kind: type[Config], values: Mapping[str, Any], **objects: Any) -> JobOptions[Config]:
    """`values` are plain data by dotted key. `objects` are options that may hold agents and results."""
    check_switches(values)
    settings = overridden({}, values)
    hardware, out = Hardware.taken_from(settings), settings.pop("out", None)
    out = None if out is None else checked_argument("out", out, str)
    return JobOptions(kind.from_config(settings | objects), out or None, hardware)


def command_options(kind: type[Config], argv: Sequence[str]) -> JobOptions[Config]:
    arguments = parse(argv)
    if arguments.config_dir:
        raise ConfigError("has no effect, as this command reads no config files.", "--config-dir")
    return job_options(kind, arguments.values)

"""The trained runs that come with the package. Each is a run folder of a few seeds, which holds only their weights."""

import os
from pathlib import Path

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.paths import local_path, matching_folders

HOME = Path(__file__).resolve().parents[1] / "pretrained"


def shipped() -> list[str]:
    return sorted(path.parent.name for path in HOME.glob("*/config.yaml"))


def is_shipped(path: Path) -> bool:
    return path.is_relative_to(HOME)


def run_path(named: str | os.PathLike) -> Path:
    """The folder of a run that is to be read. `pretrained/NAME` is the package's, unless the user has such a folder."""
    if not isinstance(named, str | os.PathLike):
        raise ConfigError(f"must be a run's folder, a pretrained name or a result, got a {type(named).__name__}.")
    match (path := local_path(named)).parts:
        case [HOME.name, name, *inside] if not matching_folders(Path(HOME.name, name)):
            if not matching_folders(HOME / name):
                problem = unknown("pretrained run", name, shipped())
                raise ConfigError(f"{problem} Nor is there a folder {path.resolve()}.")
            return HOME.joinpath(name, *inside)
    return path

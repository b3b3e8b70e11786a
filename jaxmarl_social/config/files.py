"""The files of experiments and presets, built in or in a user's --config-dir, with the files that they build on.

They are written as Hydra's are: a `defaults` list names the files beneath, and may choose a method or a launcher.
"""

import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.registry import BUILT_IN
from jaxmarl_social.core.typed_files import read_typed
from jaxmarl_social.learners.methods import CONFIGS, read_built_in

LAUNCHERS = "hydra/launcher"
SELF = "_self_"
_KINDS = {"exp": "experiment", "preset": "preset"}


@dataclasses.dataclass
class Composition:
    """A file together with all that it builds on."""

    contents: list[dict[str, Any]] = dataclasses.field(default_factory=list)  # the lowest first
    method: str | None = None
    launcher: str | None = None


def config_folder(path: str | os.PathLike) -> Path:
    folder = local_path(path).resolve()
    if not folder.is_dir():
        raise ConfigError(f"there is no folder {folder}.")
    return folder


def choices(group: str, config_dir: Path | None = None) -> dict[str, Path]:
    """The files of a group such as `exp`, by name. A user's file wins over a built-in one."""
    folders = [CONFIGS, config_dir] if config_dir else [CONFIGS]
    return dict(sorted({path.stem: path for folder in folders for path in (folder / group).glob("*.yaml")}.items()))


def is_built_in(path: Path) -> bool:
    return path.resolve().is_relative_to(CONFIGS)


def read_users_file(path: Path) -> dict[str, Any]:
    built_in = CONFIGS / path.parent.name / path.name
    if built_in.is_file() and path.is_file() and built_in.read_bytes() != path.read_bytes():
        warnings.warn(f"{path} takes the place of the built-in file of that name.", stacklevel=1)
    return read_typed(path)


def defaults_of(content: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The group and the name of each entry of a file's `defaults`, with the file itself as `SELF`.

    An entry is `aa`, `/algo/aa` or `override /algo: aa`. The group is empty for a file beside this one.
    """
    listed, entries = content.get("defaults", []), []
    for entry in listed if isinstance(listed, list) else [listed]:
        if isinstance(entry, Mapping) and len(entry) == 1:
            ((key, name),) = entry.items()
            entry = f"{str(key).rpartition(' ')[2].partition('@')[0]}/{name}"
        if not isinstance(entry, str):
            problem = f"must list the files that it builds on, as in [aa, _self_], got {entry!r}."
            raise ConfigError(problem, "defaults")
        group, _, name = entry.partition("@")[0].strip("/").rpartition("/")
        entries.append((group, name))
    return entries if ("", SELF) in entries else [*entries, ("", SELF)]


def compose(group: str, name: Any, config_dir: Path | None) -> Composition:
    """The experiment or preset of that name. None stands for no file."""
    composition = Composition()
    if name is not None:
        files = choices(group, config_dir)
        if not isinstance(name, str) or name not in files:
            raise ConfigError(unknown(_KINDS[group], name, files), group)
        _add_file(composition, group, [files[name]], config_dir)
    return composition


def _add_file(composition: Composition, group: str, chain: Sequence[Path], config_dir: Path | None) -> None:
    """`chain` ends in the file, after those that build on it. A built-in file builds only on built-in files."""
    path = chain[-1]
    if is_built_in(path):
        content, config_dir = read_built_in(path), None
    elif not (content := read_users_file(path)):
        warnings.warn(f"{path} is empty, so it changes nothing.", stacklevel=2)
    try:
        entries = defaults_of(content)
    except ConfigError as error:
        raise ConfigError(f"in {path}, {error}") from None
    for base_group, name in entries:
        if name == SELF:
            composition.contents.append({key: value for key, value in content.items() if key != "defaults"})
        elif base_group == "algo":
            composition.method = BUILT_IN + name if is_built_in(path) else name
        elif base_group == LAUNCHERS:
            composition.launcher = name
        else:
            base = _find_base(base_group or group, name, chain, config_dir)
            _add_file(composition, base_group or group, [*chain, base], config_dir)


def _find_base(group: str, name: str, chain: Sequence[Path], config_dir: Path | None) -> Path:
    """A user's file may build on the built-in file that it replaces."""
    file = f"{group}/{name.removesuffix('.yaml')}.yaml"
    folders = [config_dir, config_dir / chain[-1].parent.name, CONFIGS] if config_dir else [CONFIGS]
    found = [folder / file for folder in folders if (folder / file).is_file()]
    if not found:
        raise ConfigError(f"in {chain[-1]}, defaults: {unknown('file', name, choices(group, config_dir))}")
    for path in found:
        if path not in chain:
            return path
    raise ConfigError(f"{found[0]} builds on itself.")

"""Published comparisons: a file with the keys of one, and a file with the settings that its tuning chose."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxmarl_social.config.entries import labelled_entries
from jaxmarl_social.config.files import choices
from jaxmarl_social.config.methods import SUFFIXES
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import checked, static
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.settings import flattened, overlap
from jaxmarl_social.core.typed_files import read_typed

_BY_LABEL = ("games", "methods", "space", "steps")  # Labels may hold dots, so these stay whole.


class Choice(OptionSet):
    """How one method was tuned on one game.

    Attributes:
        best: The winning value of each coefficient, by its dotted key.
        tried: The values of each coefficient, in the order of the trials.
        steps: The game steps of each seed.
        tuning_seeds: The number of seeds of each trial.
        tuned_on: The metrics whose mean chose among the trials.
    """

    best: dict[str, float] = static()
    tried: dict[str, tuple[float, ...]] = static()
    steps: int = static(at_least=1)
    tuning_seeds: int = static(at_least=1)
    tuned_on: tuple[str, ...] = static()

    def validate(self) -> None:
        if len({len(values) for values in self.tried.values()}) != 1:
            raise ConfigError("must list the same number of values for each coefficient.", "tried")
        if dict(self.best) not in self.trials:
            raise ConfigError("is not among the settings that were tried.", "best")

    @property
    def trials(self) -> list[dict[str, float]]:
        return [dict(zip(self.tried, values, strict=True)) for values in zip(*self.tried.values(), strict=True)]


def read_chosen(name: str, config_dir: Path | None) -> dict[tuple[str, str], Choice]:
    """By the labels of the game and the method."""
    path, found = _file("chosen", name, config_dir), {}
    for game, methods in read_typed(path).items():
        if not isinstance(methods, Mapping):
            raise ConfigError(f"in {path}, {game} must map each method to its settings, as a chosen.yaml does.")
        for method, choice in methods.items():
            try:
                with within(f"{game}.{method}"):
                    found[str(game), str(method)] = Choice.from_config(choice)
            except ConfigError as error:
                raise ConfigError(f"in {path}, {error}") from None
    return found


def with_baselines(typed: Mapping[str, Any], config_dir: Path | None) -> dict[str, Any]:
    """The `typed` keys, above those of the file that their `baselines` names."""
    if typed.get("baselines") in (None, False):
        return {key: value for key, value in typed.items() if key != "baselines"}
    with within("baselines"):
        path = _file("baselines", checked(typed["baselines"], str, {}), config_dir)
        content = {str(key): value for key, value in read_typed(path).items()}
        if "baselines" in content or not {"games", "methods"} <= content.keys():
            raise ConfigError(f"{path} must give games and methods, and cannot name other baselines.")
    values = flattened({key: value for key, value in content.items() if key not in _BY_LABEL})
    values |= {key: content[key] for key in _BY_LABEL if key in content}
    values = {key: value for key, value in values.items() if not _is_replaced(key, value, typed)} | dict(typed)
    for key in ("games", "methods"):
        with within(key):
            values[key] = _joined(content[key], typed.get(key))
    # What the file says of an entry goes with it.
    for key, entries in {"steps": "games", "space": "methods"}.items():
        if key not in typed and isinstance(values.get(key), Mapping):
            left_out = labelled_entries(content[entries]).keys() - values[entries].keys()
            values[key] = {label: value for label, value in values[key].items() if label not in left_out}
    return values


def _is_replaced(key: str, value: Any, typed: Mapping[str, Any]) -> bool:
    """A mapping only gives way to a whole new one. `audit.updates=9` replaces `audit: false`."""
    if isinstance(value, Mapping):
        return any(overlap(key, other) and len(other) <= len(key) for other in typed)
    return any(overlap(key, other) for other in typed)


def _joined(of_file: Any, typed: Any) -> dict[str, Any]:
    """Typed entries join the file's. If any has a label of the file, the file's other entries are left out."""
    entries = labelled_entries(of_file)
    if typed is None:
        return entries
    added = labelled_entries(typed)
    if added.keys().isdisjoint(entries):
        return entries | added
    return {label: entries.get(label, entry) if entry == label else entry for label, entry in added.items()}


def _file(group: str, name: str, config_dir: Path | None) -> Path:
    if name.endswith(SUFFIXES):
        return local_path(name)
    if name not in (files := choices(group, config_dir)):
        raise ConfigError(f"{unknown('name', name, files)} The path of a file ends in .yaml.")
    return files[name]

"""Published comparisons: a file with the keys of one, and a file with the settings that its tuning chose."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxmarl_social.config.entries import labelled_entries
from jaxmarl_social.config.files import choices
from jaxmarl_social.config.methods import SUFFIXES
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import checked, static
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.settings import flattened, overlap, overlaps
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
        given: A fingerprint of the options that the game and the method were given, and of the game's version.
    """

    best: dict[str, float] = static()
    tried: dict[str, tuple[float, ...]] = static()
    steps: int = static(at_least=1)
    tuning_seeds: int = static(at_least=1)
    tuned_on: tuple[str, ...] = static()
    given: str = static()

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
    """The `typed` keys, above those of any file that their `baselines` names. All budgets are gathered in `steps`."""
    if typed.get("baselines") in (None, False):
        return _with_steps({key: value for key, value in typed.items() if key != "baselines"}, [typed])
    with within("baselines"):
        content = _read_baselines(_file("baselines", checked(typed["baselines"], str, {}), config_dir))
    entries = {}
    for key in ("games", "methods"):
        with within(key):
            entries[key] = _joined(content[key], typed.get(key))
    # What the file says of an entry goes with it.
    for key, group in {"steps": "games", "space": "methods"}.items():
        for label in content[group].keys() - entries[group].keys():
            content = _without(content, key, label)
    beneath = {key: value for key, value in content.items() if not _is_replaced(key, value, typed)}
    return _with_steps(beneath | dict(typed) | entries, [content, typed])


def _read_baselines(path: Path) -> dict[str, Any]:
    """By dotted key. The files that it names lie beside it."""
    content = {str(key): value for key, value in read_typed(path).items()}
    if "baselines" in content or not {"games", "methods"} <= content.keys():
        raise ConfigError(f"{path} must give games and methods, and cannot name other baselines.")

    def located(entry: Any) -> Any:
        is_file = isinstance(entry, str) and entry.endswith(SUFFIXES)
        return str(path.parent / local_path(entry)) if is_file else entry

    values = flattened({key: value for key, value in content.items() if key not in _BY_LABEL})
    values |= {key: content[key] for key in _BY_LABEL if key in content}
    for key in ("games", "methods"):
        with within(key):
            values[key] = {label: located(entry) for label, entry in labelled_entries(content[key]).items()}
    return values | {"chosen": located(values.get("chosen"))}


def _without(values: Mapping[str, Any], group: str, label: str) -> dict[str, Any]:
    """Without what `group` says of `label`, in a mapping or in dotted keys."""
    kept = {key: value for key, value in values.items() if key == group or not overlap(key, f"{group}.{label}")}
    if isinstance(kept.get(group), Mapping):
        kept[group] = {key: value for key, value in kept[group].items() if not f"{key}.".startswith(f"{label}.")}
    return kept


def _with_steps(values: Mapping[str, Any], layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Of the `layers`, the later win. A number holds for every game that has no budget of its own above it."""
    for_all, by_game = None, dict[str, Any]()
    for layer in layers:
        if isinstance(layer.get("steps"), Mapping):
            by_game |= {str(label): steps for label, steps in layer["steps"].items()}
        elif "steps" in layer:
            for_all, by_game = layer["steps"], {}
        by_game |= {key.removeprefix("steps."): steps for key, steps in layer.items() if key.startswith("steps.")}
    if by_game and for_all is not None:
        with within("games"):
            by_game = dict.fromkeys(labelled_entries(values.get("games")), for_all) | by_game
    others = {key: value for key, value in values.items() if not overlap(key, "steps")}
    return others | {"steps": by_game or for_all}


def _is_replaced(key: str, value: Any, typed: Mapping[str, Any]) -> bool:
    """A mapping only gives way to a whole new one. `audit.updates=9` replaces `audit: false`."""
    if isinstance(value, Mapping):
        return any(overlap(key, other) and len(other) <= len(key) for other in typed)
    return overlaps(key, typed)


def _joined(of_file: dict[str, Any], typed: Any) -> dict[str, Any]:
    """Typed entries join the file's. If any is a label of the file, the file's other entries are left out."""
    added = {} if typed is None else labelled_entries(typed)
    if added.keys().isdisjoint(of_file):
        return of_file | added
    for label in added.keys() & of_file.keys():
        if added[label] != label:
            raise ConfigError(f"the baselines have their own '{label}'. Give yours another label, as in {{mine:...}}.")
    return {label: of_file.get(label, entry) for label, entry in added.items()}


def _file(group: str, name: str, config_dir: Path | None) -> Path:
    if name.endswith(SUFFIXES):
        return local_path(name)
    if name not in (files := choices(group, config_dir)):
        raise ConfigError(f"{unknown('name', name, files)} The path of a file ends in .yaml.")
    return files[name]

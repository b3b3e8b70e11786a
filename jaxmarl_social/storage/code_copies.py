"""The copies of a user's own code in a run's `plugins/`. They are never run, and tell its versions apart."""

import contextlib
import itertools
import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.storage.code_keys import classes_key
from jaxmarl_social.storage.files import read_mapping, write_atomically, writing
from jaxmarl_social.storage.links import remove
from jaxmarl_social.storage.migrations.user_classes import inferred_classes
from jaxmarl_social.storage.plugins import Code, class_names, rules_class_names

if TYPE_CHECKING:
    from jaxmarl_social.training.programs import Variant

# The parts of a config that may name classes of the user's. `rules` is `env` without the wrappers of training.
PARTS = ("env", "algo", "evaluation", "rules")
_CLASSES = ".classes.json"  # for each part, the names of those classes


def classes_by_part(variants: Sequence["Variant"], evaluation_env: Any) -> dict[str, list[str]]:
    """For each of the `PARTS`, the names of the user's classes that it runs."""
    return {
        "env": class_names([*(variant.algorithm.env for variant in variants), evaluation_env]),
        "algo": class_names([variant.algorithm for variant in variants], without=["env"]),
        "evaluation": class_names([variant.evaluators for variant in variants], without=["env"]),
        "rules": rules_class_names(evaluation_env),
    }


def copy_code(code: Code, classes: Mapping[str, list[str]], run: Path) -> None:
    """Copy `code` to the run's `plugins/1`. Code that differs when it is resumed goes to `plugins/2`, and so on."""
    copies = _copies(run)
    last = _read_copy(copies[-1]) if copies else {}
    if code.items() <= last.items():
        return
    new, partial = run / "plugins" / str(len(copies) + 1), run / "plugins" / ".partial"
    with writing(new):
        remove(partial)  # of a process that was killed
        for path, text in (code | {_CLASSES: json.dumps(classes).encode()}).items():
            write_atomically(partial / path, text)
        partial.rename(new)
    changed = [path for path in code if path in last and last[path] != code[path]]
    if last and any(classes_key(last, names) != classes_key(code, names) for names in classes.values()):
        changed = changed or [path for path in code if path not in last]
    if changed:
        problem = f"{', '.join(changed)} changed since this run last trained, and it goes on with the new code."
        warnings.warn(f"{problem} Both are kept, in {copies[-1]} and {new}.", stacklevel=2)


def copied_code_keys(run: Path, config: Mapping[str, Any]) -> dict[str, str]:
    """For each of the `PARTS` that ran the user's code, its key. Versions that took turns in a run are joined by +."""
    while run.parent.name in ("parts", "stages") and not (run / "plugins").is_dir():
        run = run.parent.parent  # The whole run keeps the code.
    versions: dict[str, list[str]] = {part: [] for part in PARTS}
    for folder in _copies(run):
        code = _read_copy(folder)
        classes = _recorded_classes(folder) or inferred_classes(code, config)
        for part, keys in versions.items():
            if (key := classes_key(code, classes.get(part, ()))) and key not in keys[-1:]:
                keys.append(key)
    return {part: "+".join(keys) for part, keys in versions.items() if keys}


def _copies(run: Path) -> list[Path]:
    return list(itertools.takewhile(Path.is_dir, (run / "plugins" / str(number) for number in itertools.count(1))))


def _read_copy(folder: Path) -> Code:
    files = (path for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".txt") and path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _recorded_classes(folder: Path) -> dict[str, list[str]]:
    with contextlib.suppress(ConfigError):
        return read_mapping(folder / _CLASSES)
    return {}

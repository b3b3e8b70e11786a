"""Reading a command's arguments, which `js.run_experiment` also takes as a list."""

import importlib
import itertools
import math
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.config.files import config_folder
from jaxmarl_social.config.grammar import MOST_JOBS, PATH_KEYS, Alternatives, read_argument
from jaxmarl_social.config.hardware import use_every_core
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.settings import check_switches

_MULTIRUN = {"--multirun", "-m"}


class Arguments(NamedTuple):
    values: dict[str, Any]  # by dotted key, in the order given
    config_dir: Path | None  # a user's own `exp/` and `algo/` files
    plugins: Sequence[str] = ()
    multirun: bool = False

    def each_job(self) -> Iterator[tuple[str, "Arguments"]]:
        """Every combination of the alternatives, with a name for its folder; that is empty if there are none."""
        axes = {key: value for key, value in self.values.items() if isinstance(value, Alternatives)}
        if (count := math.prod(map(len, axes.values()))) > MOST_JOBS:
            raise ConfigError(f"{' x '.join(axes)} make {count:,} jobs, and the limit is {MOST_JOBS:,}.", "--multirun")
        jobs: dict[str, dict[str, Any]] = {}
        for combination in itertools.product(*axes.values()):
            chosen = dict(zip(axes, combination, strict=True))
            name = re.sub(r"[^\w.,=+-]+", "_", ",".join(f"{key}={value}" for key, value in chosen.items()))
            # Some file systems ignore case.
            if (other := jobs.setdefault(name.casefold(), chosen)) is not chosen:
                raise ConfigError(f"{other} and {chosen} would share the folder {name}. Run them apart.", "--multirun")
            yield name, self._replace(values=self.values | chosen)


def parse(argv: Sequence[str], multirun: bool = False) -> Arguments:
    """Also runs each `--plugin`. With `multirun`, the command takes that flag."""
    values: dict[str, Any] = {}
    plugins: list[str] = []
    config_dir, several = None, multirun and bool(_MULTIRUN & set(argv))
    words = (word for word in argv if not (several and word in _MULTIRUN))
    for word in words:
        key, equals, text = word.partition("=")
        if key in ("--config-dir", "-cd"):
            with within("--config-dir"):
                config_dir = config_folder(text if equals else next(words, ""))
        elif key == "--plugin":
            plugins.append(text if equals else next(words, ""))
            use_every_core()  # It is too late once a plugin has made an array, as JaxMARL does.
            load_plugin(plugins[-1])
        elif key.startswith("-") or not (equals or key.startswith("~")):
            raise ConfigError(f"cannot read '{word}': arguments look like key=value. See --help.")
        elif _is_one_path(key.lstrip("+"), text):
            name = key.lstrip("+")
            values[name] = text.strip("'\"")
            if name != "cache_dir":
                with within(name):
                    local_path(values[name])  # Refuses a URL before any work is done.
        else:
            name, value = read_argument(word)
            if isinstance(value, Alternatives) and not several:
                other_way = ", or add --multirun" if multirun else ""
                raise ConfigError(f"takes one value. Write a list as [a,b]{other_way}.", name)
            values.pop(name, None)
            values[name] = value
    check_switches(values)
    return Arguments(values, config_dir, plugins, several)


def _is_one_path(key: str, text: str) -> bool:
    """Such a value is taken as it is typed. Only `run` may also be a list."""
    is_list = key == "run" and text.startswith("[") and text.endswith("]")
    return key in PATH_KEYS and text not in ("null", "", "true") and not is_list


def load_plugin(source: str) -> None:
    """Import a file, or a module by its name. A file may import its neighbours. No run folder ever names one."""
    with within("--plugin"):
        path = local_path(source).resolve()
    if source.endswith(".py"):
        if not path.is_file():
            raise ConfigError(f"there is no file {path}.", "--plugin")
        sys.path.insert(0, str(path.parent))
        found = getattr(importlib.import_module(path.stem), "__file__", None) if "." not in path.stem else None
        if found is None or Path(found).resolve() != path:
            raise ConfigError(f"{path.name} cannot be imported under that name. Rename it.", "--plugin")
        return
    try:
        importlib.import_module(source)
    except (ModuleNotFoundError, ValueError, TypeError) as error:
        if source and not source.startswith(getattr(error, "name", None) or "."):
            raise
        raise ConfigError(f"must be a .py file or an installed module, got '{source}'.", "--plugin") from None

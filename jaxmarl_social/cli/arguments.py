"""From `key=value` arguments, in Hydra's grammar, to plain settings."""

import importlib
import itertools
import math
import re
import shutil
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from jaxmarl_social.cli.grammar import MOST_JOBS, Alternatives, read_argument
from jaxmarl_social.cli.own_configs import search_path
from jaxmarl_social.config.hardware import Hardware, use_every_core
from jaxmarl_social.core.built_in import ALGORITHMS, LATER_FILES, LEARNERS
from jaxmarl_social.core.errors import ConfigError, unknown, within
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import reading
from jaxmarl_social.core.paths import local_path
from jaxmarl_social.core.settings import check_switches, flattened, overridden

Config = TypeVar("Config", bound=OptionSet)
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
GROUPS = {"exp": "experiment", "algo": "learner", "preset": "preset"}
# Taken as typed, so that `out=2024` or `run=my runs/a=1` is a path.
_PATHS = ("out", "resume", "init_from", "run", "cache_dir", "gif")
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
                config_dir = local_path(text if equals else next(words, "")).resolve()
            if not config_dir.is_dir():
                raise ConfigError(f"there is no folder {config_dir}.", "--config-dir")
        elif key == "--plugin":
            plugins.append(text if equals else next(words, ""))
            use_every_core()  # It is too late once a plugin has made an array, as JaxMARL does.
            load_plugin(plugins[-1])
        elif key.startswith("-") or not (equals or key.startswith("~")):
            raise ConfigError(f"cannot read '{word}': arguments look like key=value. See --help.")
        elif key.lstrip("+") in _PATHS and text not in ("null", "", "true"):
            name = key.lstrip("+")
            values[name] = text.strip("'\"")
            if name != "cache_dir":
                with within(name):
                    local_path(values[name])  # Refuses a URL before any work is done.
        else:
            name, value = read_argument(word)
            if isinstance(value, Alternatives) and not several:
                raise ConfigError(f"takes one value. Write a list as [a,b]{', or add --multirun' * multirun}.", name)
            values.pop(name, None)
            values[name] = value
    check_switches(values)
    return Arguments(values, config_dir, plugins, several)


def read_config(kind: type[Config], argv: Sequence[str]) -> tuple[Config, Hardware]:
    """For a command that has no config files."""
    arguments = parse(argv)
    if arguments.config_dir:
        raise ConfigError("has no effect, as this command reads no config files.", "--config-dir")
    settings = overridden({}, arguments.values)
    hardware = Hardware.taken_from(settings)
    return kind.from_config(settings), hardware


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


def choices(group: str, config_dir: Path | None = None) -> dict[str, Path]:
    """The files of a config group, by name. A learner that the user registers hides the built-in file of its name."""
    files = {path.stem: path for path in (config_dir / group).glob("*.yaml")} if config_dir else {}
    for path in (CONFIGS / group).glob("*.yaml"):
        is_hidden = group == "algo" and ALGORITHMS.is_users(path.stem)
        if not (is_hidden or (path.stem in files and came_later(group, path.stem))):
            files[path.stem] = path
    return dict(sorted(files.items()))


def is_built_in(group: str, name: str, config_dir: Path | None) -> bool:
    return choices(group, config_dir).get(name) == CONFIGS / group / f"{name}.yaml"


def came_later(group: str, name: str) -> bool:
    return group in LATER_FILES and bool(re.fullmatch(LATER_FILES[group], name))


def composed(name: str, arguments: Arguments) -> dict[str, Any]:
    """The config `name` with the experiment and learner that `arguments` choose, and then its other values."""
    values, chosen = dict(arguments.values), {}
    if values.get("algo") in ALGORITHMS.names() and values["algo"] not in choices("algo", arguments.config_dir):
        _warn_if_replaced(values["algo"])
        values["algo"] = {"name": values["algo"]}  # A learner needs no config file: its defaults serve.
    for group, kind in GROUPS.items():
        if group in values and not isinstance(values[group], Mapping):
            choice, known = values.pop(group), choices(group, arguments.config_dir)
            if not isinstance(choice, str) or choice not in known:
                raise ConfigError(unknown(kind, choice, known), group)
            if is_built_in(group, choice, arguments.config_dir):
                _warn_if_hidden(f"{group}/{choice}.yaml", arguments.config_dir)
            chosen[group] = choice
    with composing():
        settings = _compose(name, {group: x for group, x in chosen.items() if group != "algo"}, arguments.config_dir)
        if "algo" in chosen:
            # Merged as Hydra would, the experiment's options could turn the learner back into its own.
            settings["algo"] = _compose(name, {"algo": chosen["algo"]}, arguments.config_dir)["algo"]
        settings = settings.pop("unless_set", {}) | settings
        return OmegaConf.to_container(OmegaConf.create(overridden(settings, values)), resolve=True)  # type: ignore[return-value]


def files_read(group: str, choice: str, config_dir: Path | None) -> list[tuple[Path, str]]:
    """The chosen file of a group after those that it builds on, each with the key under which its content goes."""
    with _hydra({group: choice}, config_dir) as overrides:
        listed = GlobalHydra.instance().config_loader().compute_defaults_list("train", overrides, RunMode.RUN)
    found = []
    for entry in listed.defaults:
        name = f"{str(entry.config_path).removesuffix('.yaml')}.yaml"
        folders = (
            (config_dir, CONFIGS) if came_later(Path(name).parent.name, Path(name).stem) else (CONFIGS, config_dir)
        )
        paths = [folder / name for folder in folders if folder and (folder / name).is_file()]
        found += [(path, entry.package or "") for path in paths[:1] if not entry.primary]
    return found


@contextmanager
def composing() -> Iterator[None]:
    """Hydra's errors become one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, ValueError, OSError) as error:
        if isinstance(error, ConfigError):
            raise
        raise ConfigError(f"cannot read the config: {' '.join(str(error).split()[:60])}") from None


def learners_by_file(config_dir: Path | None) -> AbstractContextManager[None]:
    """Wherever an option is a learner, it may name a file of `algo/`. The sizes of a rollout are not its to set."""
    from jaxmarl_social.learners.learner import Learner

    def read(entry: Any) -> Any:
        options = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
        name, files = options.pop("name", None), choices("algo", config_dir)
        if (
            isinstance(name, str)
            and not re.search(r"/|\.ya?ml$", name)
            and name not in (known := {*files, *LEARNERS.names()})
        ):
            raise ConfigError(f"{unknown('learner or strategy', name, known)} Write a folder with a /, as in ./{name}.")
        if not isinstance(name, str) or name not in files:
            _warn_if_replaced(name)
            return entry
        named = composed("train", Arguments({"algo": name}, config_dir))["algo"]
        return overridden(
            {k: x for k, x in named.items() if k not in ("num_envs", "rollout_steps")}, flattened(options)
        )

    return reading(Learner, read)


@contextmanager
def _hydra(chosen: Mapping[str, str], config_dir: Path | None) -> Iterator[list[str]]:
    """Yields the overrides that choose these files. For a user's own, Hydra sees no built-in that gives way."""
    overrides = [f"{group}={x}" if group == "algo" else f"+{group}@_global_={x}" for group, x in chosen.items()]
    with ExitStack() as stack:
        folder = CONFIGS
        if config_dir and not all(is_built_in(*choice, config_dir) for choice in chosen.items()):

            def giving_way(group: str, files: list[str]) -> list[str]:
                own = config_dir / Path(group).name
                return [file for file in files if came_later(own.name, Path(file).stem) and (own / file).is_file()]

            folder = shutil.copytree(
                CONFIGS, Path(stack.enter_context(TemporaryDirectory()), "configs"), ignore=giving_way
            )
        stack.enter_context(initialize_config_dir(str(folder), version_base="1.3"))
        yield [search_path(config_dir), *overrides] if config_dir else overrides


def _compose(name: str, chosen: Mapping[str, str], config_dir: Path | None) -> Any:
    with _hydra(chosen, config_dir) as overrides:
        return OmegaConf.to_container(compose(name, overrides))


def _warn_if_replaced(learner: Any) -> None:
    if ALGORITHMS.is_users(learner) and (CONFIGS / "algo" / f"{learner}.yaml").is_file():
        warnings.warn(f"your learner {learner} takes the place of the built-in one.", stacklevel=1)


def _warn_if_hidden(file: str, config_dir: Path | None) -> None:
    """Hydra looks among the built-in files first."""
    paths = [folder / file for folder in (config_dir, CONFIGS) if folder]
    if len({path.read_bytes() for path in paths if path.is_file()}) > 1:
        warnings.warn(f"{paths[0]} is not read, as a built-in file has its name. Rename it.", stacklevel=2)

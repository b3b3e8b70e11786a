"""The train command as a call."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxmarl_social.config.arguments import Arguments, parse
from jaxmarl_social.config.files import config_folder
from jaxmarl_social.config.request import resolve
from jaxmarl_social.config.values import dotted_values
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked_argument
from jaxmarl_social.jobs.call import python_call
from jaxmarl_social.jobs.observer import Stopped
from jaxmarl_social.jobs.run_result import RunResult
from jaxmarl_social.jobs.train import train


def run_experiment(
    name: str | None = None,
    *,
    out: str | Path | None = None,
    resume: str | Path | bool = False,
    overrides: Mapping[str, Any] | Sequence[str] | None = None,
    config_dir: str | Path | None = None,
    progress: bool = True,
    **keys: Any,
) -> RunResult:
    """Trains as `python -m jaxmarl_social.train` does. An interrupt saves, and then raises `KeyboardInterrupt`.

    A nested mapping stands for its dotted keys, but one with a `name` replaces the whole entry. A value may be a
    `Path`, a NumPy value, an OmegaConf node, a game, a hook or a network. A key that is given twice with different
    values is refused.

    Args:
        name: The name of an experiment, as in `+exp=`. Without one, `env=` and `algo=` choose a game and a method.
        out: The run folder. Without it, the result is only in memory.
        resume: A run folder to continue, or True to start or continue in `out`.
        overrides: Any keys of the command, as a dotted or nested mapping, or as a list of arguments.
        config_dir: A folder with your own `exp/` and `algo/` files.
        progress: Whether to print progress.
        **keys: More keys of the command, such as `seeds=8` or `sweep={"algo.lr": [1e-3, 3e-3]}`.
    """
    named = {"exp": name, "out": out, "resume": "auto" if resume is True else resume}
    given = {key: value for key, value in named.items() if value is not None and value is not False}
    values, folder, plugins, _ = _arguments(overrides, config_dir, dotted_values(given, keys))
    request = resolve(values, folder, plugins)
    # A learner that is given as an object sets all of its options, but the user typed none of them.
    request = request._replace(typed={key: value for key, value in request.typed.items() if key in values})
    for key in values:
        if request.out is None and key.partition(".")[0] == "checkpoints":
            warnings.warn(f"{key} has no lasting effect without out=, a folder to keep them in.", stacklevel=2)
    in_folder = f", config_dir={str(folder)!r}" if folder else ""
    with python_call(request.hardware, progress, f"js.run_experiment(overrides={values!r}{in_folder})") as observer:
        try:
            return train(request, observer=observer)
        except Stopped as stop:
            call = f"js.run_experiment(resume={str(stop.folder)!r})"
            print(f"\nStopped and saved. To continue:\n  {call}", file=sys.stderr)
            raise


def _arguments(overrides: Any, config_dir: str | Path | None, keys: dict[str, Any]) -> Arguments:
    if isinstance(overrides, Mapping | None):
        arguments = Arguments(dotted_values(overrides or {}, keys), None)
    elif isinstance(overrides, list | tuple) and all(isinstance(word, str) for word in overrides):
        arguments = parse(overrides)
        for key, value in keys.items():
            if arguments.values.setdefault(key, value) != value:
                raise ConfigError(f"is given twice, as {arguments.values[key]!r} and as {value!r}.", key)
    else:
        raise ConfigError(f"must be a mapping, as in {{'algo.lr': 1e-3}}; got {overrides!r}.", "overrides")
    for key in ("exp", "out", "resume"):
        if checked_argument(key, arguments.values.get(key), str | None) == "":
            raise ConfigError("is empty. Give a name, or leave it out.", key)
    if config_dir is None:
        return arguments
    with within("config_dir"):
        if arguments.config_dir not in (None, folder := config_folder(config_dir)):
            raise ConfigError("is given twice, here and among the overrides.")
    return arguments._replace(config_dir=folder)

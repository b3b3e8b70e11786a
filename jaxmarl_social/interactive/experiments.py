"""The train command as a call."""

import shutil
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxmarl_social.cli.arguments import Arguments, parse
from jaxmarl_social.cli.progress import make_console
from jaxmarl_social.cli.request import plan_request, read_request
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked
from jaxmarl_social.interactive.guest import Cell, own_hydra, using
from jaxmarl_social.interactive.overrides import dotted_values
from jaxmarl_social.interactive.saved_results import RunResult
from jaxmarl_social.jobs.plan import Plan
from jaxmarl_social.jobs.train_run import train_run
from jaxmarl_social.storage.provenance import recorded_as
from jaxmarl_social.storage.run_folder import RunFolder

# Hydra's state and JAX's settings belong to the process, and one run already uses every device.
_ONE_AT_A_TIME = threading.RLock()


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
    """Train as `python -m jaxmarl_social.train` does. An interrupt saves, and then raises `KeyboardInterrupt`.

    Args:
        name: of an experiment, as in `+exp=`. Without one, `env=` and `algo=` choose a game and a learner.
        out: the run folder. Without it the result is only in memory.
        resume: a run folder to continue, or True to start or continue in `out`.
        overrides: any keys of the command, dotted or nested; or a list of its arguments.
        config_dir: also find experiments and learners there.
        progress: False prints nothing.
        keys: further overrides, such as `seeds=8`.
    """
    with within("progress"):
        progress = checked(progress, bool, {})
    named = {"exp": name, "out": out, "resume": "auto" if resume is True else resume}
    given = {key: value for key, value in named.items() if value is not None and value is not False}
    arguments = _arguments(overrides, config_dir, dotted_values(given, keys))
    values, folder = arguments.values, f", config_dir={str(arguments.config_dir)!r}" * bool(arguments.config_dir)
    with _ONE_AT_A_TIME, recorded_as(f"js.run_experiment(overrides={values!r}{folder})"):
        if values.get("out") or values.get("resume"):
            return _run(arguments, progress, temporary=False)
        for key in (key for key in values if key.partition(".")[0] == "checkpoints"):
            warnings.warn(f"{key} has no lasting effect without out=, a folder to keep them in.", stacklevel=2)
        with _temporary_folder() as path:
            return _run(arguments._replace(values=values | {"out": path}), progress, temporary=True)


def _arguments(overrides: Any, config_dir: Any, keys: dict[str, Any]) -> Arguments:
    words = [] if config_dir is None else [f"--config-dir={config_dir}"]
    if isinstance(overrides, Mapping | None):
        typed = parse(words)
        values = dotted_values(overrides or {}, keys)
    elif isinstance(overrides, list | tuple) and all(isinstance(word, str) for word in overrides):
        typed = parse([*words, *overrides])
        values = typed.values | keys
        for key in (key for key in keys if typed.values.get(key, keys[key]) != keys[key]):
            raise ConfigError(f"is given twice, as {typed.values[key]!r} and as {keys[key]!r}.", key)
        if words and typed.config_dir != parse(words).config_dir:
            raise ConfigError("is given twice, here and among the overrides.", "config_dir")
    else:
        raise ConfigError(f"must be a mapping, as in {{'algo.lr': 1e-3}}; got {overrides!r}.", "overrides")
    for key in (key for key in ("exp", "out", "resume") if values.get(key) == ""):
        raise ConfigError("is empty. Give a name, or leave it out.", key)
    for key in (key for key in ("out", "resume") if values.get(key) is not None):
        with within(key):
            RunFolder(checked(values[key], str, {}))
    return typed._replace(values=values)


def _run(arguments: Arguments, progress: bool, temporary: bool) -> RunResult:
    with own_hydra():
        request = read_request(arguments, stamp="", subfolder="")
    for logger in (key for key in ("tensorboard", "wandb") if temporary and request.settings.get(key)):
        raise ConfigError("needs out=, a folder for its files.", logger)
    with using(request.hardware):
        with own_hydra():
            plan = plan_request(request, arguments)
        cell = Cell(not progress, bool(plan.experiment.config.curriculum))
        if note := request.note(plan):
            cell.console.print(note)
        _train(plan, cell)
    return RunResult(plan.folder, temporary)


def _train(plan: Plan, cell: Cell) -> None:
    try:
        if (job := train_run(plan, cell)).final is not None:
            from jaxmarl_social.reporting.run_summary import report_run  # Matplotlib is slow to load.

            symmetric = all(variant.algorithm.env.symmetric for variant in job.variants)
            report_run(plan.folder, symmetric, make_console(quiet=True))  # The result shows the table.
    except KeyboardInterrupt:  # between two jobs, or a second one
        _say_how_to_continue(plan.folder.path)
        raise
    if cell.signals:
        _say_how_to_continue(plan.folder.path)
        cell.pass_on_signal()


def _say_how_to_continue(path: Path) -> None:
    if _has_checkpoint(path):
        print(f"\nStopped and saved. To continue:\n  js.run_experiment(resume={str(path)!r})", file=sys.stderr)


def _has_checkpoint(path: Path) -> bool:
    """Of its own, or of a part or a stage."""
    return any(path.glob("**/checkpoints/[0-9]*"))


@contextmanager
def _temporary_folder() -> Iterator[str]:
    """It stays only if an interrupt has saved a run in it."""
    path, keep = tempfile.mkdtemp(prefix="jaxmarl_social-"), False
    try:
        yield path
    except (KeyboardInterrupt, SystemExit):
        keep = _has_checkpoint(Path(path))
        raise
    finally:
        if not keep:
            shutil.rmtree(path, ignore_errors=True)

"""The train job: from a request to a run folder and its result."""

import os
import shutil
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from jaxmarl_social.config.request import Request
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import dotted, overridden
from jaxmarl_social.core.xla.hosts import is_writer
from jaxmarl_social.envs import warn_of_no_effect
from jaxmarl_social.jobs.experiment import Experiment, build_experiment
from jaxmarl_social.jobs.observer import JobObserver, Stopped
from jaxmarl_social.jobs.plan import Plan, plan_run
from jaxmarl_social.jobs.run_result import RunResult
from jaxmarl_social.jobs.train_run import train_run
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.sources import Sources

T = TypeVar("T")


def train(config: Request, out: str | os.PathLike | None = None, observer: JobObserver | None = None) -> RunResult:
    """Train a run, or go on with it. Raises `Stopped` once an interrupted run is saved.

    Args:
        config: from `config.request.resolve`.
        out: the run folder, in place of the request's. Without either, the result is only in memory.
    """
    observer = observer or JobObserver()
    if out := out or config.out:
        return RunResult(_train_into(RunFolder(Path(out)), config, observer))
    for logger in ("tensorboard", "wandb"):
        if config.settings.get(logger):
            raise ConfigError("needs out=, a folder for its files.", logger)
    path, is_needed = tempfile.mkdtemp(prefix="jaxmarl_social-"), False
    try:
        return RunResult(_train_into(RunFolder(path), config, observer), temporary=True)
    except Stopped:
        is_needed = True
        raise
    finally:
        if not is_needed:
            shutil.rmtree(path, ignore_errors=True)


def _train_into(folder: RunFolder, request: Request, observer: JobObserver) -> RunFolder:
    plan = plan_request(request._replace(out=folder.path))
    try:
        train_plan(plan, observer)
    except KeyboardInterrupt as interrupt:
        # One that comes between two stages or parts, or a second one, also leaves a run that can go on.
        if isinstance(interrupt, Stopped) or not any(folder.path.glob("**/checkpoints/[0-9]*")):
            raise
        raise Stopped(folder.path) from None
    if observer.stop_requested:  # It came during the last chunk.
        raise Stopped(folder.path)
    return folder


def train_plan(plan: Plan, observer: JobObserver) -> bool:
    """Train what `plan_request` has checked, and draw its curves. Returns whether any seed stayed finite."""
    if plan.note:
        observer.note(plan.note)
    job = train_run(plan, observer)
    if job.final is None:
        raise Stopped(plan.folder.path, job.progress.update)
    return not is_writer() or summarise(plan, observer)


def ensure_trained(plan: Plan, observer: JobObserver) -> None:
    """Train a run that is one step of a larger job, unless it has finished. Draws its curves, but shows no table."""
    if not plan.folder.finished:
        job = train_run(plan, observer)
        if job.final is None or observer.stop_requested:
            raise Stopped(plan.folder.path, job.progress.update)
    if not plan.folder.curves_path.exists():
        with warnings.catch_warnings(action="ignore"):  # The larger job judges a sweep by its own metric.
            summarise(plan, JobObserver())


def summarise(plan: Plan, observer: JobObserver) -> bool:
    """Draw the curves of a finished run, and show its table. Returns whether any seed stayed finite."""
    from jaxmarl_social.reporting.run_summary import report_run  # Matplotlib is slow to load.

    symmetric = all(variant.algorithm.env.symmetric for variant in plan.experiment.variants)
    return report_run(plan.folder, symmetric, observer.results_console)


def build_request(request: Request) -> Experiment:
    """The objects that a request describes. It needs no folder."""
    return _with_fitting_defaults(_build, request)


def plan_request(request: Request) -> Plan:
    """Checks the request against its folder, and writes nothing."""
    return _with_fitting_defaults(_plan, request)


def check_request(request: Request) -> None:
    """Find the mistakes of a job that will train elsewhere. What fits in memory is left for that machine to find."""
    has_begun = request.out is not None and RunFolder(request.out).has_config
    plan = plan_request(request._replace(seeds_must_fit=request.seeds_must_fit and has_begun))
    plan.experiment.with_config(seeds=1, memory_limit=1e9).job().programs.trace()  # Only tracing finds some.


def _build(request: Request) -> Experiment:
    folder = RunFolder(request.out) if request.out and request.resume else None
    experiment = build_experiment(request.settings, Sources(folder if folder and folder.has_config else None))
    typed_game = overridden({}, {key: x for key, x in request.typed.items() if key.partition(".")[0] == "env"})
    warn_of_no_effect(experiment.algorithm.env, typed_game.get("env", {}))
    typed = [key.removeprefix("sweep.") for key in dotted(request.typed)]
    experiment.algorithm.warn_of_unused([key.removeprefix("algo.") for key in typed if key.startswith("algo.")])
    return experiment


def _plan(request: Request) -> Plan:
    assert request.out is not None
    folder = RunFolder(request.out)
    plan = plan_run(_build(request), folder, request.resume, request.seeds_must_fit, request.plugins, request.choices)
    return plan._replace(note=request.note())


def _with_fitting_defaults(make: Callable[[Request], T], request: Request) -> T:
    """`make(request)`, where tuned defaults that do not go with what the user said are left out, with a warning."""
    try:
        return make(request)
    except ConfigError as error:
        tuning = request.tuning
        if not tuning.values or tuning.beneath is None:
            raise
        clashing = [key for key in tuning.values if _option(key) == _option(error.key)]
        fewer = tuning.without(clashing or tuning.values)
        try:
            made = _with_fitting_defaults(make, request._replace(settings=fewer.applied(tuning.beneath), tuning=fewer))
        except ConfigError as other:
            is_further = clashing and _option(other.key) != _option(error.key)
            raise (other if is_further else error) from None
        left_out = f"default of {_option(error.key)} is" if clashing else "defaults are"
        warnings.warn(f"the tuned {left_out} left out, to avoid this: {error}", stacklevel=2)
        return made


def _option(key: str) -> str:
    """`algo.pool` for `algo.pool.groups`, and `algo.learners.0.critic` for a key within that."""
    names = key.split(".")
    return ".".join(names[: 4 if key.startswith("algo.learners.") else 2])

"""Starting a job from the weights of a saved run."""

import contextlib
import warnings
from collections.abc import Mapping
from typing import Any

from jaxmarl_social.agents.networks import Network
from jaxmarl_social.config.run import RunConfig
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.settings import at_key, differences, overridden
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.storage.compatibility import check_meaning, describe_game
from jaxmarl_social.storage.identity import conflicts
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.storage.warm_weights import warm_weights
from jaxmarl_social.training.runner import Job
from jaxmarl_social.training.sweep import grid


def start_from(job: Job, run: SavedRun, config: RunConfig) -> None:
    """If the shapes fit, other rules or activations only earn a warning. `config` is of all the parts together."""
    with within("init_from"):
        rows = _rows_for(job, run, config)
        try:
            run.check_fits(job.algorithm.env)
            misfit = None
        except ConfigError as error:
            misfit = error
        try:
            job.initial_weights = warm_weights(job.algorithm, job.programs.host_shapes.weights, run, rows)
        except ConfigError as error:
            raise misfit or ConfigError(f"{run.path} has other networks; {error.problem}") from None
        check_meaning(run.game, describe_game(job.algorithm.env), run.path)
    if misfit:
        warnings.warn(f"init_from: {misfit}", stacklevel=2)
    for path, network in job.algorithm.nested(Network).items():
        if stored := at_key(run.config["algo"], path):
            for key, was, now in differences(stored, network.to_config(), f"algo.{path}"):
                warnings.warn(f"init_from: {key} is {was!r} in {run.path}, but {now!r} here.", stacklevel=2)


def _rows_for(job: Job, run: SavedRun, config: RunConfig) -> list[int]:
    """Seed 3 starts from the run's seed 3, or else its seeds are reused in order. A setting with none is left out."""
    settings, rows = [_same_setting(run, overridden(config.to_config(), point)) for point in grid(config.sweep)], []
    if not any(source.finite for source in settings):
        raise ConfigError(f"every seed of {' and of '.join(dict.fromkeys(map(str, settings)))} turned non-finite.")
    for label, (setting, seed) in zip(job.labels, job.runs, strict=True):
        source = settings[setting]
        if not source.finite:
            warnings.warn(f"init_from: every seed of {source} turned non-finite; it is left out.", stacklevel=2)
            job.progress.diverged[label] = 0
        seeds = source.finite or list(source.rows)
        taken = seed if seed in seeds else seeds[(seed - config.seed) % len(seeds)]
        if taken != seed and seed in source.rows:
            warnings.warn(
                f"init_from: seed {seed} of {source} turned non-finite, so seed {taken} stands in.", stacklevel=2
            )
        rows.append(source.rows[taken])
    return rows


def _same_setting(run: SavedRun, config: Mapping[str, Any]) -> SavedRun:
    """Of a sweep, the setting whose values `config` has too."""
    if len(settings := grid(run.sweep)) == 1:
        return run
    for spelt_out in (dict, _built):  # A game or a learner may keep a value in another form than it was given in.
        wanted = spelt_out(config)
        for index, values in enumerate(settings):
            with contextlib.suppress(ConfigError):
                if not any(conflicts(wanted, spelt_out(overridden(config, values)))):
                    return run.at_setting(index)
    raise ConfigError(f"{run.path} is a sweep, so give its keys values that it has: {run.sweep}.")


def _built(config: Mapping[str, Any]) -> dict[str, Any]:
    return build_experiment({key: config[key] for key in ("env", "algo")}).config.to_config()

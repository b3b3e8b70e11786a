"""A sweep is a grid of settings that differ only in coefficients, and so share one compiled program.

The settings are numbered from 0, and the last key changes fastest. Each run equals the same setting trained alone, to
rounding, except that all runs meet a `stop` rule or leave a curriculum's stage together.

The best setting is chosen by `exploitability`, `self_play/success` or `self_play/reward`. `best.txt` has its arguments,
and `best.json` adds its score and any ties. No setting is named the best if the sweep changes the game or the opponent,
or if self-play is zero-sum.

Choose one setting with `setting=2` in `js.load_agent` and `evaluate`, or with `{run:runs/grid,setting:2}` in a
tournament. Given the whole folder, a tournament makes each setting a group, and a report makes each a method.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import dotted

NOT_A_COEFFICIENT = "changes the shapes or the structure of the program, so its values cannot share one."
MOST_SETTINGS = 10_000
TRIALS = "trials"  # the key of an axis whose values are whole settings, as in a random search


def checked_axes(sweep: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The values of each swept key."""
    axes = dotted(sweep)
    if not axes:
        raise ConfigError("names no key. Write '+sweep.algo.lr=[1e-3,3e-3]'.", "sweep")
    for key, values in axes.items():
        if not isinstance(values, list | tuple) or not values:
            raise ConfigError(f"must be a list of at least one value, got {values!r}.", f"sweep.{key}")
    if (count := math.prod(map(len, axes.values()))) > MOST_SETTINGS:
        raise ConfigError(f"{' x '.join(axes)} make {count:,} settings, and the limit is {MOST_SETTINGS:,}.", "sweep")
    if TRIALS in axes:
        axes[TRIALS] = _checked_trials(axes[TRIALS], axes)
    for key, values in columns(axes).items():
        if key.partition(".")[0] not in ("algo", "env") or "." not in key:
            raise ConfigError(f"is not a coefficient under algo or env. {multirun(key, values)}", f"sweep.{key}")
    return {key: list(values) for key, values in axes.items()}


def _checked_trials(trials: Sequence[Any], axes: Mapping[str, Any]) -> list[dict[str, Any]]:
    settings = [dotted(trial) if isinstance(trial, Mapping) else {} for trial in trials]
    if not all(trial and trial.keys() == settings[0].keys() and trial.keys().isdisjoint(axes) for trial in settings):
        example = "'+sweep.trials=[{algo.lr:1e-3,algo.entropy:0.1},{algo.lr:3e-3,algo.entropy:0.2}]'"
        raise ConfigError(f"each must set the same keys, and no other axis's, as in {example}.", f"sweep.{TRIALS}")
    return [{key: trial[key] for key in settings[0]} for trial in settings]


def columns(sweep: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """The values of each dotted key, also of those that the trials set."""
    trials = sweep.get(TRIALS, [{}])
    plain = {key: list(values) for key, values in sweep.items() if key != TRIALS}
    return plain | {key: [trial[key] for trial in trials] for key in trials[0]}


def multirun(key: str, values: Sequence[Any]) -> str:
    return f"Run them one after the other with --multirun {key}={','.join(map(str, values)).replace(' ', '')}"


def grid(sweep: Mapping[str, Sequence[Any]] | None) -> list[dict[str, Any]]:
    """Every combination of values, with the last key changing fastest. With no sweep, one empty setting."""
    axes = [values if key == TRIALS else [{key: x} for x in values] for key, values in (sweep or {}).items()]
    return [{key: x for part in parts for key, x in part.items()} for parts in itertools.product(*axes)]


def setting_name(values: Mapping[str, Any]) -> str:
    return ",".join(f"{key}={value}".replace(" ", "") for key, value in values.items())


def run_label(seed: int, setting: int | None = None) -> str:
    """What names one run of a job: its seed, and in a sweep also its setting."""
    return str(seed) if setting is None else f"{seed} of setting {setting}"


def share_a_program(first: Any, second: Any) -> bool:
    layouts = [(jax.tree.structure(x), list(map(np.shape, jax.tree.leaves(x)))) for x in (first, second)]
    return layouts[0] == layouts[1]


def split(variants: Sequence[Any]) -> tuple[Any, dict[int, np.ndarray]]:
    """The first of `variants`, and the leaves in which they differ: stacked, by their position among the leaves."""
    if not all(share_a_program(variants[0], other) for other in variants[1:]):
        raise ConfigError(f"some option {NOT_A_COEFFICIENT}")
    columns = enumerate(zip(*map(jax.tree.leaves, variants), strict=True))
    varied = {index: x for index, x in columns if any(not np.array_equal(x[0], other) for other in x[1:])}
    return variants[0], {index: _stacked(values) for index, values in varied.items()}


def _stacked(values: Sequence[Any]) -> np.ndarray:
    """Python's floats are 32-bit even in 64-bit mode, as they are in a job without a sweep."""
    stacked = np.stack(values)
    return stacked.astype(np.float32 if type(values[0]) is float else jax.dtypes.canonicalize_dtype(stacked.dtype))


def joined(common: Any, varied: Mapping[int, Any]) -> Any:
    """The inverse of `split`, for one variant."""
    leaves, structure = jax.tree.flatten(common)
    return jax.tree.unflatten(structure, [varied.get(index, leaf) for index, leaf in enumerate(leaves)])

"""Warnings about arguments of a comparison that would change nothing. It loads no JAX."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from jaxmarl_social.cli.comparison.entries import Method
from jaxmarl_social.core.settings import overlap
from jaxmarl_social.jobs.comparison.config import CompareConfig

_OF_TUNING = ("tune_on", "tuning_seeds", "space")


def warn_of_unused(
    typed: Mapping[str, Any],
    config: CompareConfig,
    games: Mapping[str, Mapping[str, Any]],
    methods: Mapping[str, Method],
) -> None:
    for note in dict.fromkeys(_notes(typed, config, games, methods)):
        warnings.warn(note, stacklevel=2)


def _notes(
    typed: Mapping[str, Any],
    config: CompareConfig,
    games: Mapping[str, Mapping[str, Any]],
    methods: Mapping[str, Method],
) -> Iterator[str]:
    for key, value in typed.items():
        if config.trials == 1 and key.partition(".")[0] in _OF_TUNING:
            yield f"{key} has no effect, as trials=1 tunes nothing."
        if key.startswith("env.") and all(game.get(key, value) != value for game in games.values()):
            yield f"{key} has no effect, as every entry of games= sets its own."
        for label, method in methods.items():
            for overruled in method.values:
                if key.startswith("algo.") and overlap(key, overruled) and len(key) <= len(overruled):
                    yield f"{overruled} of the method {label} has no effect, as {key} is given for all methods."

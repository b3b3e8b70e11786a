"""The request of a round robin of learners: its options, its game and its methods. This module loads no JAX."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.entries import LearnerObject, blamed_on, method_keys, read_methods, split_job_keys
from jaxmarl_social.config.hardware import Hardware
from jaxmarl_social.config.methods import Method
from jaxmarl_social.config.request import Request, resolve
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static
from jaxmarl_social.core.settings import overlap

_SHARED_KEYS = ("env", "tuned")
_MOST_METHODS = 100


class RoundRobinConfig(OptionSet):
    """The keys of the round robin, but for those that it hands on to every method.

    Attributes:
        updates: the episodes of a trial, after each of which both learners update. By default a pair has its
            meta-shaper's `episodes`, or else the most that the train command would give one of its two methods.
        num_envs: by default those of a pair's meta-shaper, if that plays the game, or else the most that either has.
        rollout_steps: by default the game's horizon.
        meta_updates: the updates of a meta-shaper's own training.
    """

    methods: Any = static(None)
    seeds: int = static(16, at_least=1, at_most=100_000)
    seed: int = static(0, at_least=0, below=2**31)
    updates: int | None = static(None, at_least=1, at_most=10**7)
    num_envs: int | None = static(None, at_least=1, at_most=10**8)
    rollout_steps: int | None = static(None, at_least=1, at_most=10**7)
    meta_updates: int = static(300, at_least=1, at_most=10**7)
    score: Literal["trial", "trial_end"] = static("trial")


class RoundRobinRequest(NamedTuple):
    """The config of the round robin job."""

    config: RoundRobinConfig
    methods: dict[str, Method]  # by label
    shared: dict[str, Any]  # the dotted keys that choose the game, and `tuned`
    out: Path | None
    hardware: Hardware
    config_dir: Path | None

    def run_request(self, method: str, values: Mapping[str, Any] = {}) -> Request:
        """The request of a run that would train the method alone, with further `values`."""
        return resolve({**self.shared, **method_keys(self.methods[method]), **values}, self.config_dir)


def read_round_robin(arguments: Arguments) -> RoundRobinRequest:
    """Checks all that can be checked without building a game or a learner."""
    settings, shared, out, hardware = split_job_keys(arguments.values, _SHARED_KEYS)
    config = RoundRobinConfig.from_config(settings)
    methods = read_methods(config.methods, arguments.config_dir)
    if len(methods) > _MOST_METHODS:
        raise ConfigError(f"lists {len(methods):,}, and at most {_MOST_METHODS} can meet.", "methods")
    resolve(shared, arguments.config_dir)  # A mistake in the game is no method's fault.
    request = RoundRobinRequest(config, methods, shared, out, hardware, arguments.config_dir)
    for label, method in methods.items():
        with blamed_on(f"methods.{label}"):
            if method.wrappers:
                raise ConfigError("brings wrappers, but both seats play one game. Use algo.reward_transforms.")
            request.run_request(label)
        if not isinstance(method, LearnerObject):
            _warn_of_overruled(label, method, config)
    return request


def _warn_of_overruled(label: str, method: Method, config: RoundRobinConfig) -> None:
    reasons = {
        "pool": "the other method is the opponent",
        "rollout_steps": "both seats play episodes of the round robin's rollout_steps",
    }
    if config.num_envs:
        reasons["num_envs"] = "the round robin's num_envs holds for every pair"
    if config.updates:
        reasons["episodes"] = "the round robin's updates holds for every pair"
    for option, reason in reasons.items():
        if any(value and overlap(key, f"algo.{option}") for key, value in method.values.items()):
            warnings.warn(f"methods.{label}: {option} has no effect, as {reason}.", stacklevel=2)

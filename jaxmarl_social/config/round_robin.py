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
from jaxmarl_social.learners.methods import mechanism_for_one_seat

_SHARED_KEYS = ("env", "tuned")
_MOST_METHODS = 100


class RoundRobinConfig(OptionSet):
    """Let each pair of methods learn against each other from the start, in a game of two seats.

    One such training of one seed is a trial. A pair's result depends only on its two methods and on your options, so
    pairs may differ in length unless you set `updates`.

    - A meta-shaper is first trained against each learner that it meets, which takes thousands of trials. When two
      shapers meet, each was trained against its own `co_learner`.
    - Two exact learners with the same `gamma` are scored on the game's closed form, after one unscored episode. All
      other pairs are scored on sampled play.
    - A cell is the interquartile mean over seeds. If the seats differ, a seed's value is its mean over both seats.
    - A method has diverged if its weights turn non-finite in at least half of its trials against its own copy. It is
      then ranked last, and counts in no other method's score. Any other lost trial is left out of its cell.

    Attributes:
        methods: Up to 100 methods, written as for `compare`. They take their tuned defaults, except for any `pool`.
        seeds: The number of trials for each pair.
        seed: The first seed.
        updates: The number of episodes in a trial. Both learners update after each. By default a pair takes its
            meta-shaper's `episodes`, or else the longer of its two methods' usual trainings.
        num_envs: The number of games that a trial plays at once. By default a pair takes the number of its meta-shaper,
            if that samples the game, or else the larger of its two methods' numbers.
        rollout_steps: The number of steps in an episode, by default the game's horizon.
        meta_updates: The number of updates in a meta-shaper's own training.
        score: What the tables show: the reward per step over a whole `trial`, or over its last tenth with `trial_end`.

    Other keys:
        env: The game and its options, as in training.
        tuned: `tuned=false` leaves out the methods' tuned defaults.
        out: The folder, by default `runs/round_robin-<time>`. Running the same command with the same folder plays only
            the unfinished pairs.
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
            if method.mechanism:
                raise mechanism_for_one_seat(method.mechanism)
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

"""From the arguments of the round robin to an algorithm for each method, as the train command would build it."""

import functools
import warnings
from typing import TYPE_CHECKING, Any

from jaxmarl_social.cli.comparison.entries import Method, read_methods
from jaxmarl_social.cli.comparison.request import naming
from jaxmarl_social.config.arguments import Arguments
from jaxmarl_social.config.request import Request, resolve
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.settings import overlap
from jaxmarl_social.jobs.configs import Entrant, RoundRobinConfig
from jaxmarl_social.jobs.train import plan_request

if TYPE_CHECKING:
    from jaxmarl_social.learners.base import Algorithm

SHARED_KEYS = ("env", "tuned")
MOST_METHODS = 100


def read_entrants(config: RoundRobinConfig, arguments: Arguments) -> dict[str, Entrant]:
    """`arguments` hold the `SHARED_KEYS`. It loads no JAX until an entrant is built."""
    methods = read_methods(config.methods, arguments.config_dir)
    if len(methods) > MOST_METHODS:
        raise ConfigError(f"lists {len(methods):,}, and at most {MOST_METHODS} can meet.", "methods")
    arguments = arguments._replace(values={**arguments.values, "out": f"{config.out}/.none"})
    resolve(arguments.values, arguments.config_dir)
    return {name: _entrant(name, method, config, arguments) for name, method in methods.items()}


def _entrant(name: str, method: Method, config: RoundRobinConfig, arguments: Arguments) -> Entrant:
    def request(**more: Any) -> Request:
        values = {**arguments.values, "algo": method.learner, **method.values, **more}
        return resolve(values, arguments.config_dir)

    @functools.cache
    def build(updates: int) -> "Algorithm":
        with naming("methods", name, "algo"):
            return plan_request(request(updates=updates)).experiment.algorithm

    with naming("methods", name, "algo"):
        if method.wrappers:
            raise ConfigError("brings wrappers, but both seats play one game. Use algo.reward_transforms.")
        settings = request().settings
    _warn_of_overruled(name, method, config)
    is_meta_shaper = settings["algo"].get("name") == "meta_shaper"
    episodes = settings["algo"].get("episodes") if is_meta_shaper else None
    return Entrant(episodes or settings["updates"], is_meta_shaper, build)


def _warn_of_overruled(name: str, method: Method, config: RoundRobinConfig) -> None:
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
            warnings.warn(f"methods.{name}: {option} has no effect, as {reason}.", stacklevel=2)

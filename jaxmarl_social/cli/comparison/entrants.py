"""From the arguments of the round robin to an algorithm for each method, as the train command would build it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jaxmarl_social.cli.arguments import Arguments
from jaxmarl_social.cli.comparison.entries import Method, read_methods
from jaxmarl_social.cli.comparison.request import naming
from jaxmarl_social.cli.request import Request, plan_request, read_request
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.workflows.configs import RoundRobinConfig

if TYPE_CHECKING:
    from jaxmarl_social.algorithms.base import Algorithm

SHARED_KEYS = ("env", "tuned")


def read_entrants(config: RoundRobinConfig, arguments: Arguments) -> tuple[RoundRobinConfig, dict[str, Request]]:
    """`arguments` hold the `SHARED_KEYS`. The config comes back with its `updates`. It loads no JAX."""
    methods = read_methods(config.methods, arguments.config_dir)

    def request(name: str, method: Method, **more: Any) -> Request:
        with naming("methods", name, "algo"):
            if method.wrappers:
                raise ConfigError("brings wrappers, but both seats play one game. Use algo.reward_transforms.")
            values = {**arguments.values, "algo": method.learner, **method.values, **more}
            return read_request(arguments._replace(values=values | {"out": f"{config.out}/.none"}), "", "")

    read_request(arguments._replace(values={**arguments.values, "out": f"{config.out}/.none"}), "", "")
    alone = [request(name, method).settings for name, method in methods.items()]
    trials = [own["algo"].get("episodes", 20) for own in alone if own["algo"].get("name") == "meta_shaper"]
    config = config.replace(updates=config.updates or (trials[0] if trials else max(own["updates"] for own in alone)))
    return config, {name: request(name, method, updates=config.updates) for name, method in methods.items()}


def built(requests: Mapping[str, Request], arguments: Arguments) -> dict[str, "Algorithm"]:
    algorithms = {}
    for name, request in requests.items():
        with naming("methods", name, "algo"):
            algorithms[name] = plan_request(request, arguments).experiment.algorithm
    return algorithms

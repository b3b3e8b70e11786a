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


def read_entrants(config: RoundRobinConfig, arguments: Arguments) -> tuple[int, dict[str, Request]]:
    """A trial's updates, and each method's request. `arguments` hold the `SHARED_KEYS`. It loads no JAX."""
    methods = read_methods(config.methods, arguments.config_dir)

    def request(name: str, method: Method, **more: Any) -> Request:
        with naming("methods", name, "algo"):
            if method.wrappers:
                raise ConfigError("brings wrappers, but both seats play one game. Use algo.reward_transforms.")
            values = {**arguments.values, "algo": method.learner, **method.values, **more}
            return read_request(arguments._replace(values=values | {"out": f"{config.out}/.none"}), "", "")

    read_request(arguments._replace(values={**arguments.values, "out": f"{config.out}/.none"}), "", "")
    alone = [request(name, method).settings for name, method in methods.items()]
    shapers = [own["algo"] for own in alone if own["algo"].get("name") == "meta_shaper"]
    trials = [own["episodes"] for own in shapers if "episodes" in own]
    updates = config.updates or (trials[0] if trials else max(own["updates"] for own in alone))
    return updates, {name: request(name, method, updates=updates) for name, method in methods.items()}


def built(requests: Mapping[str, Request], arguments: Arguments) -> dict[str, "Algorithm"]:
    algorithms = {}
    for name, request in requests.items():
        with naming("methods", name, "algo"):
            algorithms[name] = plan_request(request, arguments).experiment.algorithm
    return algorithms

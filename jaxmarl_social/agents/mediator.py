"""The trained mediator of a game, which agents carry among their params."""

from collections.abc import Sequence
from typing import Any

import jax

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.wrappers.mediator import Mediator, bound, mediator_of

NETWORK = MLP(hidden=(32,))
_KEY = "mediator"


def mediators_policy(mediator: Mediator) -> NetworkPolicy:
    return NetworkPolicy(network=NETWORK, action_space=mediator.plain_game.action_space)


def carrying(agent: Agent, params: Any) -> Agent:
    """`agent`, which brings the mediator with these `params` to its matches. With None, it brings none."""
    if params is None:
        return agent
    if not isinstance(agent.params, dict):
        raise ConfigError("the mediator is saved among the agents' params, so they must be a dict.")
    return agent.replace(params=agent.params | {_KEY: params})


def brought_by(agents: Sequence[Agent]) -> Any:
    """The params of the first mediator that one of `agents` carries, or None."""

    def carries(params: Any) -> bool:
        return isinstance(params, dict) and _KEY in params

    found = jax.tree.leaves([agent.params for agent in agents], is_leaf=carries)
    return next((params[_KEY] for params in found if carries(params)), None)


def mediated(env: Env, params: Any) -> Env:
    """`env` with the mediator of these `params`. It is unchanged if it has no mediator, or if they are None."""
    if params is None or (mediator := mediator_of(env)) is None:
        return env
    return bound(env, Agent(policy=mediators_policy(mediator), seats=tuple(range(mediator.num_agents)), params=params))

"""A game as a smooth function of a few numbers for each seat, and the way between those numbers and agents."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.base import Agent
from jaxmarl_social.agents.mlp import MLP
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.core.arrays import merge_seats, repeat
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.closed_form import iterated_returns
from jaxmarl_social.envs.continuous import ContinuousGame
from jaxmarl_social.envs.matrix import MatrixGame
from jaxmarl_social.envs.observation import Observation

LOWEST_LOG_PROB = -60.0  # stands for an action that is never taken


class ClosedForm:
    """`weights` are `[seats, size]`."""

    size: int
    scale: Any  # from a value to a reward for each step
    initial_std: float  # of the weights that the papers start from

    def __init__(self, env: Any, gamma: Any) -> None:
        self.env, self.gamma = env, gamma

    def values(self, weights: Array) -> Array:
        """Each seat's expected return, `[seats]`."""
        raise NotImplementedError

    def behaviour(self, weights: Array) -> Array:
        """What the weights do, as `[seats, size]` numbers around 0."""
        raise NotImplementedError

    def divergence(self, old: Array, new: Array) -> Array:
        """How far each seat's play has moved, `[seats]`."""
        raise NotImplementedError

    def agent(self, params: Array, seat: int) -> Agent:
        """What plays one seat's weights in the game itself."""
        raise NotImplementedError

    def rewards(self, players: Sequence[Any]) -> Array:
        """What each seat earns for a step, `[seats]`."""
        return self.scale * self.values(self.weights_of(players))

    def weights_of(self, players: Sequence[Any]) -> Array:
        """The weights that play as `players` do, whatever parameters they have. Together they cover every seat."""
        check_readable(players)
        with jax.default_matmul_precision("float32"):
            return merge_seats([self._read(player) for player in players], [player.seats for player in players])

    def _read(self, agent: Agent) -> Array:
        raise NotImplementedError

    def _linear_agent(self, kernel: Array, bias: Array, seat: int, greedy: bool) -> Agent:
        policy = NetworkPolicy(network=MLP(hidden=()), action_space=self.env.action_space, greedy=greedy)
        return Agent(policy=policy, seats=(seat,), params={"network": {"output": {"kernel": kernel, "bias": bias}}})


class Iterated(ClosedForm):
    """A matrix game that goes on with the probability `gamma`, as in Foerster et al. 2018.

    A seat has a logit for each thing that it can see and each action but the last: five in a 2 x 2 game.
    """

    initial_std = 1.0

    def __init__(self, env: MatrixGame, gamma: Any) -> None:
        super().__init__(env, gamma)
        self.choices, self.scale = env.action_space.choices, 1 - gamma
        self.size = (1 + self.choices**2) * (self.choices - 1)
        self._legal = np.arange(self.choices) < np.array(env.table_shape)[:, None]

    def values(self, weights: Array) -> Array:
        return iterated_returns(self.env.payoffs, jnp.exp(self._log_probs(weights)), self.gamma)

    def behaviour(self, weights: Array) -> Array:
        return 2 * jnp.exp(self._log_probs(weights))[..., :-1].reshape(weights.shape) - 1

    def divergence(self, old: Array, new: Array) -> Array:
        """`KL(old || new)`, summed over the states, in a form that keeps its precision near 0."""
        log_ratio = self._log_probs(new) - (log_probs := self._log_probs(old))
        return (jnp.exp(log_probs) * (jnp.expm1(log_ratio) - log_ratio)).sum((1, 2))

    def agent(self, params: Array, seat: int) -> Agent:
        return self._linear_agent(self._logits(params), jnp.zeros(self.choices, jnp.float32), seat, greedy=False)

    def _logits(self, weights: Array) -> Array:
        logits = weights.reshape(*weights.shape[:-1], -1, self.choices - 1)
        return jnp.concatenate([logits, jnp.zeros_like(logits[..., :1])], -1)

    def _log_probs(self, weights: Array) -> Array:
        return jax.nn.log_softmax(jnp.where(self._legal[:, None], self._logits(weights), 1e3 * LOWEST_LOG_PROB))

    def _read(self, agent: Agent) -> Array:
        def asked(view: Array) -> Array:
            timestep = self.env.timestep(Observation(vector=repeat(view, 2)), 0, action_mask=self._legal)
            return agent(agent.initial_memory(_any_key()), timestep)[0].logits

        views = jnp.eye(1 + self.choices**2, dtype=jnp.float32)
        log_probs = jnp.maximum(jax.vmap(asked, out_axes=1)(views), LOWEST_LOG_PROB)
        return (log_probs[..., :-1] - log_probs[..., -1:]).reshape(-1, self.size)


class OneShot(ClosedForm):
    """One step of a `ContinuousGame`. A seat's weight is its number, and another kind of player's its mean opening."""

    size, scale, initial_std = 1, 1.0, 0.1

    def values(self, weights: Array) -> Array:
        return self.env.payoffs(weights[:, 0])

    def behaviour(self, weights: Array) -> Array:
        space = self.env.action_space
        return (2 * weights - space.low - space.high) / (space.high - space.low)

    def divergence(self, old: Array, new: Array) -> Array:
        return 0.5 * ((new - old) ** 2).sum(1)

    def agent(self, params: Array, seat: int) -> Agent:
        kernel = jnp.zeros((*self.env.observation_space.vector.shape, 1), jnp.float32)
        return self._linear_agent(kernel, self.behaviour(params), seat, greedy=True)

    def _read(self, agent: Agent) -> Array:
        return agent(agent.initial_memory(_any_key()), self.env.reset(_any_key())[1])[0].mean()


def closed_form(env: Env, gamma: Any) -> ClosedForm:
    if isinstance(env, ContinuousGame):
        return OneShot(env, gamma)
    if isinstance(env, MatrixGame) and env.num_agents == 2 and env.fixed_length:
        return Iterated(env, gamma)
    raise ConfigError(
        "an exact learner needs a game with a closed form: a matrix game of two seats, tandem or cournot, without "
        "wrappers."
    )


def check_readable(players: Sequence[Any]) -> None:
    for player in players:
        if not isinstance(player, Agent) or player.policy._remembers(player.params):
            raise ConfigError(
                "an exact learner needs the others' policies in closed form, but the player in seat "
                f"{player.seats[0]} has memory, or is drawn from several. Use one without, or a sampled learner."
            )


def _any_key() -> Array:
    return jax.random.key(0)

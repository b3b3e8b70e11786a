"""The test that every network must pass, yours too."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.agents.layer_state import is_layer_state, without_dropout
from jaxmarl_social.agents.network_policy import NetworkPolicy
from jaxmarl_social.agents.networks import Network
from jaxmarl_social.core.arrays import take, take_seats
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.contract import random_play
from jaxmarl_social.envs.observation import Observation, seen_by

GAMES, STEPS, NEW_EPISODE = 4, 6, 3


def check_network(network: Any, env: Env) -> None:
    """Raise an `AssertionError` that names the cause unless learners can train `network` on `env`.

    `network` is a flax module, a `Network` or a registered name. On a few steps of random play, its shapes must be
    right and its outputs finite, no row of a batch may depend on another, its memory must be cleared when an episode
    begins and carried within one, and every layer must get a gradient.
    """
    if not isinstance(env, Env):
        raise ConfigError(f"must be a game, such as make('ipd'); got {env!r}.", "env")
    init_key, play_key, noise_key = jax.random.split(jax.random.key(0), 3)
    obs = jax.jit(lambda key: random_play(env, key, GAMES, STEPS).obs)(play_key)
    try:
        network = Network.from_config(network).fitted_to(env.observation_space)
        policy = NetworkPolicy(network=network, action_space=env.action_space)
        params = jax.jit(lambda key: _perturbed(policy.init(key, env.observation_space)["network"], noise_key))(
            init_key
        )
        checks = _Checks(network, params, obs, env.num_agents)
        checks.check_shapes()
        checks.check_rows()
        checks.check_memory()
        checks.check_gradients()
    except ConfigError as error:
        raise AssertionError(error.problem) from None


class _Checks:
    """A network on `[STEPS, GAMES, seats]` observations, in which every game starts again at `NEW_EPISODE`."""

    def __init__(self, network: Network, params: Any, obs: Observation, seats: int) -> None:
        self.network, self.params, self.obs, self.seats = network, params, obs, seats
        self.memory = network.initial_memory(GAMES, seats)
        self.first = jnp.zeros((STEPS, GAMES), bool).at[NEW_EPISODE].set(True)
        self.unroll = jax.jit(network.unroll)

    def require(self, condition: Any, problem: str) -> None:
        if not condition:
            raise AssertionError(f"{self.network.named_class.__name__} {problem}")

    def check_shapes(self) -> None:
        outputs, memories = self.unroll(self.params, self.memory, self.obs, self.first)
        wanted, found = [STEPS, GAMES, self.seats], list(outputs.shape[:-1])
        self.require(found == wanted, f"must keep the leading axes [time, games, seats], {wanted}, but gives {found}.")
        after = jax.tree.map(lambda x: (STEPS, *x.shape), self.memory)
        self.require(
            jax.tree.map(jnp.shape, memories) == after,
            f"must return its memory after each step, {after}, but returns {jax.tree.map(jnp.shape, memories)}.",
        )
        self.require(np.isfinite(outputs).all(), "gives outputs that are not finite.")

    def check_rows(self) -> None:
        """One seat of one game must get the outputs alone that it gets in the batch, with and without dropout."""
        seats = range(self.seats) if self.network.joins_seats else [self.seats - 1]
        obs, first = take_seats((seen_by(self.obs, seats, axis=2), self.first), [GAMES - 1], axis=1)
        memory = self.network.initial_memory(1, len(seats))
        for params in (without_dropout(self.params), self.params):
            in_batch = self.unroll(params, self.memory, self.obs, self.first)[0][:, -1:, -len(seats) :]
            self.require(
                self.agree(self.unroll(params, memory, obs, first)[0], in_batch),
                "mixes the rows of a batch, so a seat's action would depend on other games or seats. Look for a "
                "mean, a softmax, a reshape or a random draw along the batch axis.",
            )

    def check_memory(self) -> None:
        """The whole sequence at once, as a learner replays it, must match one step at a time, as it was played."""
        replayed = self.unroll(self.params, self.memory, self.obs, self.first)[0]
        step, memory = jax.jit(self.network.step), self.memory
        for time in range(STEPS):
            if time == NEW_EPISODE:
                memory = self.network.next_episode(memory, self.memory)
            outputs, memory = step(self.params, memory, take(self.obs, time))
            if time < NEW_EPISODE or self.memory is None:
                problem = "gives other outputs step by step than for a whole sequence. Only its memory may join steps."
            else:
                problem = "never clears its memory. It must do so before the steps that `first` marks."
            self.require(self.agree(outputs, replayed[time]), problem)

    def check_gradients(self) -> None:
        """On observations with noise, so that a layer is not blamed for a feature that random play leaves at 0."""
        obs = _perturbed(self.obs._replace(links=None), jax.random.key(1))._replace(links=self.obs.links)

        def loss(params: Any) -> Array:
            return jnp.sin(self.network.unroll(params, self.memory, obs, self.first)[0]).sum()

        by_layer: dict[str, list[np.ndarray]] = {}
        for path, grad in jax.tree.leaves_with_path(jax.jit(jax.grad(loss))(without_dropout(self.params))):
            if grad.size and not is_layer_state(path):
                by_layer.setdefault(_layer_name(path), []).append(np.asarray(grad))
        broken = [name for name, grads in by_layer.items() if not all(np.isfinite(x).all() for x in grads)]
        self.require(not broken, f"has gradients that are not finite in {', '.join(broken)}.")
        unreached = [name for name, grads in by_layer.items() if not any(x.any() for x in grads)]
        self.require(
            not unreached,
            f"gets no gradient in {', '.join(unreached)}, which would never be trained. Look for a result that is "
            "not used, a stop_gradient, or a step such as argmax or round.",
        )

    def agree(self, outputs: Array, expected: Array) -> bool:
        """To rounding, which bfloat16 and an accelerator's matrix products make coarse."""
        is_coarse = getattr(self.network, "dtype", None) == "bfloat16" or jax.default_backend() != "cpu"
        return bool(np.abs(outputs - expected).max() <= (2e-2 if is_coarse else 1e-4) * np.abs(expected).max())


def _perturbed(tree: Any, key: Array) -> Any:
    """With a little noise, so that a layer that starts at 0 hides nothing behind it."""
    leaves, structure = jax.tree.flatten_with_path(tree)
    noisy = [
        x if is_layer_state(path) else x + 0.05 * jax.random.normal(leaf_key, x.shape, jnp.float32)
        for (path, x), leaf_key in zip(leaves, jax.random.split(key, len(leaves)), strict=True)
    ]
    return jax.tree.unflatten(structure, noisy)


def _layer_name(path: tuple) -> str:
    """Its kernel and bias count as one layer. Any other parameter goes by its full name."""
    name = jax.tree_util.keystr(path, simple=True, separator=".").removeprefix("module.")
    return name.removesuffix(".kernel").removesuffix(".bias")

"""A JaxMARL environment that answers in arrays by seat."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.interop.inward.actions import Actions
from jaxmarl_social.interop.inward.families import family_of
from jaxmarl_social.interop.inward.layers import layers_of, step_without_reset
from jaxmarl_social.interop.inward.making import refusing


class Perception(NamedTuple):
    """What the seats have to act on."""

    obs: Observation
    critic_obs: Observation | None
    action_mask: Any
    acting: Any


class Outcome(NamedTuple):
    reward: Array  # [seats]
    done: Array  # [seats]
    ended: Array
    infos: dict[str, Array]  # scalars, or [seats]


class Guest:
    """Plays a JaxMARL environment. It traces a reset and a step at once, to refuse an unfit one before training.

    Attributes:
        keeps_last_state: false if the step that ends an episode also resets it.
        blank: the shapes of an `Outcome`.
    """

    def __init__(self, env: Any) -> None:
        self.env = env
        with refusing(f"the agents, observations or actions of {type(env).__name__} cannot be played"):
            self.family, step = family_of(layers_of(env)), step_without_reset(env)
            self.keeps_last_state, self._step = step is not None, step or env.step
            with jax.ensure_compile_time_eval():
                self.actions = Actions([env.action_space(agent) for agent in env.agents])
            key, space = jax.random.key(0), self.actions.space
            state = jax.eval_shape(self.reset, key)[0]
            actions = jax.eval_shape(lambda: space.sample(key, (len(env.agents),)))
            self.blank: Outcome = jax.eval_shape(self.step, key, state, actions)[2]
            seen = jax.eval_shape(lambda: self.family.observations(env.reset(key)[0]))
        shapes = {tuple(x.shape for x in jax.tree.leaves(tree)) for tree in seen}
        self.symmetric = len(shapes) == 1 and self.actions.alike and self.family.alike

    def __reduce__(self) -> Any:
        return guest_of, (self.env,)

    def reset(self, key: Array) -> tuple[Any, Perception]:
        obs, state = self.env.reset(key)
        state = jax.tree.map(lambda x: jnp.asarray(x).astype(jnp.asarray(x).dtype), state)  # No weak types.
        return state, self._view(obs, state)

    def step(self, key: Array, before: Any, actions: Array) -> tuple[Any, Perception, Outcome]:
        obs, state, rewards, dones, infos = self._step(key, before, self.family.joint(self.actions.theirs(actions)))
        state = jax.tree.map(lambda new, old: jnp.asarray(new).astype(old.dtype), state, before)
        ended = jnp.reshape(dones["__all__"], ()).astype(bool)
        done = _stacked([dones.get(agent, ended) for agent in self.family.agents]).astype(bool)
        outcome = Outcome(_stacked(self.family.by_agent(rewards)), done, ended, self._numbers(infos or {}))
        return state, self._view(obs, state), outcome

    def _view(self, obs: Any, state: Any) -> Perception:
        rows = [jnp.concatenate(_flat_leaves(tree), dtype=jnp.float32) for tree in self.family.observations(obs)]
        vector = jnp.stack([jnp.pad(row, (0, max(map(len, rows)) - len(row))) for row in rows])
        world = obs.get("world_state") if isinstance(obs, Mapping) else None
        if world is not None:
            each_has_one = world.ndim > 1 and len(world) == len(rows)
            world = world.reshape(len(rows), -1) if each_has_one else jnp.tile(world.ravel(), (len(rows), 1))
            world = Observation(vector=world.astype(jnp.float32))
        mask = self.actions.mask(self.family.legal(state)) if isinstance(self.actions.space, Discrete) else True
        return Perception(Observation(vector=vector), world, mask, self.family.acting(state))

    def _numbers(self, infos: Mapping[Any, Any], prefix: str = "") -> dict[str, Array]:
        """The infos that are a number, or one for each agent. Those of the log wrappers only repeat our returns."""
        agents, numbers = self.family.agents, {}
        for name, value in infos.items():
            if str(name).startswith("returned_"):
                continue
            if isinstance(value, Mapping) and all(_is_numbers(value.get(agent), 1) for agent in agents):
                numbers[f"{prefix}{name}"] = _stacked(self.family.by_agent(value))
            elif isinstance(value, Mapping):
                numbers |= self._numbers(value, f"{prefix}{name}/")
            elif _is_numbers(value, 1) or (_is_numbers(value, len(agents)) and jnp.squeeze(value).ndim == 1):
                numbers[f"{prefix}{name}"] = jnp.squeeze(jnp.asarray(value, jnp.float32))
        return numbers


@functools.cache
def guest_of(env: Any) -> Guest:
    """One for each environment, so that equal games are equal and compile once."""
    return Guest(env)


def _stacked(scalars: list[Any]) -> Array:
    return jnp.stack([jnp.reshape(x, ()) for x in scalars], dtype=jnp.float32)


def _flat_leaves(tree: Any) -> list[Array]:
    return [jnp.ravel(x) for x in jax.tree.leaves(tree)]


def _is_numbers(value: Any, count: int) -> bool:
    if not (isinstance(value, int | float) or hasattr(value, "dtype")):
        return False
    return jnp.size(value) == count and not jax.dtypes.issubdtype(jnp.result_type(value), jax.dtypes.prng_key)

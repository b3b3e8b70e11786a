"""Our games as PettingZoo parallel environments."""

import math
import operator
import secrets
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.interop import outward

_BASE: Any = outward.peer("pettingzoo").ParallelEnv
_SPACES = outward.peer("gymnasium.spaces")
ByAgent = dict[str, Any]


class AsPettingZoo(_BASE):
    """`env` with flat observations by agent name. Every agent stays listed until the episode ends.

    Each agent's `infos` has `active`, `raw_reward` and, for discrete actions, `action_mask`.
    Until it is given a seed, each episode draws its own, so that copies of it play different ones.
    """

    def __init__(self, env: Env, render_mode: str | None = None) -> None:
        modes = ["rgb_array"] if env.can_render else []
        self.metadata = {"name": "jaxmarl_social", "render_modes": modes, "is_parallelizable": True}
        if render_mode not in (None, *modes):
            raise ConfigError("must be None, or 'rgb_array' for a game with pictures.", "render_mode")
        self.env, self.render_mode, self.possible_agents = env, render_mode, outward.agent_names(env)
        self.agents: list[str] = []
        size = outward.flat_size(env)
        self.observation_spaces = {name: _SPACES.Box(-np.inf, np.inf, (size,)) for name in self.possible_agents}
        self.action_spaces = {name: outward.action_space(env, _SPACES) for name in self.possible_agents}
        self.state_space = _SPACES.Box(-np.inf, np.inf, (env.num_agents * size,))
        self._seeded = False
        self._state: Any = None

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._key, self._seeded = _key_of(seed), True
        elif not self._seeded:
            self._key = _key_of(secrets.randbits(64))
        self._key, self._state, shown = _reset(self.env, self._key)
        self.agents = list(self.possible_agents)
        observations, *_, infos = self._results(*jax.device_get(shown))
        return observations, infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ...]:
        if not self.agents:
            raise RuntimeError("No episode is running: call reset.")
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise ValueError(f"Every agent needs an action, even one that is not active; {missing} have none.")
        joint = np.stack([self._action(agent, actions[agent]) for agent in self.agents])
        self._key, self._state, shown = _step(self.env, self._key, self._state, joint)
        rows, timestep = jax.device_get(shown)
        self.agents = [] if timestep.done else self.agents
        return self._results(rows, timestep)

    def state(self) -> np.ndarray:
        """Every agent's observation, one after the other."""
        self._check_started()
        return self._rows.flatten()

    def render(self) -> np.ndarray | None:
        if self.render_mode is None:
            return None
        self._check_started()
        return self.env.render(self._state)

    def _check_started(self) -> None:
        if self._state is None:
            raise RuntimeError("No episode has begun: call reset.")

    def _action(self, agent: str, given: Any) -> np.ndarray:
        """Casting or reshaping anything else would play an action that was not meant."""
        space, action = self.env.action_space, np.asarray(given)
        discrete = isinstance(space, Discrete)
        fits = action.size == math.prod(space.shape) and action.dtype.kind in "biuf" and np.isfinite(action).all()
        if not fits or (discrete and (action != action.astype(np.int32)).any()):
            raise ValueError(f"{given!r} is no action of {agent}, whose space is {self.action_spaces[agent]}.")
        return action.astype(np.int32 if discrete else np.float32).reshape(space.shape)

    def _results(self, rows: np.ndarray, timestep: Any) -> tuple[ByAgent, ...]:
        self._rows, seats, infos = np.array(rows), len(rows), []
        for seat in range(seats):
            infos.append({"active": bool(timestep.active[seat]), "raw_reward": float(timestep.raw_reward[seat])})
            if timestep.action_mask is not None:
                mask = timestep.action_mask[seat].astype(np.int8)
                if mask.ndim > 1:
                    sizes = self.env.action_space.sizes  # type: ignore[attr-defined]
                    mask = tuple(row[:size] for row, size in zip(mask, sizes, strict=True))
                infos[-1]["action_mask"] = mask
        ends = ([bool(end)] * seats for end in (timestep.terminated, timestep.truncated))
        columns = (self._rows.copy(), timestep.reward.tolist(), *ends, infos)
        return tuple(dict(zip(self.possible_agents, column, strict=True)) for column in columns)


def _key_of(seed: Any) -> Array:
    """JAX keeps only a seed's lowest 32 bits, so the seeds outside that range are hashed."""
    try:
        seed = operator.index(seed)
    except TypeError:
        raise ConfigError(f"must be a whole number or None, got {seed!r}.", "seed") from None
    if 0 <= seed < 2**32:
        return jax.random.key(seed)
    first, second = np.random.SeedSequence([int(seed < 0), abs(seed)]).generate_state(2)
    return jax.random.fold_in(jax.random.key(first), second)


@jax.jit
def _reset(env: Env, key: Array) -> tuple[Array, Any, tuple[Array, TimeStep]]:
    key, reset_key = jax.random.split(key)
    state, timestep = env.reset(reset_key)
    return key, state, (outward.flat_rows(timestep.obs), timestep)


@jax.jit
def _step(env: Env, key: Array, state: Any, actions: Array) -> tuple[Array, Any, tuple[Array, TimeStep]]:
    key, step_key = jax.random.split(key)
    state, timestep = env.step(step_key, state, actions)
    return key, state, (outward.flat_rows(timestep.obs), timestep)

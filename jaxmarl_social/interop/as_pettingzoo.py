"""Our games as PettingZoo parallel environments."""

import secrets
from typing import Any, ClassVar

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
    """

    metadata: ClassVar = {"name": "jaxmarl_social", "render_modes": ["rgb_array"], "is_parallelizable": True}

    def __init__(self, env: Env, render_mode: str | None = None) -> None:
        if render_mode not in (None, *(["rgb_array"] if env.can_draw else [])):
            raise ConfigError("must be None, or 'rgb_array' for a game with pictures.", "render_mode")
        self.env, self.render_mode, self.possible_agents = env, render_mode, outward.agent_names(env)
        self.agents: list[str] = []
        size = outward.flat_size(env)
        self.observation_spaces = {name: _SPACES.Box(-np.inf, np.inf, (size,)) for name in self.possible_agents}
        self.action_spaces = {name: outward.action_space(env, _SPACES) for name in self.possible_agents}
        self._key = jax.random.key(secrets.randbits(32))

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        self._key, self._state, shown = _reset(self.env, self._key if seed is None else jax.random.key(seed))
        self.agents = list(self.possible_agents)
        observations, *_, infos = self._results(*jax.device_get(shown))
        return observations, infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ...]:
        if not self.agents:
            raise RuntimeError("No episode is running: call reset.")
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise ValueError(f"Every agent needs an action, even one that is not active; {missing} have none.")
        space = self.env.action_space
        joint = np.array(
            [actions[name] for name in self.agents], np.int32 if isinstance(space, Discrete) else np.float32
        )
        self._key, self._state, shown = _step(self.env, self._key, self._state, joint.reshape(-1, *space.shape))
        rows, timestep = jax.device_get(shown)
        self.agents = [] if timestep.done else self.agents
        return self._results(rows, timestep)

    def state(self) -> np.ndarray:
        """Every agent's observation, one after the other."""
        return self._rows.ravel()

    def render(self) -> np.ndarray | None:
        from jaxmarl_social.reporting.animation import Painter

        if self.render_mode is None:
            return None
        self.env.draw(jax.device_get(self._state), painter := Painter())
        return np.asarray(painter.picture(""))

    def _results(self, rows: np.ndarray, timestep: Any) -> tuple[ByAgent, ...]:
        self._rows, seats, infos = np.array(rows), len(rows), []
        for seat in range(seats):
            infos.append({"active": bool(timestep.active[seat]), "raw_reward": float(timestep.raw_reward[seat])})
            if timestep.action_mask is not None:
                mask = timestep.action_mask[seat].astype(np.int8)
                infos[-1]["action_mask"] = mask if mask.ndim == 1 else tuple(mask)  # type: ignore[assignment]
        ends = ([bool(end)] * seats for end in (timestep.terminated, timestep.truncated))
        columns = (self._rows.copy(), timestep.reward.tolist(), *ends, infos)
        return tuple(dict(zip(self.possible_agents, column, strict=True)) for column in columns)


@jax.jit
def _reset(env: Env, key: Array) -> tuple[Array, Any, tuple[Array, TimeStep]]:
    key, own = jax.random.split(key)
    state, timestep = env.reset(own)
    return key, state, (outward.flat_rows(timestep.obs), timestep)


@jax.jit
def _step(env: Env, key: Array, state: Any, actions: Array) -> tuple[Array, Any, tuple[Array, TimeStep]]:
    key, own = jax.random.split(key)
    state, timestep = env.step(own, state, actions)
    return key, state, (outward.flat_rows(timestep.obs), timestep)

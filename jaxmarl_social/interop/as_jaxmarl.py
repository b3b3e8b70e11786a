"""Our games as JaxMARL environments."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.interop import outward

_BASE: Any = outward.peer("jaxmarl.environments.multi_agent_env").MultiAgentEnv
_SPACES = outward.peer("jaxmarl.environments.spaces")
ByAgent = dict[str, Array]


@struct.dataclass
class State:
    done: Array
    step: Array
    game: Any
    timestep: TimeStep


class AsJaxMARL(_BASE):
    """`env` with flat observations by agent name. JaxMARL's `step` resets it, and `dones` joins both kinds of end.

    With `extras`, `infos` has `terminated`, `truncated`, `active` and `raw_reward`, each `[agents]`.
    """

    def __init__(self, env: Env, extras: bool = False) -> None:
        super().__init__(env.num_agents)
        self.env, self.extras, self.agents = env, extras, outward.agent_names(env)
        self.action_spaces = dict.fromkeys(self.agents, outward.action_space(env, _SPACES))
        self.observation_spaces = dict.fromkeys(self.agents, _SPACES.Box(-jnp.inf, jnp.inf, (outward.flat_size(env),)))

    @property
    def name(self) -> str:
        return type(self.env.game).__name__

    @property
    def agent_classes(self) -> dict[str, list[str]]:
        if self.env.symmetric:
            return {"agents": self.agents}
        return {f"team_{index}": [self.agents[seat] for seat in team] for index, team in enumerate(self.env.teams)}

    @partial(jax.jit, static_argnums=0)
    def reset(self, key: Array) -> tuple[ByAgent, State]:
        state = State(jnp.array(False), jnp.int32(0), *self.env.reset(key))
        return self.get_obs(state), state

    def step_env(self, key: Array, state: State, actions: ByAgent) -> tuple[ByAgent, State, ByAgent, ByAgent, ByAgent]:
        joint = jnp.stack([jnp.reshape(actions[agent], self.env.action_space.shape) for agent in self.agents])
        game, timestep = self.env.step(key, state.game, joint)
        state = State(timestep.done, state.step + 1, game, timestep)
        dones = dict.fromkeys([*self.agents, "__all__"], timestep.done)
        ends = {name: jnp.full_like(timestep.active, getattr(timestep, name)) for name in ("terminated", "truncated")}
        infos = {"raw_reward": timestep.raw_reward, "active": timestep.active, **ends}
        return self.get_obs(state), state, self._by_agent(timestep.reward), dones, infos if self.extras else {}

    def get_obs(self, state: State) -> ByAgent:
        return self._by_agent(outward.flat_rows(state.timestep.obs))

    def get_avail_actions(self, state: State) -> ByAgent:
        """For a continuous action, true for each part."""
        mask = state.timestep.action_mask
        return self._by_agent(jnp.ones((self.num_agents, *self.env.action_space.shape), bool) if mask is None else mask)

    def _by_agent(self, rows: Array) -> ByAgent:
        return dict(zip(self.agents, rows, strict=True))

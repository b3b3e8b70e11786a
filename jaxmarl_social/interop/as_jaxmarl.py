"""Our games as JaxMARL environments."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.spaces import Discrete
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

    With `extras`, `infos` has `terminated`, `truncated`, `active` and `raw_reward`, and each of the game's metrics
    as `total/<name>` and `cases/<name>`, all `[agents]`.

    Attributes:
        max_steps: that an episode can last.
        teams: the number of each agent's team, as in SMAX.
    """

    def __init__(self, env: Env, extras: bool = False) -> None:
        super().__init__(env.num_agents)
        self.env, self.extras, self.agents = env, extras, outward.agent_names(env)
        self.action_spaces = dict.fromkeys(self.agents, outward.action_space(env, _SPACES))
        self.observation_spaces = dict.fromkeys(self.agents, _SPACES.Box(-jnp.inf, jnp.inf, (outward.flat_size(env),)))
        self.max_steps = env.longest_episode
        team_of = {seat: number for number, team in enumerate(env.teams) for seat in team}
        self.teams = np.array([team_of[seat] for seat in range(env.num_agents)])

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
        space = self.env.action_space
        joint = jnp.stack([jnp.reshape(actions[agent], space.shape) for agent in self.agents])
        joint = joint.astype(jnp.int32 if isinstance(space, Discrete) else jnp.float32)
        game, timestep = self.env.step(key, state.game, joint)
        state = State(timestep.done, state.step + 1, game, timestep)
        dones = dict.fromkeys([*self.agents, "__all__"], timestep.done)
        infos = self._infos(timestep) if self.extras else {}
        return self.get_obs(state), state, self._by_agent(timestep.reward), dones, infos

    def get_obs(self, state: State) -> ByAgent:
        return self._by_agent(outward.flat_rows(state.timestep.obs))

    def get_world_state(self, state: State) -> Array:
        """One vector for a central critic: what every agent sees, with what only its critic may."""
        seen = (state.timestep.obs, state.timestep.critic_obs)
        return jnp.concatenate([outward.flat_rows(obs) for obs in seen if obs is not None], axis=1).ravel()

    def get_avail_actions(self, state: State) -> ByAgent:
        """For a continuous action, true for each part."""
        mask = state.timestep.action_mask
        return self._by_agent(jnp.ones((self.num_agents, *self.env.action_space.shape), bool) if mask is None else mask)

    def _infos(self, timestep: TimeStep) -> ByAgent:
        """JaxMARL's learners need a number for each agent in every entry."""
        infos = {name: getattr(timestep, name) for name in ("raw_reward", "active", "terminated", "truncated")}
        for name, (total, cases) in timestep.metrics.items():
            whole = total.shape in ((), (self.num_agents,))
            for index in [()] if whole else np.ndindex(total.shape):
                entry = "_".join([name, *map(str, index)])
                infos |= {f"total/{entry}": total[index], f"cases/{entry}": cases[index]}
        return {name: jnp.broadcast_to(value, (self.num_agents,)) for name, value in infos.items()}

    def _by_agent(self, rows: Array) -> ByAgent:
        return dict(zip(self.agents, rows, strict=True))

"""JaxMARL's environments as our games."""

import contextlib
import functools
import io
import json
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Box, Discrete, Space
from jaxmarl_social.interop.outward import peer

_LIMIT_NAMES = ("max_steps", "time_limit", "num_inner_steps")
_WITHOUT_LIMIT = 1000


class HashableOptions(dict):
    """Static options must be hashable."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(json.dumps(self, sort_keys=True, default=repr))


class JaxMARLState(NamedTuple):
    inner: Any
    t: Array


class FromJaxMARL(Env):
    """Observations are flattened. Agents that differ are padded to the largest, and their spare actions masked.

    JaxMARL has one flag for both kinds of end. One that comes at the environment's own time limit counts as a
    truncation, and any earlier one as a termination.

    Attributes:
        id: a name that `jaxmarl.make` knows. In Python, it may be the environment itself.
        options: passed to `jaxmarl.make`.
        horizon: by default the environment's own limit, or 1000 if it tells none.
    """

    id: Any = static()
    options: dict[str, Any] = static({})
    horizon: int | None = static(None, at_least=1, below=2**31)  # type: ignore[assignment]
    num_agents: int = derived()
    inner: Any = derived()

    def validate(self) -> None:
        options = HashableOptions(self.options)
        inner = _make(self.id, options) if isinstance(self.id, str) else self.id
        if not hasattr(inner, "step_env"):
            raise ConfigError(f"must name a JaxMARL environment, got {self.id!r}.", "id")
        self._set(inner=inner, options=options, num_agents=len(inner.agents))
        # Some count their steps before they add one, and so end a step after their limit.
        self._resolve(horizon=self.horizon or (self._inner_limit + 1 if self._inner_limit else _WITHOUT_LIMIT))
        shapes = {x.shape for x in map(jax.eval_shape(inner.reset, jax.random.key(0))[0].get, inner.agents)}
        self._set(symmetric=len(shapes) == len(set(self._sizes)) == 1 and not self._classes)

    def _written(self, name: str) -> Any:
        """A horizon that came from the environment is left open, so that it follows a change of `options`."""
        return self._given()[name]

    @property
    def action_space(self) -> Space:
        size = max(self._sizes)
        return Discrete(choices=size) if hasattr(self._spaces[0], "n") else Box(parts=size)

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        """Its classes of agents, if it has several."""
        return self._classes or super().teams

    def reset(self, key: Array) -> tuple[JaxMARLState, TimeStep]:
        obs, inner = self.inner.reset(key)
        state = JaxMARLState(jax.tree.map(lambda x: jnp.asarray(x).astype(jnp.asarray(x).dtype), inner), jnp.int32(0))
        return state, self._show(state, obs, 0.0, ended=jnp.array(False), active=jnp.array(True))

    def step(self, key: Array, state: JaxMARLState, actions: Array) -> tuple[JaxMARLState, TimeStep]:
        agents = self.inner.agents
        theirs = dict(zip(agents, map(_their_action, self._spaces, actions), strict=True))
        obs, inner, rewards, dones, _ = self._step(key, state.inner, theirs)
        inner = jax.tree.map(lambda new, old: jnp.asarray(new).astype(old.dtype), inner, state.inner)
        state, ended = JaxMARLState(inner, state.t + 1), jnp.reshape(dones["__all__"], ()).astype(bool)
        reward, done = (jnp.stack([jnp.reshape(by[agent], ()) for agent in agents]) for by in (rewards, dones))
        return state, self._show(state, obs, reward, ended, active=~done.astype(bool) | ended)

    def _show(self, state: JaxMARLState, obs: Any, reward: Any, ended: Array, active: Array) -> TimeStep:
        rows = _padded([jnp.ravel(obs[agent]).astype(jnp.float32) for agent in self.inner.agents])
        world = None
        if "world_state" in obs and jnp.ndim(obs["world_state"]) == 1:
            world = Observation(vector=jnp.tile(obs["world_state"].astype(jnp.float32), (self.num_agents, 1)))
        terminated = ended & ~((state.t >= (self._inner_limit or 2**31 - 1)) & self._keeps_last_observation)
        timestep = self.timestep(
            Observation(vector=rows),
            state.t,
            reward,
            terminated=terminated,
            active=active,
            action_mask=self._action_mask(state.inner),
            critic_obs=world,
        )
        return timestep._replace(truncated=(timestep.truncated | ended) & ~terminated)

    def _action_mask(self, inner: Any) -> Any:
        if not isinstance(self.action_space, Discrete):
            return True
        mask = np.arange(max(self._sizes)) < np.array(self._sizes)[:, None]
        with contextlib.suppress(NotImplementedError):
            legal = self.inner.get_avail_actions(inner)
            legal = _padded([jnp.ravel(legal[agent]).astype(bool) for agent in self.inner.agents])
            return jnp.where(legal.any(1, keepdims=True), legal, mask)
        return mask

    @property
    def _keeps_last_observation(self) -> bool:
        """One that only has a `step`, which resets it, leaves nothing to bootstrap from."""
        base = peer("jaxmarl.environments.multi_agent_env").MultiAgentEnv
        return getattr(self.inner.step_env, "__func__", None) is not base.step_env

    @property
    def _step(self) -> Any:
        return self.inner.step_env if self._keeps_last_observation else self.inner.step

    @property
    def _inner_limit(self) -> int | None:
        return next((int(getattr(self.inner, name)) for name in _LIMIT_NAMES if hasattr(self.inner, name)), None)

    @property
    def _spaces(self) -> list[Any]:
        return [self.inner.action_space(agent) for agent in self.inner.agents]

    @property
    def _sizes(self) -> list[int]:
        """Each agent's choices, or the parts of its continuous action."""
        kinds = {type(space).__name__ for space in self._spaces}
        if kinds not in ({"Discrete"}, {"Box"}):
            raise ConfigError(f"its actions must be all Discrete or all Box, but are {', '.join(sorted(kinds))}.", "id")
        return [int(space.n) if hasattr(space, "n") else math.prod(space.shape) for space in self._spaces]

    @property
    def _classes(self) -> tuple[tuple[int, ...], ...]:
        agents = list(self.inner.agents)
        with contextlib.suppress(NotImplementedError, AttributeError, TypeError, ValueError):
            named = self.inner.agent_classes
            classes = [tuple(map(agents.index, own)) for own in (named() if callable(named) else named).values() if own]
            if len(classes) > 1 and sorted(sum(classes, ())) == list(range(len(agents))):
                return tuple(classes)
        return ()


@functools.cache
def _make(name: str, options: HashableOptions) -> Any:
    """One object for each setting, since JaxMARL compiles anew for each."""
    jaxmarl = peer("jaxmarl")
    if name not in jaxmarl.registered_envs:
        raise ConfigError(unknown("JaxMARL environment", name, jaxmarl.registered_envs), "id")
    try:
        with jax.ensure_compile_time_eval(), contextlib.redirect_stdout(io.StringIO()):
            return jaxmarl.make(name, **options)
    except Exception as error:  # Its constructors fail with many types.
        raise ConfigError(f"JaxMARL cannot make {name}: {error}", "options") from None


def _their_action(space: Any, action: Array) -> Array:
    """A continuous action is stretched from -1..1 to the space's bounds."""
    if hasattr(space, "n"):
        return jnp.clip(action, 0, space.n - 1)
    share = (jnp.clip(action[: math.prod(space.shape)].reshape(space.shape), -1, 1) + 1) / 2
    return space.low + share * (space.high - space.low)


def _padded(rows: list[Array]) -> Array:
    return jnp.stack([jnp.pad(row, (0, max(map(len, rows)) - len(row))) for row in rows])

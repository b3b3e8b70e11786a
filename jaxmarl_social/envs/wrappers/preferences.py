"""Social preferences as wrappers, in which the seats see the traces that they are judged by."""

from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl_social.core.options import derived
from jaxmarl_social.envs import preferences
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.observation import Observation, about_others, appended, columns
from jaxmarl_social.envs.wrappers import Wrapper


class TracedState(NamedTuple):
    inner: Any
    traces: Array


class Preferring(preferences.Preference, Wrapper):
    """A social preference as a wrapper.

    Unless the wrapper changes `only_rewards`, each seat's `vector` gains the inverse hyperbolic sine of its trace and
    then of the other seats' traces.
    """

    symmetric: bool = derived(True)

    def derive(self) -> dict[str, Any]:
        facts = super().derive()
        return facts | {"symmetric": facts["symmetric"] and not self.by_seat}

    def validate(self) -> None:
        self.check_seats(self.num_agents)

    @property
    def why_ineffective(self) -> str | None:
        return "it comes after summed_rewards, which pays all seats alike" if self.env.sums_rewards else None

    @property
    def fixed_length(self) -> bool:
        return self.env.fixed_length

    def inner_state(self, state: TracedState) -> Any:
        return state.inner

    def reset(self, key: Array) -> tuple[TracedState, TimeStep]:
        return self._show(jnp.zeros(self.num_agents, jnp.float32), *self.env.reset(key))

    def step(self, key: Array, state: TracedState, actions: Array) -> tuple[TracedState, TimeStep]:
        inner, timestep = self.env.step(key, state.inner, actions)
        traces = self.traces(state.traces, timestep.reward)
        return self._show(traces, inner, timestep._replace(reward=self.utility(timestep.reward, traces)))

    def _show(self, traces: Array, inner: Any, timestep: TimeStep) -> tuple[TracedState, TimeStep]:
        seen = None if self.only_rewards else Observation(vector=jnp.arcsinh(columns(traces, about_others(traces))))
        return TracedState(inner, traces), timestep._replace(obs=appended(timestep.obs, seen))


class InequityAversion(preferences.InequityAversion, Preferring):
    judged_with: ClassVar = {"alpha": 0.0, "beta": 0.0}


class SVO(preferences.SVO, Preferring):
    judged_with: ClassVar = {"weight": 0.0}

    @property
    def ineffective_options(self) -> dict[str, str]:
        return {"angle": "weight is 0"} if isinstance(self.weight, float) and self.weight == 0 else {}


class RewardExchange(preferences.RewardExchange, Preferring):
    only_rewards = True

"""The two-step game of Rashid et al. 2018 (QMIX), with the conventions of RLlib's example."""

from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy, always

A, B = 0, 1
START, SAFE, RISKY = 0, 1, 2  # the paper's states 1, 2A and 2B
# By state, seat 0's action and seat 1's.
TEAM_REWARDS = np.array([[[0, 0], [0, 0]], [[7, 7], [7, 7]], [[0, 1], [1, 8]]], np.float32)


class TwoStepState(NamedTuple):
    stage: Array  # START, SAFE or RISKY
    t: Array


class TwoStep(Env):
    """The two-step game (Rashid et al. 2018). Seat 0 picks the table of payoffs that the team plays in the second step.

    Each seat is paid half of the team's reward. A seat sees a one-hot vector of 6, with the entry `state + 3 * seat`
    set, and the last observation repeats the second. The metric `risky_share` is the share of episodes that end in the
    state 2B.
    """

    symmetric_teams = True  # A seat sees which one it is.

    num_agents: Literal[2] = static(2)
    horizon: int = static(2, at_least=1, below=2**31)

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=2)

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        return ((0, 1),)

    @property
    def openings(self) -> dict[str, list[Any]]:
        return {"1": [], "2A": [(A, A)], "2B": [(B, A)]}

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | {"always_a": always(A, 2), "always_b": always(B, 2)}

    def reset(self, key: Array) -> tuple[TwoStepState, TimeStep]:
        state = TwoStepState(jnp.int32(START), jnp.int32(0))
        return state, self._show(state, 0.0, over=False)

    @default_numerics
    def step(self, key: Array, state: TwoStepState, actions: Array) -> tuple[TwoStepState, TimeStep]:
        """An action out of range is played as the nearest one."""
        first, second = jnp.clip(actions, A, B)
        over, team_reward = state.stage != START, jnp.asarray(TEAM_REWARDS)[state.stage, first, second]
        state = TwoStepState(jnp.where(over, state.stage, SAFE + first), state.t + 1)
        return state, self._show(state, team_reward / 2, over)

    def describe(self, state: TwoStepState) -> dict[str, Any]:
        payoffs = {
            f"pay for {'AB'[first]} {'AB'[second]}": [team_reward / 2] * 2
            for (first, second), team_reward in np.ndenumerate(TEAM_REWARDS[state.stage])
        }
        return {"step": state.t, "state": ("1", "2A", "2B")[state.stage], **payoffs}

    def _show(self, state: TwoStepState, reward: Any, over: Any) -> TimeStep:
        obs = Observation(vector=jax.nn.one_hot(state.stage + 3 * np.arange(2), 6))
        metrics = {"risky_share": rate(over & (state.stage == RISKY), over)}
        return self.timestep(obs, state.t, reward, terminated=over, metrics=metrics)

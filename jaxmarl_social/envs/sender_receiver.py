"""The sender and the receiver on a circle (Noukhovitch et al. 2021, arXiv 2101.10276)."""

from typing import Any, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.metrics import rate
from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.numerics import default_numerics
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.spaces import Discrete

SENDER, RECEIVER = 0, 1


class CircleState(NamedTuple):
    target: Array  # the sender's, in degrees
    point: Array  # the receiver's choice, in degrees; 0 until it has chosen
    t: Array


class SenderReceiver(Env):
    """Seat 0 sees a random target on a circle, and seat 1, which does not, picks a point. Then the episode ends.

    The sender loses the point's distance along the circle from the target, in degrees. The receiver loses its distance
    from the target plus `bias`. The game has no channel: wrap it in `cheap_talk` to give it one. Without information
    each loses 90 on average, and the two losses always add up to at least `bias`.

    The sender's `obs.vector` is the cosine and the sine of the target, and the receiver's is 0. Only the receiver is
    `active`. The metrics are `sender_loss`, `receiver_loss` and `summed_loss`.

    Attributes:
        num_agents: The number of seats, which is always 2.
        horizon: The time limit, which has no effect, since an episode ends after one step.
        bias: How far the receiver's target lies from the sender's, in degrees. At 180 the game is constant-sum.
        points: The number of evenly spaced points among which the receiver picks.
    """

    num_agents: Literal[2] = static(2)
    horizon: int = static(1, at_least=1, below=2**31)
    bias: float = leaf(30.0, at_least=0, at_most=180)
    points: int = static(36, at_least=2, at_most=3600)

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=self.points)

    @property
    def longest_episode(self) -> int:
        return 1

    @property
    def ineffective_options(self) -> dict[str, str]:
        return {"horizon": "an episode ends after one step"}

    @default_numerics
    def reset(self, key: Array) -> tuple[CircleState, TimeStep]:
        state = CircleState(360 * random.uniform(key), jnp.float32(0), jnp.int32(0))
        return state, self._show(state, jnp.zeros(2, jnp.float32))

    @default_numerics
    def step(self, key: Array, state: CircleState, actions: Array) -> tuple[CircleState, TimeStep]:
        """An action out of range goes on round the circle."""
        point = (actions[RECEIVER] % self.points).astype(jnp.float32) * (360 / self.points)
        targets = jnp.stack([state.target, state.target + self.bias])
        state = CircleState(state.target, point, state.t + 1)
        return state, self._show(state, jnp.abs((point - targets + 180) % 360 - 180))

    def describe(self, state: CircleState) -> dict[str, Any]:
        return {
            "role": ["sender", "receiver"],
            "target": [state.target, (state.target + self.bias) % 360],
            "point": state.point if state.t else "",
        }

    def _show(self, state: CircleState, losses: Array) -> TimeStep:
        angle, over = jnp.deg2rad(state.target), state.t > 0
        seen = jnp.stack([jnp.stack([jnp.cos(angle), jnp.sin(angle)]), jnp.zeros(2, jnp.float32)])
        by_name = {"sender_loss": losses[SENDER], "receiver_loss": losses[RECEIVER], "summed_loss": losses.sum()}
        return self.timestep(
            Observation(vector=seen),
            state.t,
            -losses,
            terminated=over,
            active=np.arange(2) == RECEIVER,
            metrics={name: rate(loss, over) for name, loss in by_name.items()},
        )

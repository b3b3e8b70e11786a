"""Social preferences: what a seat makes of its reward, given everyone's. Each is a reward transform and a wrapper."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import leaf
from jaxmarl_social.envs.numerics import default_numerics

BySeat = float | tuple[float, ...]


class Preference(Component):
    """The base of the social preferences, whose arrays are `[..., seats]`.

    Each coefficient is one number, or a list with a number for each seat. A seat's trace e is a running sum of its
    rewards, which starts an episode at 0.
    """

    def traces(self, earlier: Array, reward: Array) -> Array:
        """Each seat's trace of its rewards, up to and including this step. Traces start an episode at 0."""
        return reward

    def utility(self, reward: Array, traces: Array) -> Array:
        raise NotImplementedError

    @property
    def by_seat(self) -> dict[str, tuple]:
        return {name: value for name in self.option_names() if isinstance(value := getattr(self, name), tuple)}

    def check_seats(self, seats: int) -> None:
        if seats < 2:
            raise ConfigError("a social preference needs a game with at least 2 seats.")
        for name, values in self.by_seat.items():
            if len(values) != seats:
                raise ConfigError(f"must be one number, or one for each of the {seats} seats.", name)


class InequityAversion(Preference):
    """A seat dislikes earning less than the others, and also earning more (Hughes et al. 2018, equation 3).

    With e the traces of the rewards and N the number of seats, seat i learns from:

        r_i - (alpha sum_j max(e_j - e_i, 0) + beta sum_j max(e_i - e_j, 0)) / (N - 1)

    Each option is one number, or a list with a number for each seat.

    Attributes:
        alpha: The weight of envy, the penalty for being behind the others.
        beta: The weight of guilt, the penalty for being ahead of the others.
        decay: In each step, a trace becomes `decay * e + r`. This is gamma lambda in the paper, whose value we could
            not confirm.
    """

    alpha: BySeat = leaf(5.0, at_least=0)
    beta: BySeat = leaf(0.05, at_least=0)
    decay: BySeat = leaf(0.95, at_least=0, at_most=1)

    @default_numerics
    def traces(self, earlier: Array, reward: Array) -> Array:
        return _coefficient(self.decay) * earlier + reward

    @default_numerics
    def utility(self, reward: Array, traces: Array) -> Array:
        lead = traces[..., :, None] - traces[..., None, :]
        envy, guilt = (jnp.maximum(gap, 0).sum(-1) / (reward.shape[-1] - 1) for gap in (-lead, lead))
        return reward - _coefficient(self.alpha) * envy - _coefficient(self.beta) * guilt


class SVO(Preference):
    """Social value orientation: a seat prefers one ratio of the others' rewards to its own (McKee et al. 2020).

    With e the traces of the rewards, seat i learns from the following, or just from r_i while all traces are 0:

        r_i - weight |angle - atan2(mean of the others' e, e_i)|

    Each option is one number, or a list with a number for each seat.

    Attributes:
        angle: The preferred angle, in degrees: 0 is selfish, 45 is prosocial and 90 is altruistic. The difference from
            it is charged in radians.
        weight: The penalty for each radian of difference. We could not confirm the paper's value.
        decay: In each step, a trace becomes `decay * e + r`. With 0, the trace is the step's reward.
        offset: How negative rewards are treated. The paper assumes that there are none, and its formula would make an
            equal loss look the least fair outcome. With None, one side's loss counts as the other side's gain, so -1
            and -1 are read as 1 and 1, and 0 and -3 as 3 and 0. A number is instead added to every reward in the
            traces, and 0 gives the paper's formula in any game.
    """

    angle: BySeat = leaf(45.0, at_least=-180, at_most=180)
    weight: BySeat = leaf(0.5, at_least=0)
    decay: BySeat = leaf(0.0, at_least=0, at_most=1)
    offset: BySeat | None = leaf(None)

    @default_numerics
    def traces(self, earlier: Array, reward: Array) -> Array:
        traces = _coefficient(self.decay) * earlier + reward
        return traces if self.offset is None else traces + _coefficient(self.offset)

    @default_numerics
    def utility(self, reward: Array, traces: Array) -> Array:
        mine, theirs = traces, _mean_of_others(traces)
        if self.offset is None:
            mine, theirs = jax.nn.relu(mine) + jax.nn.relu(-theirs), jax.nn.relu(theirs) + jax.nn.relu(-mine)
        miss = jnp.abs(_coefficient(self.angle) * np.pi / 180 - jnp.arctan2(theirs, mine))
        return reward - _coefficient(self.weight) * miss * (traces != 0).any(-1, keepdims=True)


class RewardExchange(Preference):
    """Each seat gives a share of its reward to the others (Willis et al. 2024).

    Seat i learns from `self_interest r_i + (1 - self_interest) (mean of the others' r)`.

    Attributes:
        self_interest: The share of its reward that a seat keeps. It is one number, or a list with a number for each
            seat.
    """

    self_interest: BySeat = leaf(0.5, at_least=0, at_most=1)

    @default_numerics
    def utility(self, reward: Array, traces: Array) -> Array:
        self_interest = _coefficient(self.self_interest)
        return self_interest * reward + (1 - self_interest) * _mean_of_others(reward)


def _coefficient(value: BySeat) -> Array:
    return jnp.asarray(value, jnp.float32)


def _mean_of_others(x: Array) -> Array:
    return (x[..., None, :] * (1 - np.eye(x.shape[-1], dtype=np.float32))).sum(-1) / (x.shape[-1] - 1)

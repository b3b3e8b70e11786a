"""How often a Q-learner explores."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxmarl_social.core.component import Component
from jaxmarl_social.core.options import leaf, static


class Epsilon(Component):
    """The probability of a random legal action after t game steps, which is `end + (start - end) f(t / steps)`.

    In a config, a plain number stands for a constant probability.

    Attributes:
        start: The probability at the start of the run.
        end: The probability that the schedule approaches.
        steps: The time scale of the schedule, in game steps summed over the parallel games.
        decay: The shape of the schedule. f(x) is `max(0, 1 - x)` for "linear", `exp(-x)` for "exponential", and
            `1 / (1 + sqrt(x))` for "sqrt".
    """

    start: float = leaf(1.0, at_least=0, at_most=1)
    end: float = leaf(0.05, at_least=0, at_most=1)
    steps: float = leaf(100_000.0, above=0)
    decay: Literal["linear", "exponential", "sqrt"] = static("linear")

    @classmethod
    def from_config(cls, config: Any, **given: Any) -> Self:
        constant = not isinstance(config, Mapping | Epsilon)
        return super().from_config({"start": config, "end": config} if constant else config, **given)

    def __call__(self, t: ArrayLike) -> Array:
        x = jnp.asarray(t, jnp.float32) / self.steps
        left = {"linear": jnp.maximum(1 - x, 0), "exponential": jnp.exp(-x), "sqrt": 1 / (1 + jnp.sqrt(x))}
        return self.end + (self.start - self.end) * left[self.decay]


def ladder(epsilon: Array, alpha: ArrayLike, actors: int) -> Array:
    """`[actors]`: epsilon^(1 + alpha i / (actors - 1)) for actor i (Horgan et al. 2018)."""
    return epsilon ** (1 + alpha * jnp.linspace(0, 1, actors))

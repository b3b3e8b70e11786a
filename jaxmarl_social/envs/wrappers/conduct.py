"""What a contract pays for and a punishment answers: each seat's contribution to the others in one step."""

from typing import Any

from jax import Array

from jaxmarl_social.core.errors import ConfigError, unknown
from jaxmarl_social.core.options import static
from jaxmarl_social.envs.base import TimeStep
from jaxmarl_social.envs.wrappers.mechanism import Mechanism

RESTRAINT = "restraint"
_CONTRIBUTIONS = ("cooperation", "cooperations", "cleaned")


class JudgesConduct(Mechanism):
    """A mechanism that needs to know how much each seat did for the others.

    Attributes:
        conduct: A metric of the game that counts each seat's contribution in a step, or "restraint", which is minus
            the seat's reward. By default it is `cooperation`, `cooperations` or `cleaned` if the game has one of them,
            and otherwise restraint.
    """

    conduct: str | None = static(None)

    def derive(self) -> dict[str, Any]:
        facts, metrics = super().derive(), self.env._shapes[1].metrics
        by_seat = [name for name, value in metrics.items() if value.total.shape == (self.env.num_agents,)]
        if self.conduct is None:
            return facts | {"conduct": next((name for name in _CONTRIBUTIONS if name in by_seat), RESTRAINT)}
        if self.conduct not in (*by_seat, RESTRAINT):
            raise ConfigError(unknown("metric of each seat", self.conduct, [*by_seat, RESTRAINT]), "conduct")
        return facts

    def contributions(self, after: TimeStep) -> Array:
        """`[seats]`, in the step that led to `after`."""
        return -after.raw_reward if self.conduct == RESTRAINT else after.metrics[str(self.conduct)].total

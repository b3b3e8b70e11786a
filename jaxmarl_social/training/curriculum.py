"""Training on ever larger teams, each from the weights of the one before."""

from collections.abc import Iterator, Mapping
from typing import Any

from jaxmarl_social.core.component import Component
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.options import static
from jaxmarl_social.core.settings import overridden
from jaxmarl_social.training.schedule import Stop


class Curriculum(Component):
    """The last stage is the run itself, with the run's own length and stop rule.

    Attributes:
        num_agents: of each stage.
        advance: an earlier stage ends once every seed meets this.
        updates: or after this many; by default as many as the run's.
    """

    num_agents: tuple[int, ...] = static((3, 5, 7, 10), at_least=1)
    advance: Stop = static(Stop(metric="self_play/success", at_least=0.9))
    updates: int | None = static(None, at_least=1, below=2**31)

    def validate(self) -> None:
        if not self.num_agents:
            raise ConfigError("must list at least one stage.", "num_agents")

    def earlier_stages(self, settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        """The settings of each stage but the last, from the run's resolved ones."""
        changes = {"curriculum": None, "steps": None, "updates": self.updates, "stop": self.advance.to_config()}
        if settings["algo"].get("anneal"):
            changes["algo.anneal.updates"] = self.updates
        for seats in self.num_agents[:-1]:
            yield overridden(settings, changes | {"env.num_agents": seats})

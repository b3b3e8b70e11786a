"""What Harvest and Clean Up share: the zap, and maps in other programs' letters."""

from collections.abc import Iterable
from typing import Any, Literal

from jax import Array

from jaxmarl_social.core.options import static
from jaxmarl_social.envs.grid import Beam, GridGame, Layer, Players, Rng, Shot
from jaxmarl_social.envs.grid.layout import FLOOR, WALL

APPLES, ZAPS = Layer("#2ca02c", size=0.6), Layer("#ffe680")
SSD_WALL = "@"  # in sequential_social_dilemma_games
SYNONYMS = {FLOOR: "I=+<>^;,fs", WALL: SSD_WALL}  # Most are Melting Pot's shadows and edges.


class Commons(GridGame):
    """Players on a map earn 1 for each apple, and can zap each other off it for a while.

    Attributes:
        legend: whether `H` is clean river, as in Melting Pot, or waste, as in sequential_social_dilemma_games. By
            default the map's other letters tell.
        zap_length: how many cells ahead a zap reaches.
        zap_cooldown: the steps after a zap in which the seat cannot zap.
        removal: a seat that is hit in step t is back at the end of step t + removal + 1.
    """

    version = 2

    num_agents: int = static(7, at_least=1, at_most=256)
    legend: Literal["auto", "melting_pot", "ssd"] = static("auto")
    zap_length: int = static(3, at_least=1, at_most=20)
    zap_cooldown: int = static(at_least=0, below=2**30)
    removal: int = static(at_least=0, below=2**30)

    @property
    def zap_beam(self) -> Beam:
        return Beam(self.zap_length, self.zap_cooldown)

    def zap(self, rng: Rng, players: Players, actions: Array) -> tuple[Players, Shot]:
        """Zaps, then returns to the map, and then the removal of those who were hit."""
        firing, cooldowns = self.zap_beam.trigger(actions == self.action("zap"), players.cooldowns, players.present)
        shot = self.shoot(self.zap_beam, players, firing)
        players = self.respawn(rng, players._replace(cooldowns=cooldowns))
        return self.remove(players, shot.players_hit, self.removal), shot

    def to_config(self, without: Iterable[str] = ()) -> dict[str, Any]:
        """The stored picture is in our letters, so it needs no legend. A chosen one is kept for other maps."""
        return super().to_config([*without, "legend"] if self.legend == "auto" else without)

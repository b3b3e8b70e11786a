"""The engine of games on a grid. It moves, shoots and shows as Melting Pot's does, and holds all the tuning for speed.

Cells are numbered row by row, so whatever lies on the map is an array `[cells]`. The number `layout.size` stands for
any place off the map.
"""

from jaxmarl_social.envs.grid.beams import Beam, Shot
from jaxmarl_social.envs.grid.game import GridGame
from jaxmarl_social.envs.grid.layout import packaged_maps
from jaxmarl_social.envs.grid.players import FOREVER, Players
from jaxmarl_social.envs.grid.rng import Rng
from jaxmarl_social.envs.grid.sanctions import Sanctions, SanctionsGame
from jaxmarl_social.envs.grid.sight import Sight
from jaxmarl_social.envs.grid.views import Layer

__all__ = [
    "FOREVER",
    "Beam",
    "GridGame",
    "Layer",
    "Players",
    "Rng",
    "Sanctions",
    "SanctionsGame",
    "Shot",
    "Sight",
    "packaged_maps",
]

"""The six games in the Matrix: three payoff tables, each for a pair that meets repeatedly and for an arena of eight."""

from typing import Any

from jaxmarl_social.core.options import leaf, static
from jaxmarl_social.envs.grid import packaged_maps
from jaxmarl_social.envs.melting_pot.in_the_matrix import InTheMatrix

PRISONERS_DILEMMA = ((3, 0), (5, 1))
PRISONERS_DILEMMA_EDGES: tuple[float, ...] = (1.0, 2.0, 3.0, 4.0)
STAG_HUNT, STAG_HUNT_EDGES = ((4, 0), (2, 2)), (0.5, 1.5, 2.5, 3.5)
CHICKEN, CHICKEN_EDGES = ((3, 2), (5, 0)), (1.5, 2.5, 3.5)


class PrisonersDilemmaRepeated(InTheMatrix):
    """The Prisoner's Dilemma in the Matrix, for two players with a short view. The first kind cooperates."""

    substrate = "prisoners_dilemma_in_the_matrix__repeated"
    maps, band_edges, end_prob = packaged_maps(__package__, "matrix_repeated"), PRISONERS_DILEMMA_EDGES, 0.1

    num_agents: int = static(2, at_least=2, at_most=256)
    ahead: int = static(3, at_least=3, at_most=100)
    side: int = static(2, at_least=1, at_most=100)
    payoffs: Any = leaf(PRISONERS_DILEMMA)
    removal: int = static(5, at_least=0, below=2**30)
    regrowth: float = leaf(0.02, at_least=0, at_most=1)
    restock: bool = static(True)


class StagHuntRepeated(PrisonersDilemmaRepeated):
    """The Stag Hunt in the Matrix, for two players with a short view. The first kind is stag, and the second hare."""

    substrate = "stag_hunt_in_the_matrix__repeated"
    maps, band_edges, longest_length = packaged_maps(__package__, "stag_hunt_repeated"), STAG_HUNT_EDGES, 2500

    payoffs: Any = leaf(STAG_HUNT)


class ChickenRepeated(PrisonersDilemmaRepeated):
    """Chicken in the Matrix, for two players with a short view. The first kind is dove, and the second hawk."""

    substrate = "chicken_in_the_matrix__repeated"
    band_edges = CHICKEN_EDGES

    payoffs: Any = leaf(CHICKEN)


class PrisonersDilemmaArena(InTheMatrix):
    """The Prisoner's Dilemma in the Matrix, for eight players who choose whom to meet. The first kind cooperates."""

    substrate = "prisoners_dilemma_in_the_matrix__arena"
    maps, band_edges, end_prob = packaged_maps(__package__, "matrix_arena"), PRISONERS_DILEMMA_EDGES, 0.15

    num_agents: int = static(8, at_least=2, at_most=256)
    payoffs: Any = leaf(PRISONERS_DILEMMA)
    removal: int = static(50, at_least=0, below=2**30)
    regrowth: float = leaf(0.04, at_least=0, at_most=1)
    restock: bool = static(False)


class StagHuntArena(PrisonersDilemmaArena):
    """The Stag Hunt in the Matrix, for eight players. The first kind is stag, and the second hare."""

    substrate = "stag_hunt_in_the_matrix__arena"
    maps, band_edges, end_prob = packaged_maps(__package__, "stag_hunt_arena"), STAG_HUNT_EDGES, 0.1

    payoffs: Any = leaf(STAG_HUNT)


class ChickenArena(PrisonersDilemmaArena):
    """Chicken in the Matrix, for eight players. The first kind is dove, and the second hawk."""

    substrate = "chicken_in_the_matrix__arena"
    band_edges, end_prob = CHICKEN_EDGES, 0.2

    payoffs: Any = leaf(CHICKEN)

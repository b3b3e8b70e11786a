"""The letters of Clean Up's maps. sequential_social_dilemma_games (ssd) draws waste as we draw clean river."""

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.envs.commons.base import SSD_WALL
from jaxmarl_social.envs.grid.layout import SPAWN, MapText

ORCHARD, CLEAN_RIVER, DIRTY_RIVER, STREAM = "B", "H", "F", "S"
RIVER = CLEAN_RIVER + DIRTY_RIVER
SSD_RIVER = "R"
RIVER_SYNONYMS = {ORCHARD: "T", CLEAN_RIVER: SSD_RIVER, STREAM: "~"}
_SSD_LETTERS = {" ", SSD_WALL, SSD_RIVER, SPAWN, ORCHARD, CLEAN_RIVER, STREAM}


def h_is_waste(text: MapText, legend: str) -> bool:
    """The river's other letter tells, or else `legend`, or else the walls."""
    letters = text.letters
    if CLEAN_RIVER not in letters:
        return False
    if letters & {SSD_RIVER, DIRTY_RIVER} or legend != "auto":
        waste, clean = SSD_RIVER in letters or legend == "ssd", DIRTY_RIVER in letters or legend == "melting_pot"
    else:
        waste, clean = SSD_WALL in letters, not letters <= _SSD_LETTERS
    if waste and clean:
        raise ConfigError(
            f"{text.origin} mixes two legends{'' if legend == 'auto' else f' under legend={legend}'}. H is waste in "
            "sequential_social_dilemma_games (with @ and R, legend=ssd), but clean river in Melting Pot, SocialJax "
            "and here (with W and F, legend=melting_pot). Write R for clean river and F for waste, "
            "or set the legend that fits the river."
        )
    return waste

"""The options of a tournament. It loads no JAX."""

from typing import Literal

from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class Rules(OptionSet):
    """Who meets whom, and how often.

    Attributes:
        episodes: for each ordered pair. With more than two seats, for each mix, and shared evenly among its rotations.
        pairs: "between_groups" leaves out self-play and the pairs within a group.
        chunk: the episodes that one device plays at once; by default what suits the device and the game.
    """

    episodes: int = static(32, at_least=1, at_most=10**8)
    seed: int = static(0, at_least=0, below=2**32)
    pairs: Literal["all", "between_groups"] = static("all")
    chunk: int | None = static(None, at_least=1, at_most=2**20)


class Evolution(OptionSet):
    """The population in which a tournament's groups are ranked by alpha-rank.

    Attributes:
        m: its size.
        alpha: the strength of selection, for each unit of the score.
    """

    m: int = static(50, at_least=2, at_most=10_000)
    alpha: float = static(1.0, at_least=0)

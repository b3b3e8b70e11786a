"""The options of a tournament. It loads no JAX."""

from typing import Literal

from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class Rules(OptionSet):
    """Who meets whom in a tournament, and how often.

    Attributes:
        episodes: The number of episodes for each ordered pair. With more than two seats it is for each mix of two
            members, and is rounded up to a multiple of the number of seats.
        seed: The seed of the episodes.
        pairs: Which pairs play. `between_groups` leaves out self-play and the pairs within a group.
        chunk: The number of episodes that one device plays at once. The default is 512 on a CPU and 65,536 elsewhere,
            or fewer for a large game. It changes results only by rounding.
    """

    episodes: int = static(32, at_least=1, at_most=10**8)
    seed: int = static(0, at_least=0, below=2**32)
    pairs: Literal["all", "between_groups"] = static("all")
    chunk: int | None = static(None, at_least=1, at_most=2**20)


class Evolution(OptionSet):
    """The population in which a tournament's groups are ranked by alpha-rank.

    Attributes:
        m: The size of the population.
        alpha: The strength of selection, for each unit of the score.
    """

    m: int = static(50, at_least=2, at_most=10_000)
    alpha: float = static(1.0, at_least=0)

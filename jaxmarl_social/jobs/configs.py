"""The options of runs, evaluations, tournaments and reports. It loads no JAX."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from jaxmarl_social.core.option_set import OptionSet
from jaxmarl_social.core.options import static


class RoundRobinConfig(OptionSet):
    """
    Attributes:
        updates: of each learner, one for each episode of a trial. By default a pair has its meta-shaper's `episodes`,
            or else the most that the train command would give one of its two methods.
        num_envs: by default those of a pair's meta-shaper, if that plays the game, or else the most that either has.
        rollout_steps: by default the game's horizon.
        meta_updates: of a meta-shaper's own training.
    """

    methods: Any = static(None)
    seeds: int = static(16, at_least=1, at_most=100_000)
    seed: int = static(0, at_least=0, below=2**31)
    updates: int | None = static(None, at_least=1, at_most=10**7)
    num_envs: int | None = static(None, at_least=1, at_most=10**8)
    rollout_steps: int | None = static(None, at_least=1, at_most=10**7)
    meta_updates: int = static(300, at_least=1, at_most=10**7)
    score: Literal["trial", "trial_end"] = static("trial")
    out: str = static()


class Entrant(NamedTuple):
    """A method in a round robin."""

    updates: int  # of its own training, or for a meta-shaper of one trial
    is_meta_shaper: bool
    build: Callable[[int], Any]  # its algorithm for so many updates, over which it anneals

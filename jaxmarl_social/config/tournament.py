"""The options of a tournament. This module loads no JAX."""

from typing import Any, Literal

from jaxmarl_social.config.run import WandbOptions
from jaxmarl_social.core.options import static
from jaxmarl_social.evaluation.rules import Evolution, Rules


class TournamentConfig(Rules):
    """The options of a tournament. `open_players` describes `players`, `env` and `greedy`."""

    players: Any = static(None)
    env: dict[str, Any] = static({})
    greedy: bool | None = static(None)
    noise: float | None = static(None, at_least=0, at_most=1)
    score: Literal["reward", "return"] = static("reward")
    evolution: Evolution = static(Evolution())
    trajectories: bool = static(False)
    wandb: WandbOptions | None = static(None)

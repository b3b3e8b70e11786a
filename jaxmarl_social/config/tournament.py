"""The options of a tournament. This module loads no JAX."""

from typing import Any, Literal

from jaxmarl_social.config.run import WandbOptions
from jaxmarl_social.core.options import static
from jaxmarl_social.evaluation.rules import Evolution, Rules


class TournamentConfig(Rules):
    """Play trained and scripted players against each other, without any learning.

    A tournament may have 2,000 members in 200 groups, 10¹⁰ episodes in all, and 10⁸ seats over all its matches. An
    episode's random numbers depend only on `seed`, the two members' names and its own number, so adding a player does
    not change the other pairs' results.

    Attributes:
        players: A mapping from each group's name to a player or a list of players. A plain list names each group after
            its folder or strategy. The examples below show every form of player. Members are called
            `<group>_<position>`.
        env: Changed options of the game, or another game. By default it is the game on which the runs were evaluated.
            You must name the game if the runs' games differ or all players are scripted, and you must set any option on
            which the runs differ. With `env=NAME`, such options take their defaults, with a warning.
        greedy: Whether trained agents take their most likely action. By default each follows its run's
            `evaluation.greedy`.
        noise: The probability that an action is replaced by another. By default the game's own noise is kept.
        score: What the tables show: the `reward` per step, or the `return` per episode, which suits poker and `battle`.
        evolution: The population for the ranking by alpha-rank.
        trajectories: Also write every step of every episode to `trajectories.json`.
        wandb: Also log the pairs, the heat map and the scores to Weights & Biases.

    Other keys:
        out: The tournament's folder, by default `runs/tournament-<time>`. A folder that holds results is refused.
    """

    players: Any = static(None)
    env: dict[str, Any] = static({})
    greedy: bool | None = static(None)
    noise: float | None = static(None, at_least=0, at_most=1)
    score: Literal["reward", "return"] = static("reward")
    evolution: Evolution = static(Evolution())
    trajectories: bool = static(False)
    wandb: WandbOptions | None = static(None)

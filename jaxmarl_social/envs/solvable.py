"""The two forms in which a small two-player game can hand its rules to an exact solver."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from jax import Array

from jaxmarl_social.envs.base import Env, TimeStep


class GameTree(NamedTuple):
    """A game of turns: chance picks one of several equally likely deals, and every move after that is public.

    Node 0 is the root, and each node comes after its parent. A seat never forgets what it has seen or done.
    """

    movers: np.ndarray  # [nodes], the seat to act, or -1 where the game is over
    children: np.ndarray  # [nodes, choices], or -1 for an illegal action
    views: np.ndarray  # [nodes, deals, 2], integers that are equal exactly where a seat's observations are
    payoffs: np.ndarray  # [nodes, deals, 2], 0 unless the game is over


@runtime_checkable
class TreeGame(Protocol):
    def game_tree(self) -> GameTree:
        """The whole game, on the host."""

    def timestep_at(self, node: Array, deal: Array) -> TimeStep:
        """What the seats see at a node of `game_tree`."""


class StateTable(NamedTuple):
    """A game of simultaneous moves in which both seats see the whole state. Play starts in state 0.

    A branch is a pair of actions together with one way in which chance can resolve it.
    """

    timesteps: TimeStep  # [states, ...], what the seats see
    actions: np.ndarray  # [branches, 2]
    probs: Array  # [branches, states], which sum to 1 over the branches of each pair of actions
    successors: Array  # [branches, states], the next state, or `states` if the game ends
    rewards: Array  # [branches, states, 2]
    scores: Array  # [branches, states, 2], 1 for a win, 0 for a loss, and 1/2 for a draw or a game that goes on


@runtime_checkable
class MarkovGame(Protocol):
    def state_table(self) -> StateTable:
        """The whole game. It may be called inside `jit`."""


def is_solvable(env: Env) -> bool:
    return isinstance(env, TreeGame | MarkovGame)

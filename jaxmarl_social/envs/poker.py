"""Kuhn poker (Kuhn 1950) and Leduc poker (Southey et al. 2005), with OpenSpiel's rules and information states.

The rules are plain Python that runs once, to tabulate every hand. A step only reads those tables.
"""

import functools
import itertools
from typing import Any, ClassVar, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl_social.core.arrays import look_up
from jaxmarl_social.core.options import derived, static
from jaxmarl_social.envs import random
from jaxmarl_social.envs.base import Env, TimeStep
from jaxmarl_social.envs.observation import Observation
from jaxmarl_social.envs.solvable import GameTree
from jaxmarl_social.envs.spaces import Discrete
from jaxmarl_social.envs.strategies import Strategy, always

PASS, BET = 0, 1  # Kuhn
FOLD, CALL, RAISE = 0, 1, 2  # Leduc
NOBODY = -1
SEATS = np.arange(2, dtype=np.int32)


class Betting(NamedTuple):
    """All that is public about a hand, apart from the board card."""

    rounds: tuple[tuple[int, ...], ...] = ((),)  # the actions of each round, without a fold in Leduc
    stakes: tuple[int, int] = (1, 1)
    mover: int = 0  # NOBODY once the hand is over
    folder: int = NOBODY

    def staking(self, chips: int) -> "Betting":
        """The mover matches the other seat and adds `chips`."""
        stake = max(self.stakes) + chips
        return self._replace(stakes=(stake, self.stakes[1]) if self.mover == 0 else (self.stakes[0], stake))

    def noting(self, action: int) -> "Betting":
        """Record the mover's action, and pass the turn."""
        return self._replace(rounds=(*self.rounds[:-1], (*self.rounds[-1], action)), mover=1 - self.mover)


class PokerState(NamedTuple):
    node: Array  # the betting so far, as a node of the game tree
    deal: Array  # the cards, as a row of `deals()`
    t: Array


class Poker(Env):
    """One hand of poker between two seats, who ante 1 each. The only reward is the net chips at the end.

    Only the seat to act is `active`, and both seats get its action mask. Each seat always sees its information state,
    as int8 zeros and ones: two entries for the seat, then its card, any board card, and the betting.

    Attributes:
        horizon: The most steps that a hand can last. The default is the length of the longest hand. A hand that a lower
            limit cuts short pays nothing.
    """

    cards: ClassVar[int]
    cards_dealt: ClassVar[int]
    choices: ClassVar[int]
    features: ClassVar[int]
    default_action: ClassVar[int]
    action_names: ClassVar[tuple[str, ...]]

    binary_observations = True

    num_agents: Literal[2] = static(2)
    symmetric: bool = derived(False)

    @classmethod
    def deals(cls) -> np.ndarray:
        """Every deal, `[deals, cards]`: seat 0's card, seat 1's card, then any board card."""
        return np.array(list(itertools.permutations(range(cls.cards), cls.cards_dealt)))

    @staticmethod
    def _moves(betting: Betting) -> dict[int, Betting]:
        """The legal actions in an unfinished hand, and where each leads."""
        raise NotImplementedError

    @staticmethod
    def _public_bits(betting: Betting, deals: np.ndarray) -> np.ndarray | int:
        """The part of the observation that both seats share, with entry i as bit i."""
        raise NotImplementedError

    @staticmethod
    def _strengths(deals: np.ndarray) -> np.ndarray:
        """`[deals, 2]`; the higher wins a showdown."""
        raise NotImplementedError

    @property
    def action_space(self) -> Discrete:
        return Discrete(choices=self.choices)

    @property
    def ending_share(self) -> float:
        return 0.3  # A hand lasts a few steps.

    def reset(self, key: Array) -> tuple[PokerState, TimeStep]:
        deal = random.below(random.bits(key), len(self.deals()))
        state = PokerState(jnp.int32(0), deal, jnp.int32(0))
        return state, self._show(state)

    def step(self, key: Array, state: PokerState, actions: Array) -> tuple[PokerState, TimeStep]:
        """An illegal or unknown action is played as `default_action`. A finished hand stays as it is and pays 0."""
        tree = self._tabulate()[0]
        action = jnp.where(look_up(tree.movers, state.node) == 0, actions[0], actions[1])
        action = jnp.where((action >= 0) & (action < self.choices), action, self.default_action).astype(jnp.int32)
        nodes = np.arange(len(tree.movers), dtype=np.int32)
        default = np.where(tree.movers == NOBODY, nodes, tree.children[:, self.default_action])
        node = look_up(np.where(tree.children < 0, default[:, None], tree.children), state.node, action)
        after = PokerState(node, state.deal, state.t + 1)
        reward = jnp.where(node != state.node, look_up(tree.payoffs, node, state.deal), 0)
        return after, self._show(after, reward)

    def timestep_of(self, state: PokerState) -> TimeStep | None:
        """An unfinished hand has paid nothing. That need not hold for a subclass that steps or deals in its own way."""
        unchanged = type(self).step is Poker.step and type(self).reset is Poker.reset
        return self._show(state) if unchanged else None

    def describe(self, state: PokerState) -> dict[str, Any]:
        """It shows both seats' cards, and the board card once it is dealt."""
        betting = self._tabulate()[2][state.node]
        cards = ["JQK"[3 * card // self.cards] for card in self.deals()[state.deal]]
        facts = {"step": state.t, "card": cards[:2], "stake": betting.stakes}
        if len(betting.rounds) > 1:
            facts["board"] = cards[2]
        for number, actions in enumerate(betting.rounds, 1):
            names = [self.action_names[action] for action in actions]
            facts[f"round {number}"] = [", ".join(names[seat::2]) for seat in SEATS]
        facts["status"] = [{betting.mover: "to act", betting.folder: "folded"}.get(seat, "") for seat in range(2)]
        return facts

    def _show(self, state: PokerState, reward: Array | float = 0.0) -> TimeStep:
        tree, observations, _ = self._tabulate()
        legal = (tree.children >= 0) | (tree.movers == NOBODY)[:, None]
        mover = look_up(tree.movers, state.node)
        return self.timestep(
            Observation(vector=look_up(observations, state.node, state.deal).reshape(2, -1)),
            state.t,
            reward,
            terminated=mover == NOBODY,
            active=mover == SEATS,
            action_mask=look_up(legal, state.node),
        )

    def game_tree(self) -> GameTree:
        tree = self._tabulate()[0]
        depths = np.zeros(len(tree.movers), int)
        for node, children in enumerate(tree.children):
            depths[children[children >= 0]] = depths[node] + 1
        # A hand that the time limit cuts short pays nothing.
        return tree._replace(payoffs=tree.payoffs * (depths <= self.horizon)[:, None, None])

    def timestep_at(self, node: Array, deal: Array) -> TimeStep:
        return self._show(PokerState(node, deal, jnp.int32(0)))

    @classmethod
    @functools.cache
    def _tabulate(cls) -> tuple[GameTree, np.ndarray, list[Betting]]:
        """Play out every line of betting for all deals at once.

        Returns the tree, both seats' observations in one row, `[nodes, deals, 2 * features]`, and each node's betting.
        """
        deals = cls.deals()
        private_bits = (1 << SEATS) + (1 << (2 + deals[:, :2]))
        strengths = cls._strengths(deals)
        showdown = np.sign(strengths - strengths[:, ::-1])
        nodes, children, bits, payoffs = [Betting()], [], [], []
        for betting in nodes:  # The list grows as it is read.
            over = betting.mover == NOBODY
            moves = {} if over else cls._moves(betting)
            numbers = {action: len(nodes) + offset for offset, action in enumerate(moves)}
            nodes.extend(moves.values())
            children.append([numbers.get(action, -1) for action in range(cls.choices)])
            bits.append(private_bits + cls._public_bits(betting, deals))
            result = showdown if betting.folder == NOBODY else np.where(betting.folder == SEATS, -1, 1)
            payoffs.append(np.broadcast_to(over * min(betting.stakes) * result, showdown.shape))
        _, views = np.unique(bits, return_inverse=True)
        tree = GameTree(
            movers=np.array([betting.mover for betting in nodes], np.int32),
            children=np.array(children, np.int32),
            views=views.reshape(np.shape(bits)).astype(np.int32),
            payoffs=np.array(payoffs, np.float32),
        )
        observations = np.array(bits)[..., None] >> np.arange(cls.features) & 1
        return tree, observations.reshape(len(nodes), len(deals), -1).astype(np.int8), nodes


class Kuhn(Poker):
    """Kuhn poker, which has three cards and one bet of 1. Action 0 checks or folds, and action 1 bets or calls.

    Entries 0 and 1 of the observation show the seat, entries 2 to 4 its card, and the entry `5 + 2 * position + action`
    is set for each action so far. An unknown action is played as action 0.
    """

    cards, cards_dealt, choices, features, default_action = 3, 2, 2, 11, PASS
    action_names = ("pass", "bet")

    horizon: int = static(3, at_least=1, at_most=10**7)

    @staticmethod
    def _moves(betting: Betting) -> dict[int, Betting]:
        (actions,) = betting.rounds
        if BET in actions:
            return {
                PASS: betting.noting(PASS)._replace(mover=NOBODY, folder=betting.mover),
                BET: betting.staking(0).noting(BET)._replace(mover=NOBODY),
            }
        checked = betting.noting(PASS)
        return {PASS: checked._replace(mover=NOBODY) if actions else checked, BET: betting.staking(1).noting(BET)}

    @staticmethod
    def _public_bits(betting: Betting, deals: np.ndarray) -> int:
        return sum(1 << (5 + 2 * position + action) for position, action in enumerate(betting.rounds[0]))

    @staticmethod
    def _strengths(deals: np.ndarray) -> np.ndarray:
        return deals

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | {"always_bet": always(BET, self.choices)}


class Leduc(Poker):
    """Leduc poker, which has three ranks in two suits, and two rounds of betting with a board card between them.

    Action 0 folds, action 1 checks or calls, and action 2 raises. A raise is 2 in the first round and 4 in the second,
    and each round allows two. An illegal or unknown action calls.

    Entries 0 and 1 of the observation show the seat, 2 to 7 its card, and 8 to 13 the board card. A call sets the entry
    `14 + 8 * round + 2 * position`, and a raise sets the next one.
    """

    cards, cards_dealt, choices, features, default_action = 6, 3, 3, 30, CALL
    action_names = ("fold", "call", "raise")

    horizon: int = static(8, at_least=1, at_most=10**7)

    @staticmethod
    def _moves(betting: Betting) -> dict[int, Betting]:
        actions, first_round = betting.rounds[-1], len(betting.rounds) == 1
        called = betting.staking(0).noting(CALL)
        if actions:  # Any call but an opening check ends the round.
            next_round = called._replace(rounds=(*called.rounds, ()), mover=0)
            called = next_round if first_round else called._replace(mover=NOBODY)
        moves = {CALL: called}
        if RAISE in actions:
            moves[FOLD] = betting._replace(mover=NOBODY, folder=betting.mover)
        if actions.count(RAISE) < 2:
            moves[RAISE] = betting.staking(2 if first_round else 4).noting(RAISE)
        return moves

    @staticmethod
    def _public_bits(betting: Betting, deals: np.ndarray) -> np.ndarray | int:
        board = 1 << (8 + deals[:, 2:]) if len(betting.rounds) == 2 else 0
        return board + sum(
            1 << (14 + 8 * round_ + 2 * position + (action == RAISE))
            for round_, actions in enumerate(betting.rounds)
            for position, action in enumerate(actions)
        )

    @staticmethod
    def _strengths(deals: np.ndarray) -> np.ndarray:
        ranks, board = deals[:, :2] // 2, deals[:, 2:] // 2
        return ranks + 3 * (ranks == board)

    @property
    def strategies(self) -> dict[str, Strategy]:
        return super().strategies | {"always_call": always(CALL, self.choices)}

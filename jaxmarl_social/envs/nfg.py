"""Gambit's text format for games in strategic form, `.nfg`, in its payoff and its outcome version."""

import math
import re
from typing import NoReturn

import numpy as np

from jaxmarl_social.core.errors import ConfigError

MAX_PLAYERS = 16
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[{}"]|[^\s{}",]+', re.DOTALL)
_LABEL, _COUNT = r'(?s)".*"', r"\d{1,9}"
_NUMBER = r"[+-]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)"


def parse_nfg(text: str, origin: str) -> np.ndarray:
    """The payoffs `[*actions of each player, players]`, in the file's order. Labels and the comment are dropped."""
    tokens = _Tokens(text, origin)
    tokens.take("NFG", "its first word, NFG")
    tokens.take("1", "the version 1")
    tokens.take("[RD]", "R or D")
    tokens.take(_LABEL, "a title in quotes")
    players = tokens.count_labels("a player's name")
    if players > MAX_PLAYERS:
        raise ConfigError(f"{origin} has {players:,} players, and the limit is {MAX_PLAYERS}.")
    tokens.take("{", "{")
    shape = [
        tokens.count_labels("a strategy's name")
        if tokens.at("{")
        else int(tokens.take(_COUNT, "a count of strategies"))
        for _ in range(players)
    ]
    tokens.take("}", f"}} after the strategies of {players} players")
    tokens.skip(_LABEL)
    cells = range(math.prod(shape))
    if tokens.skip("{"):
        outcomes = {0: [0.0] * players}  # the null outcome
        while tokens.skip("{"):
            tokens.take(_LABEL, "an outcome's name in quotes")
            outcomes[len(outcomes)] = tokens.payoffs(players)
            tokens.take("}", f"}} after the payoffs of {players} players")
        tokens.take("}", "an outcome or }")
        rows = [outcomes[tokens.number_below(len(outcomes), "an outcome")] for _ in cells]
    else:
        rows = [tokens.payoffs(players) for _ in cells]
    tokens.take("", f"the end, after {len(cells)} cells of {players} payoffs")
    return np.reshape(rows, (*shape, players), order="F")  # The first player's strategy changes fastest.


class _Tokens:
    """Labels, braces and words, between which commas count as spaces. At the end, the next token is empty."""

    def __init__(self, text: str, origin: str) -> None:
        self.text, self.origin = text, origin
        self.left = [("", len(text.rstrip())), *[(x[0], x.start()) for x in _TOKEN.finditer(text)][::-1]]

    def at(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, self.left[-1][0]))

    def skip(self, pattern: str) -> bool:
        return self.at(pattern) and bool(self.left.pop())

    def take(self, pattern: str, wanted: str) -> str:
        if not self.at(pattern):
            self._refuse(wanted)
        return self.left.pop()[0]

    def number_below(self, count: int, kind: str) -> int:
        if not self.at(_COUNT) or int(self.left[-1][0]) >= count:
            self._refuse(f"{kind} from 0 to {count - 1}")
        return int(self.left.pop()[0])

    def _refuse(self, wanted: str) -> NoReturn:
        token, place = self.left[-1]
        line, found = len(f"{self.text[:place]}.".splitlines()), f"has {token[:40]!r}" if token else "ends"
        raise ConfigError(f"{self.origin} {found} at line {line}, where Gambit's NFG format has {wanted}.")

    def count_labels(self, kind: str) -> int:
        self.take("{", "{")
        count = 0
        while not (count and self.skip("}")):
            self.take(_LABEL, f"{kind} in quotes")
            count += 1
        return count

    def payoffs(self, players: int) -> list[float]:
        ratios = [self.take(_NUMBER, "a payoff such as -2, 0.5 or 1/3").partition("/") for _ in range(players)]
        return [float(above) / float(below or 1) for above, _, below in ratios]

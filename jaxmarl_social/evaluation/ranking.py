"""The figure by which a game's methods are ranked. It is one that does not depend on who else takes part."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.zero_sum import is_zero_sum_game
from jaxmarl_social.evaluation import measures

GameKind = Literal["dilemma", "zero_sum", "other"]

_OWN_COPY = "vs_own_copy/reward"  # of a run whose self-play is against a fixed opponent


def kind_of(env: Env) -> GameKind:
    """Every matrix game has a cooperator and a defector, so a zero-sum one must be told first."""
    if env.num_agents < 2:
        return "other"
    if is_zero_sum_game(env):
        return "zero_sum"
    return "dilemma" if {"always_cooperate", "always_defect"} <= set(env.strategies) else "other"


def derived_figures(figures: Mapping[str, float | None]) -> dict[str, float]:
    """A dilemma's two ranking figures for one seed. Both are low for a defector and for a pushover.

    An only seed has no cross-play, so its own copy is its partner.
    """
    self_play = figures.get(_OWN_COPY, figures.get(measures.SELF_PLAY))
    if self_play is None:
        return {}
    derived, cross_play = {}, figures.get(measures.CROSS_PLAY)
    if (exploited := figures.get(measures.VS_RESPONSE)) is not None:
        derived[measures.WORST_CASE] = min(self_play if cross_play is None else cross_play, exploited)
    if (betrayed := figures.get(measures.VS_DEFECTOR)) is not None:
        derived[measures.BALANCED] = (self_play + betrayed) / 2
    return derived


def ranking_metrics(kind: GameKind, tuned_on: Sequence[str], measured: Sequence[Collection[str]]) -> list[str]:
    """The metric to rank by, and then those that order the methods which lack it.

    `measured` has each method's metrics. One method that lacks a figure leaves the others ranked by it, as long as
    two of them have it.
    """
    measured = [names for names in measured if names]

    def count(metric: str) -> int:
        return sum(metric in names for names in measured)

    if kind == "zero_sum" or (kind == "other" and count(measures.EXPLOITABILITY)):
        # Both measure the same thing, so the one that more methods have comes first.
        gains = [measures.EXPLOITABILITY, measures.GAIN, measures.as_return(measures.GAIN)]
        return sorted(filter(count, gains), key=count, reverse=True) or [measures.GAIN]
    preferred = [measures.WORST_CASE] if kind == "dilemma" else []
    if len(tuned_on) == 1 and tuned_on[0] != measures.TOURNAMENT:
        preferred += tuned_on
    if not tuned_on and count(measures.SHAPER) == len(measured):
        preferred.append(measures.SHAPER)
    preferred += [measures.EXPLOITABILITY, measures.SUCCESS, measures.BALANCED, measures.SELF_PLAY]
    others = sorted((name for names in measured for name in names if name != measures.TOURNAMENT), key=count)[-1:]
    usable = [name for name in (*preferred, *others) if count(name) >= min(2, len(measured))]
    return usable or others or [measures.SELF_PLAY]

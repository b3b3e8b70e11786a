"""Methods are ranked by a figure that does not depend on which other methods take part.

- A dilemma with audits is ranked by `worst_case/reward`. For each seed this is the lower of its cross-play and its
  reward against the best response. With one seed, self-play stands in for cross-play.
- A dilemma without audits is ranked by what `compare` tunes on. By default that is `balanced/reward`, the mean of
  self-play and the reward against a defector.
- A zero-sum game, or a duel with an exact solver, is ranked by `exploitability` or else by `best_response/gain`. With
  neither, it is not ranked.
- Any other game is ranked by `self_play/success` if it has one, or else by `self_play/reward`.
- Meta-shapers that are reported among themselves without audits are ranked by `trial/shaper_reward`.

A method that lacks the figure is listed as "not ranked". A method that lost at least half of its seeds to non-finite
values comes last. If at least half of its audits are inconclusive, its cells say so.

Figures are only ranked against each other if they were measured on the same terms. A run that trained against a fixed
opponent is ranked among other runs by its play with its own copy, which needs an audit. Gains from a trained response
are lower bounds, so they come after exact ones. Audits by different responders rank nothing, and results from another
version of the game are left out.

Random play and the scripted players are listed below the methods. `compare` audits them, but `report` gives them a gain
only where the best response is exact. The best figure of a column is bold, and those whose interval meets its interval
are underlined. A figure is marked only if it beats random play by more than sampling noise. In a dilemma, the method's
self-play must also beat both random play and mutual defection.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from jaxmarl_social.envs.base import Env
from jaxmarl_social.envs.zero_sum import is_zero_sum_game
from jaxmarl_social.evaluation import measures

GameKind = Literal["dilemma", "zero_sum", "other"]


def kind_of(env: Env) -> GameKind:
    """Every matrix game has a cooperator and a defector, so a zero-sum one must be told first."""
    if env.num_agents < 2:
        return "other"
    if is_zero_sum_game(env):
        return "zero_sum"
    return "dilemma" if {"always_cooperate", "always_defect"} <= set(env.strategies) else "other"


def derived_figures(figures: Mapping[str, float | None], had_opponent: bool = False) -> dict[str, float]:
    """A dilemma's two ranking figures for one seed. Both are low for a defector and for a pushover.

    An only seed has no cross-play, so its own copy is its partner. If the run `had_opponent`, its self-play is against
    that one, and only an audit tells what it earns with its own copy.
    """
    self_play = figures.get(measures.with_own_copy(measures.SELF_PLAY))
    if self_play is None and not had_opponent:
        self_play = figures.get(measures.SELF_PLAY)
    if self_play is None:
        return {}
    derived, cross_play = {}, figures.get(measures.CROSS_PLAY)
    if (exploited := figures.get(measures.VS_RESPONSE)) is not None:
        derived[measures.WORST_CASE] = min(self_play if cross_play is None else cross_play, exploited)
    if (betrayed := figures.get(measures.VS_DEFECTOR)) is not None:
        derived[measures.BALANCED] = (self_play + betrayed) / 2
    return derived


def ranking_metrics(
    kind: GameKind, tuned_on: Sequence[str], measured: Sequence[Collection[str]], is_audited: bool = False
) -> list[str]:
    """The metric to rank by, and then those that order the methods which lack it.

    `measured` has each method's metrics. A method that lacks a figure does not change what the others are ranked by.
    """
    measured = [names for names in measured if names]
    known = list(dict.fromkeys(name for names in measured for name in names))
    if kind == "zero_sum" or (kind == "other" and measures.EXPLOITABILITY in known):
        gains = [measures.EXPLOITABILITY, measures.GAIN, measures.as_return(measures.GAIN)]
        return [name for name in gains if name in known] or [measures.GAIN]
    preferred = list(tuned_on) if len(tuned_on) == 1 and tuned_on[0] != measures.TOURNAMENT else []
    if not tuned_on and all(measures.SHAPER in names for names in measured):
        preferred.append(measures.SHAPER)
    preferred += [measures.SUCCESS, measures.BALANCED, measures.SELF_PLAY]
    others = [name for name in known if name != measures.TOURNAMENT and not name.startswith("scenario")]
    others.sort(key=lambda name: sum(name in names for names in measured))
    usable = [name for name in (*preferred, *others[-1:]) if name in known] or [measures.SELF_PLAY]
    return [measures.WORST_CASE, *usable] if kind == "dilemma" and is_audited else usable

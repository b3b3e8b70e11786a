"""Which figures of a game's table are bold. To be the best is not enough, as all methods may have failed."""

import math

from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.statistics import Estimate, level_with, tied
from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.results.methods import MethodResults
from jaxmarl_social.reporting.results.references import DEFECTOR, RANDOM, References
from jaxmarl_social.reporting.tables import Marked

MARKS = (
    "The best is bold. A figure is underlined if its interval or range of seeds overlaps the best one's. "
    "Only a figure that clearly beats random play's is marked."
)
DILEMMA_MARKS = "In a dilemma, the method must also beat random play and mutual defection in self-play."


def marked_column(game: GameResults, metric: str) -> list[Marked]:
    """The score and the mark of each of `game.shown`. A score that has no rival gets no mark."""
    scores = [game.score(method, metric) for method in game.shown]
    rivals = {
        method.name: score for method, score in zip(game.shown, scores, strict=True) if _competes(game, method, metric)
    }
    if len(rivals) < 2 or metric in measures.PAYMENTS:
        return [Marked(score, "") for score in scores]
    best = (min if game.lower_is_better(metric) else max)(rivals.values(), key=lambda score: score.mean)
    column = []
    for method, score in zip(game.shown, scores, strict=True):
        mark = ""
        if method.name in rivals and level_with(score, best) and _deserves_a_mark(game, method, metric):
            mark = "best" if tied(score.mean, best.mean) else "tied"
        column.append(Marked(score, mark))
    return column


def _competes(game: GameResults, method: MethodResults, metric: str) -> bool:
    """Whether it has the figure, measured on the same terms as the others' and the references'."""
    is_against_opponent = method.opponents and metric.startswith("self_play/")
    if method.has_failed or is_against_opponent or game.is_mere_bound(method, metric):
        return False
    return math.isfinite(game.comparable_score(method, metric).mean)


def _deserves_a_mark(game: GameResults, method: MethodResults, metric: str) -> bool:
    references = game.references
    if not references:
        return False
    if game.kind == "zero_sum" and metric in (measures.SELF_PLAY, measures.CROSS_PLAY):
        return False  # They are 0 but for luck.
    episodes = _episodes(method)
    if game.kind == "dilemma":
        # Otherwise a defector would be marked in the columns that only ask how little it loses.
        with_copy = measures.with_own_copy(measures.SELF_PLAY) if method.opponents else measures.SELF_PLAY
        self_play = game.score(method, with_copy)
        bars = [references.estimate(name, measures.SELF_PLAY, episodes) for name in _to_beat(references)]
        if not all(_beats(self_play, bar, lower_is_better=False) for bar in bars):
            return False
    bar = references.estimate(RANDOM, metric, episodes)
    if metric == measures.WORST_CASE and math.isnan(bar.mean):  # Random play's is at most its cross-play.
        bar = references.estimate(RANDOM, measures.SELF_PLAY, episodes)
    return _beats(game.score(method, metric), bar, game.lower_is_better(metric))


def _to_beat(references: References) -> list[str]:
    """In some matrix games, the action that is called defecting is the better one for all."""
    levels = list(references.levels.values())
    return [RANDOM, DEFECTOR] if levels and levels[0] > levels[1] else [RANDOM]


def _beats(score: Estimate, bar: Estimate, lower_is_better: bool) -> bool:
    is_better = score.mean < bar.mean if lower_is_better else score.mean > bar.mean
    return is_better and not level_with(score, bar)


def _episodes(method: MethodResults) -> int:
    """How many episodes lie behind the final figures of all its seeds."""
    config = method.sources[0].config
    return config["evaluation"].get("episodes", 128) * config.get("final_rounds", 1) * len(method.seeds)

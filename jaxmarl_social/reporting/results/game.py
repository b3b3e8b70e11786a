"""Everything that a report knows of one game: its methods, their order, its references and its tournament."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.quantities import lower_is_better, quantity
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.ranking import GameKind, derived_figures, ranking_metrics
from jaxmarl_social.evaluation.statistics import Score, robust_estimate
from jaxmarl_social.evaluation.tournament import Tournament
from jaxmarl_social.reporting.results.methods import Method
from jaxmarl_social.reporting.results.references import RANDOM, References
from jaxmarl_social.reporting.results.scenario_scores import scenario_figures
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.tournament_folder import TournamentFolder


class League(NamedTuple):
    """A tournament's folder."""

    path: Path
    summary: dict[str, Any]
    result: Tournament | None  # None if only the summary is left, and for a round robin of learners

    @classmethod
    def read(cls, path: Path) -> "League":
        folder = TournamentFolder(path)
        if folder.summary()["kind"] == "round_robin":
            return cls(folder.path, folder.summary(), None)
        try:
            return cls(folder.path, folder.summary(), folder.read())
        except ConfigError:
            return cls(folder.path, folder.summary(), None)


class Tuning(NamedTuple):
    """A sweep."""

    name: str
    folder: RunFolder
    scores: Mapping[str, list[list[float | None]]] = {}  # by which a comparison chose: one metric, by setting and seed


@dataclasses.dataclass
class GameResults:
    """Its figures are worked out once, so they must not be read before all of its methods are there."""

    title: str
    methods: list[Method] = dataclasses.field(default_factory=list)
    problems: dict[str, str] = dataclasses.field(default_factory=dict)  # by the name of a method, which may have no run
    tunings: list[Tuning] = dataclasses.field(default_factory=list)
    tuning_budgets: dict[str, str] = dataclasses.field(default_factory=dict)  # by the name of a method, in words
    tuned_on: Sequence[str] = ()  # by a comparison
    notes: list[str] = dataclasses.field(default_factory=list)
    league: League | None = None  # that gives the methods their scores
    asked: str | None = None  # the metric to rank by
    references: References | None = None  # None if the game is not loaded
    _scores: dict[tuple[str, str], Score] = dataclasses.field(default_factory=dict)

    @property
    def shown(self) -> list[Method]:
        return [method for method in self.methods if method.seeds]

    @functools.cached_property
    def kind(self) -> GameKind:
        """A game that is not loaded is told by its runs' figures."""
        if self.references:
            return self.references.kind
        names = dict.fromkeys(name for method in self.shown for name in method.metrics)
        final = {name: [x for method in self.shown for x in method.final(name)] for name in names}
        if measures.seats_cancel(final):
            return "zero_sum"
        return "dilemma" if measures.VS_DEFECTOR in names else "other"

    @property
    def levels(self) -> dict[str, float]:
        return self.references.levels if self.references else {}

    @functools.cached_property
    def metrics(self) -> list[str]:
        """Those that some method has, or would have if its audit were not inconclusive."""
        names = [name for method in self.shown for name in method.metrics]
        if any(any(self.failed_responses(method)) for method in self.shown):
            names.append(measures.GAIN)
        return list(dict.fromkeys(names))

    @functools.cached_property
    def _ranking(self) -> list[str]:
        measured = [[x for x in method.metrics if not self.is_inconclusive(method, x)] for method in self.shown]
        usual = ranking_metrics(self.kind, self.tuned_on, measured)
        return [self.asked, *usual] if self.asked in self.metrics else usual

    @property
    def metric(self) -> str:
        """By which it is ranked."""
        return self._ranking[0]

    @property
    def is_ranked(self) -> bool:
        return any(len(self.score(method, self.metric).seeds) for method in self.shown)

    @functools.cached_property
    def order(self) -> list[int]:
        """The places in `shown`, best first. Those that failed or lack the metric come after the others."""

        def key(method: Method) -> tuple[bool, int, float]:
            for place, metric in enumerate(self._ranking):
                if math.isfinite(mean := self.score(method, metric).mean):
                    return self.has_failed(method), place, mean if lower_is_better(metric) else -mean
            return True, len(self._ranking), 0.0

        keys = list(map(key, self.shown))
        return sorted(range(len(keys)), key=keys.__getitem__)

    def score(self, method: Method, metric: str) -> Score:
        """Empty if the method lacks it, or if its audit is inconclusive."""
        if (key := (method.name, metric)) not in self._scores:
            self._scores[key] = robust_estimate(()) if self.is_inconclusive(method, metric) else method.score(metric)
        return self._scores[key]

    def has_failed(self, method: Method) -> bool:
        """Whether half of its seeds turned non-finite, so that the others cannot speak for it."""
        return len(method.diverged - {*method.seeds}) >= len(method.seeds)

    def failed_responses(self, method: Method) -> list[bool]:
        """For each audited seed, whether its responder did worse than its own policy."""
        return [seed.audit["inconclusive"] for seed in method.counted.values() if seed.audit]

    def is_inconclusive(self, method: Method, metric: str) -> bool:
        return measures.needs_response(metric) and measures.is_inconclusive(self.failed_responses(method))

    @property
    def is_audited(self) -> bool:
        return any(seed.audit for method in self.shown for seed in method.seeds.values())

    @property
    def lacks_references(self) -> bool:
        """Whether they have yet to be played. A comparison has stored them, but perhaps not for the asked metric."""
        if not (self.shown and self.references):
            return bool(self.shown)
        return self.asked not in (None, measures.TOURNAMENT, measures.SCENARIOS, *self.references.figures[RANDOM])

    def rank(self) -> None:
        """Work out the figures that need all the methods and the references. Call it once, before any is read."""
        self.score_scenarios()
        self.derive_figures()
        self.notes += _notes(self)

    def derive_figures(self) -> None:
        """Those by which a game is ranked, for each seed."""
        is_dilemma = self.kind == "dilemma"
        for method in self.shown:
            shapers = measures.shapers_reward(method.sources[0].config["algo"])
            for seed, figures in zip(method.counted, method.figures, strict=True):
                derived = derived_figures(figures) if is_dilemma else {}
                if figures.get(shapers) is not None:
                    derived[measures.SHAPER] = figures[shapers]
                method.scored[seed] = method.scored.get(seed, {}) | derived

    def score_scenarios(self) -> None:
        """Each folder is a focal population, and all of them set the scale."""
        played = [(method, result) for method in self.shown for result in method.played]
        scores = scenario_figures([result["scenarios"]["played"] for _, result in played])
        for (method, result), figures in zip(played, scores, strict=True):
            for row, seed in enumerate(result["seeds"]):
                method.scored[seed] = {name: values[row] for name, values in figures.items()}
        if played and not any(scores):
            self.notes.append(f"The methods on {self.title} have no scenario in common, so none is scored.")
        if any(scores) and self.references:
            first, *_ = populations = [result["scenarios"]["played"] for _, result in played]
            at_random = {name: x | {"focal_return": [x["anchors"]["random"]]} for name, x in first.items()}
            figures = scenario_figures([*populations, at_random])[-1]
            self.references.figures[RANDOM] |= {name: values[0] for name, values in figures.items()}

    def enter(self, league: League, entrants: Mapping[str, Method]) -> None:
        """`entrants` are the methods that its groups stand for."""
        self.league = league
        for group, score in (league.result.standings(iqm=True).ranking if league.result else {}).items():
            if group in entrants and isinstance(score, Score) and len(score.seeds):
                entrants[group].tournament = score


def _notes(game: GameResults) -> Iterator[str]:
    if not game.shown:
        return
    if not game.is_ranked:
        yield f"{game.title} is not ranked, for want of {game.metric}, which needs a conclusive audit."
        return
    if game.asked and game.asked != game.metric:
        yield f"{game.title} has no {game.asked}, so it is ranked by {game.metric}."
    elif not game.asked and measures.WORST_CASE in game.metrics and game.metric != measures.WORST_CASE:
        yield f"Too few methods on {game.title} have a conclusive audit, so it is ranked by {game.metric}."
    if unranked := [method.name for method in game.shown if not len(game.score(method, game.metric).seeds)]:
        yield f"Not ranked in {game.title}, for want of {game.metric}: {', '.join(unranked)}."
    if not quantity(game.metric):
        yield f"{game.metric} is ranked highest first. If less is better, say so with js.declare_metric in a --plugin."

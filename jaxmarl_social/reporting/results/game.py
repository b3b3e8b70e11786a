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
from jaxmarl_social.reporting.results.methods import MethodResults
from jaxmarl_social.reporting.results.references import RANDOM, References
from jaxmarl_social.reporting.results.scenario_scores import scenario_figures
from jaxmarl_social.reporting.results.table import Curves, Label, ResultsTable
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


class TuningRun(NamedTuple):
    """A sweep."""

    name: str
    folder: RunFolder
    scores: Mapping[str, list[list[float | None]]] = {}  # by which a comparison chose: one metric, by setting and seed


@dataclasses.dataclass
class GameResults:
    """One game's part of the `table`. Its figures must not be read before `tabulate` and `rank` have been called."""

    title: str
    table: ResultsTable
    methods: list[MethodResults] = dataclasses.field(default_factory=list)
    problems: dict[str, str] = dataclasses.field(default_factory=dict)  # by the name of a method, which may have no run
    tunings: list[TuningRun] = dataclasses.field(default_factory=list)
    tuning_budgets: dict[str, str] = dataclasses.field(default_factory=dict)  # by the name of a method, in words
    tuned_on: Sequence[str] = ()  # by a comparison
    notes: list[str] = dataclasses.field(default_factory=list)
    league: League | None = None  # that gives the methods their scores
    asked: str | None = None  # the metric to rank by
    references: References | None = None  # None if the game is not loaded
    _scores: dict[tuple[str, str], Score] = dataclasses.field(default_factory=dict)

    @property
    def shown(self) -> list[MethodResults]:
        return [method for method in self.methods if method.seeds]

    @property
    def is_audited(self) -> bool:
        return any(method.audits for method in self.shown)

    @property
    def lacks_references(self) -> bool:
        """Whether they have yet to be played. A comparison has stored them, but perhaps not for the asked metric."""
        if not (self.shown and self.references):
            return bool(self.shown)
        return self.asked not in (None, measures.TOURNAMENT, measures.SCENARIOS, *self.references.figures[RANDOM])

    def tabulate(self) -> None:
        """Put the figures of its methods in the table, once they all have their names."""
        for method in self.shown:
            method.tabulate(self.table, self.label(method))

    def enter(self, league: League, entrants: Mapping[str, MethodResults]) -> None:
        """`entrants` are the methods that the tournament's groups stand for."""
        if any(method.sources[0].has_other_rules_than(league.summary) for method in entrants.values()):
            self.notes.append(f"{league.path} was played on another version of {self.title}, and gives no scores.")
            return
        self.league = league
        for group, score in (league.result.standings().ranking if league.result else {}).items():
            if group in entrants and isinstance(score, Score) and len(score.seeds):
                entrants[group].tournament = score
                members = league.summary["groups"][group].values()
                if len(members) == len(score.seeds):  # Otherwise it is not known which member diverged.
                    for member, value in zip(members, score.seeds.tolist(), strict=True):
                        self.table.add_final(self.label(entrants[group]), member["seed"], {measures.TOURNAMENT: value})

    def rank(self) -> None:
        """Add the figures that need all the methods and the references. Call it once."""
        self._score_scenarios()
        self._add_absent_payments()
        for method in self.shown:
            label, shapers_reward = self.label(method), measures.shapers_reward(method.sources[0].config["algo"])
            for seed in method.counted:
                figures = self.table.figures(label, seed)
                derived = derived_figures(figures, bool(method.opponents)) if self.kind == "dilemma" else {}
                self.table.add_final(label, seed, {**derived, measures.SHAPER: figures.get(shapers_reward)})
        self.notes += self._ranking_notes()

    def label(self, method: MethodResults) -> Label:
        return Label(method.name, self.title, method.sources[0].setting)

    def curves(self, method: MethodResults) -> Curves:
        return self.table.curves(self.label(method))

    def final(self, method: MethodResults, metric: str) -> list[float | None]:
        """For each of its counted seeds."""
        by_seed = self.table.final(self.label(method), metric)
        return [by_seed.get(seed) for seed in method.counted]

    def metrics_of(self, method: MethodResults) -> list[str]:
        names = self.table.metrics(self.label(method))
        return list(dict.fromkeys([*names, measures.TOURNAMENT])) if method.tournament else names

    def score(self, method: MethodResults, metric: str) -> Score:
        """Empty if the method lacks it, or if its audit is inconclusive."""
        if metric == measures.TOURNAMENT and method.tournament:
            return method.tournament
        if (key := (method.name, metric)) not in self._scores:
            values = () if self.is_inconclusive(method, metric) else self.final(method, metric)
            self._scores[key] = robust_estimate(values)
        return self._scores[key]

    def comparable_score(self, method: MethodResults, metric: str) -> Score:
        """The score by which it is ranked against the others. Empty if it was not measured on their terms."""
        if self.audits_differ and measures.needs_response(metric):
            return robust_estimate(())
        if method.opponents and self._opponents_differ:
            return self.score(method, measures.with_own_copy(metric))
        return self.score(method, metric)

    def is_inconclusive(self, method: MethodResults, metric: str) -> bool:
        return measures.needs_response(metric) and measures.is_inconclusive(method.failed_responses)

    def is_mere_bound(self, method: MethodResults, metric: str) -> bool:
        """Whether its figure is a lower bound, where another method's is exact."""
        is_gain = metric in (measures.GAIN, measures.as_return(measures.GAIN))
        return is_gain and method.has_trained_response and self._has_exact_audit

    def lower_is_better(self, metric: str) -> bool:
        return lower_is_better(metric, self.metrics)

    @functools.cached_property
    def audits_differ(self) -> bool:
        """Whether the methods met different trained responders, so that their audits cannot be compared."""
        trained = [method for method in self.shown if method.has_trained_response]
        terms = {audit.terms for method in trained for audit in method.audits if not audit.exact}
        return len(trained) > 1 and len(terms) > 1

    @functools.cached_property
    def kind(self) -> GameKind:
        """A game that is not loaded is told by its runs' figures."""
        if self.references:
            return self.references.kind
        names = dict.fromkeys(name for method in self.shown for name in self.metrics_of(method))
        final = {name: [x for method in self.shown for x in self.final(method, name)] for name in names}
        if measures.seats_cancel(final):
            return "zero_sum"
        return "dilemma" if measures.VS_DEFECTOR in names else "other"

    @property
    def levels(self) -> dict[str, float]:
        return self.references.levels if self.references else {}

    @functools.cached_property
    def metrics(self) -> list[str]:
        """Those that some method has, or would have if its audit were not inconclusive."""
        names = [name for method in self.shown for name in self.metrics_of(method)]
        if any(any(method.failed_responses) for method in self.shown):
            names.append(measures.GAIN)
        return list(dict.fromkeys(names))

    @property
    def metric(self) -> str:
        """By which it is ranked."""
        return self._ranking[0]

    @property
    def is_ranked(self) -> bool:
        return any(len(self.comparable_score(method, self.metric).seeds) for method in self.shown)

    @functools.cached_property
    def order(self) -> list[int]:
        """The places in `shown`, best first. Those that failed or lack the metric come after the others."""

        def key(method: MethodResults) -> tuple[bool, int, bool, float]:
            for place, metric in enumerate(self._ranking):
                if math.isfinite(mean := self.comparable_score(method, metric).mean):
                    value = mean if self.lower_is_better(metric) else -mean
                    return method.has_failed, place, self.is_mere_bound(method, metric), value
            return True, len(self._ranking), False, 0.0

        keys = list(map(key, self.shown))
        return sorted(range(len(keys)), key=keys.__getitem__)

    @functools.cached_property
    def _opponents_differ(self) -> bool:
        return len({tuple(method.opponents) for method in self.shown}) > 1

    @functools.cached_property
    def _has_exact_audit(self) -> bool:
        return any(method.audits and not method.has_trained_response for method in self.shown)

    @functools.cached_property
    def _ranking(self) -> list[str]:
        measured = [
            [x for x in self.metrics_of(method) if not self.is_inconclusive(method, x)] for method in self.shown
        ]
        is_audited = measures.GAIN in self.metrics and not self.audits_differ
        usual = ranking_metrics(self.kind, self.tuned_on, measured, is_audited)
        return [self.asked, *usual] if self.asked in self.metrics else usual

    def _add_absent_payments(self) -> None:
        """Beside a method whose players pay, one that has no way to pay shows 0."""
        paying = [method for method in self.shown if measures.TRANSFERS in self.metrics_of(method)]
        for method in self.shown if paying else ():
            if method not in paying and measures.SELF_PLAY in self.metrics_of(method):
                for seed in method.counted:
                    self.table.add_final(self.label(method), seed, dict.fromkeys(measures.PAYMENTS, 0.0))

    def _score_scenarios(self) -> None:
        """Each folder is a focal population, and all of them set the scale."""
        played = [(method, result) for method in self.shown for result in method.evaluations("scenarios")]
        populations = [result["scenarios"]["played"] for _, result in played]
        scores = scenario_figures(populations)
        for (method, result), figures in zip(played, scores, strict=True):
            counted = method.counted
            for row, seed in enumerate(result["seeds"]):
                if seed in counted:
                    self.table.add_final(self.label(method), seed, {name: x[row] for name, x in figures.items()})
        if played and not any(scores):
            self.notes.append(f"The methods on {self.title} have no scenario in common, so none is scored.")
        if any(scores) and self.references:
            at_random = {name: x | {"focal_return": [x["anchors"]["random"]]} for name, x in populations[0].items()}
            figures = scenario_figures([*populations, at_random])[-1]
            self.references.figures[RANDOM] |= {name: values[0] for name, values in figures.items()}

    def _ranking_notes(self) -> Iterator[str]:
        if not self.shown:
            return
        title, metric = self.title, self.metric
        if self.audits_differ:
            yield f"The methods on {title} met different responders. Audit them again alike, to rank by their audits."
        if not self.is_ranked:
            needs = "a conclusive audit" if measures.needs_response(metric) else "the same opponents for all"
            yield f"{title} is not ranked, because it lacks {metric}, which needs {needs}."
            return
        if self.asked and self.asked != metric:
            yield f"{title} has no {self.asked}, so it is ranked by {metric}."
        if unranked := [method.name for method in self.shown if not len(self.comparable_score(method, metric).seeds)]:
            yield f"Not ranked in {title}, because they lack {metric}: {', '.join(unranked)}."
        if not quantity(metric):
            yield f"{metric} is ranked highest first. If less is better, say so with js.declare_metric in a --plugin."

"""What the report says about each game."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from jaxmarl_social.evaluation.measures import audit_figures, label
from jaxmarl_social.evaluation.statistics import Score, estimate, probability_of_improvement
from jaxmarl_social.reporting import collusion
from jaxmarl_social.reporting.curves import headline_names
from jaxmarl_social.reporting.page.document import Document
from jaxmarl_social.reporting.page.figures import learning_curves, policy_bars
from jaxmarl_social.reporting.page.leagues import tournament_section
from jaxmarl_social.reporting.page.overview import INCONCLUSIVE, game_overview
from jaxmarl_social.reporting.page.tuning import tuning_section
from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.results.methods import SAME_LENGTH, MethodResults
from jaxmarl_social.reporting.tables import audit_verdict


class Episodes(NamedTuple):
    """The animations of a game's methods."""

    gifs: Sequence[tuple[str, bytes]] = ()  # with their captions
    problems: Sequence[str] = ()  # for each method whose episode failed
    remark: str = ""  # why the game has none


def game_section(page: Document, game: GameResults, episodes: Episodes) -> None:
    page.heading(game.title, 2)
    for note in (*game.notes, *(note for method in game.methods for note in method.notes)):
        page.note(note)
    shown = game.shown
    _warn_of_unequal_terms(page, shown)
    game_overview(page, game)
    if league := game.league:
        page.heading(f"Head to head. Tournament {league.path.name}")
        tournament_section(page, league, "reward", self_play=False)
    if shown:
        if len(shown) > 1 and game.is_ranked:
            _comparison(page, game)
        logged = list(dict.fromkeys(name for method in shown for name in method.trained_metrics))
        headlines = [name for name in dict.fromkeys([game.metric, *headline_names(logged)]) if name in logged]
        headlines = headlines or logged[:4]
        policy = [name for name in headlines if name.startswith("policy/")]
        _results(page, game, [name for name in headlines if name not in policy] or policy)
        if policy:
            page.heading("Policies")
            states = sorted(policy, key=lambda name: "start" not in name)
            page.figure(f"{game.title} policies", partial(policy_bars, game, states))
        _collusion(page, game)
        _audits(page, game)
        _scenarios(page, game)
    tuning_section(page, game)
    _episodes(page, episodes)
    _settings(page, game.methods)


def _collusion(page: Document, game: GameResults) -> None:
    finals = {
        method.name: {name: game.final(method, name) for name in game.metrics}
        for method in game.shown
        if collusion.PROFIT_GAIN in game.metrics_of(method)
    }
    if not finals:
        return
    page.heading("Collusion")
    page.text(
        "Means over seeds, with 95% intervals. The profit gain is 0 at the Nash prices and 1 at the monopoly prices. "
        "In period 1, one firm is forced to undercut the others. Firms collude if their profits are high, the rivals "
        "answer with a price cut, and this deters the deviation by making it unprofitable."
    )
    rows = [[name, *(estimate(final.get(x, ())) for x in collusion.FIGURES)] for name, final in finals.items()]
    page.table(
        f"{game.title} collusion", ["method", *collusion.FIGURES], rows, {x: label(x) for x in collusion.FIGURES}
    )
    page.figure(f"{game.title} price cut", partial(collusion.response_figure, finals))


def _scenarios(page: Document, game: GameResults) -> None:
    if names := [name for name in game.metrics if name.startswith("scenario_") and name.endswith("/return")]:
        page.heading("Held-out scenarios")
        page.text(
            "Each figure is a return per seat. A scenario's score runs from 0 at the lowest mean to 1 at the "
            "highest, among the methods, random play and a trained exploiter."
        )
        methods = [method for method in game.shown if method.evaluations("scenarios")]
        rows = [[method.name, *(game.score(method, name) for name in names)] for method in methods]
        played = [result["scenarios"]["played"] for method in methods for result in method.evaluations("scenarios")]
        met = {name for scenarios in played for name, found in scenarios.items() if not found.get("held_out", True)}
        headings = [name.removeprefix("scenario_").removesuffix("/return") for name in names]
        labels = {name: f"{name} (not held out)" for name in met}
        page.table(f"{game.title} scenarios", ["method", *headings], rows, labels)


def _warn_of_unequal_terms(page: Document, methods: Sequence[MethodResults]) -> None:
    steps = [seed.steps for method in methods for seed in method.counted.values()]
    if steps and min(steps) < SAME_LENGTH * max(steps):
        page.note("These runs differ in length, so compare their curves at equal steps, not their final figures.")
    greedy = [method.name for method in methods if method.sources[0].config["evaluation"].get("greedy")]
    if 0 < len(greedy) < len(methods):
        page.note(f"Judged on their likeliest actions, while the others sample theirs: {', '.join(greedy)}.")


def _results(page: Document, game: GameResults, metrics: Sequence[str]) -> None:
    rows = [[x.name, len(x.counted), x.budget, *(game.score(x, metric) for metric in metrics)] for x in game.shown]
    page.heading("Final figures")
    page.table(f"{game.title} final", ["method", "seeds", "steps", *metrics], rows, {x: label(x) for x in metrics})
    if metrics:
        page.heading("Learning curves")
        page.figure(f"{game.title} curves", partial(learning_curves, game, metrics))


def _comparison(page: Document, game: GameResults) -> None:
    methods, metric = game.shown, game.metric
    lower = game.lower_is_better(metric)
    values = [game.comparable_score(method, metric).seeds * (-1 if lower else 1) for method in methods]
    rows = [
        [method.name, *("" if seeds is other else probability_of_improvement(seeds, other) for other in values)]
        for method, seeds in zip(methods, values, strict=True)
    ]
    page.heading(f"Seed by seed: {label(metric)}")
    page.text(
        f"The probability that a seed of the row has a {'lower' if lower else 'higher'} {metric} than a seed of the "
        "column. This compares their figures, and is no game between them. A tie to the last digit shown counts half."
    )
    page.table(f"{game.title} comparison", ["method", *(method.name for method in methods)], rows)


def _audits(page: Document, game: GameResults) -> None:
    if not (methods := [method for method in game.shown if method.audits]):
        return
    names = dict.fromkeys(
        x for method in methods for result in method.evaluations("audit") for x in audit_figures(result)
    )

    def cell(method: MethodResults, name: str) -> Score | str:
        return INCONCLUSIVE if game.is_inconclusive(method, name) else game.score(method, name)

    rows: list[list[Any]] = [[label(name), *(cell(method, name) for method in methods)] for name in names]
    rows.append(["response", *("lower bound" if method.has_trained_response else "exact" for method in methods)])
    rows.append(["seeds", *(len(method.audits) for method in methods)])
    page.heading("Audit")
    page.table(f"{game.title} audit", ["", *(method.name for method in methods)], rows)
    for method in methods:
        final = {name: game.final(method, name) for name in game.metrics_of(method) if name in names}
        audit = {"exact": not method.has_trained_response, "final": final, "inconclusive": method.failed_responses}
        page.text(f"{method.name}: {audit_verdict(audit)}")


def _episodes(page: Document, episodes: Episodes) -> None:
    if episodes.remark:
        page.text(episodes.remark)
    for problem in episodes.problems:
        page.note(problem)
    if episodes.gifs:
        page.heading("Episodes in self-play")
    for caption, gif in episodes.gifs:
        page.picture(gif, "gif", f"An episode of {caption}", caption)


def _settings(page: Document, methods: Sequence[MethodResults]) -> None:
    page.heading("Commands and configs")
    for name, source in ((method.name, source) for method in methods for source in method.sources):
        made_with = {key: source.summary.get(key) for key in ("git_commit", "versions", "device")}
        page.provenance(f"{name}: {source.folder.path.name}", source.summary, source.config, made_with)

"""What the report says about each game."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from jaxmarl_social.core.quantities import lower_is_better
from jaxmarl_social.evaluation.measures import label
from jaxmarl_social.evaluation.statistics import probability_of_improvement
from jaxmarl_social.reporting.curves import headline_names
from jaxmarl_social.reporting.page.document import Document
from jaxmarl_social.reporting.page.figures import learning_curves, policy_bars
from jaxmarl_social.reporting.page.leagues import tournament_section
from jaxmarl_social.reporting.page.overview import INCONCLUSIVE, game_overview
from jaxmarl_social.reporting.page.tuning import tuning_section
from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.results.methods import SAME_LENGTH, Method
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
    shown, levels = game.shown, game.levels
    _warn_of_unequal_terms(page, shown)
    game_overview(page, game)
    if league := game.league:
        page.heading(f"Head to head. Tournament {league.path.name}")
        tournament_section(page, league, "reward", self_play=False)
    if shown:
        if len(shown) > 1 and game.is_ranked:
            _comparison(page, game)
        logged = list(
            dict.fromkeys(name for own in shown for seed in own.counted.values() for name in seed.final or ())
        )
        headlines = [
            name for name in dict.fromkeys([game.metric, *headline_names(logged)]) if name in logged
        ] or logged[:4]
        policy = [name for name in headlines if name.startswith("policy/")]
        _results(page, game.title, shown, [name for name in headlines if name not in policy] or policy, levels)
        if policy:
            page.heading("Policies")
            states = sorted(policy, key=lambda name: "start" not in name)
            page.figure(f"{game.title} policies", partial(policy_bars, shown, states))
        _audits(page, game)
        _scenarios(page, game)
    tuning_section(page, game)
    _episodes(page, episodes)
    _settings(page, game.methods)


def _scenarios(page: Document, game: GameResults) -> None:
    if names := [name for name in game.metrics if name.startswith("scenario_") and name.endswith("/return")]:
        page.heading("Held-out scenarios")
        page.text(
            "The focal return for each head. A scenario's score runs from 0 at the lowest mean to 1 at the "
            "highest, among the methods, random play and a trained exploiter."
        )
        rows = [[method.name, *map(method.score, names)] for method in game.shown if method.played]
        played = [result["scenarios"]["played"] for method in game.shown for result in method.played]
        met = {name for scenarios in played for name, found in scenarios.items() if not found.get("held_out", True)}
        headings = [name.removeprefix("scenario_").removesuffix("/return") for name in names]
        labels = {name: f"{name} (not held out)" for name in met}
        page.table(f"{game.title} scenarios", ["method", *headings], rows, labels)


def _warn_of_unequal_terms(page: Document, methods: Sequence[Method]) -> None:
    steps = [seed.steps for method in methods for seed in method.counted.values()]
    if steps and min(steps) < SAME_LENGTH * max(steps):
        page.note("These runs differ in length, so compare their curves at equal steps, not their final figures.")
    greedy = [own.name for own in methods if own.sources[0].config["evaluation"].get("greedy")]
    if 0 < len(greedy) < len(methods):
        page.note(f"Judged on their likeliest actions, while the others sample theirs: {', '.join(greedy)}.")


def _results(
    page: Document, game: str, methods: Sequence[Method], metrics: Sequence[str], levels: Mapping[str, float]
) -> None:
    rows = [[own.name, len(own.counted), own.budget, *map(own.score, metrics)] for own in methods]
    page.heading("Final figures")
    page.table(f"{game} final", ["method", "seeds", "steps", *metrics], rows, {name: label(name) for name in metrics})
    if metrics:
        page.heading("Learning curves")
        page.figure(f"{game} curves", partial(learning_curves, methods, metrics, levels))


def _comparison(page: Document, game: GameResults) -> None:
    methods, metric = game.shown, game.metric
    lower = lower_is_better(metric)
    values = [game.score(method, metric).seeds * (-1 if lower else 1) for method in methods]
    rows = [
        [method.name, *("" if own is other else probability_of_improvement(own, other) for other in values)]
        for method, own in zip(methods, values, strict=True)
    ]
    page.heading(f"Seed by seed: {label(metric)}")
    page.text(
        f"The probability that a seed of the row has a {'lower' if lower else 'higher'} {metric} than a seed of the "
        "column. This compares their figures, and is no game between them. A tie to the last digit shown counts half."
    )
    page.table(f"{game.title} comparison", ["method", *(method.name for method in methods)], rows)


def _audits(page: Document, game: GameResults) -> None:
    methods = game.shown
    audits = {own.name: found for own in methods if (found := [s.audit for s in own.counted.values() if s.audit])}
    if not (audited := [own for own in methods if own.name in audits]):
        return
    names = dict.fromkeys(name for own in audits.values() for audit in own for name in audit["final"])
    exact = [all(audit["exact"] for audit in own) for own in audits.values()]

    def cell(method: Method, name: str) -> Any:
        return INCONCLUSIVE if game.is_inconclusive(method, name) else game.score(method, name)

    rows = [[label(name), *(cell(method, name) for method in audited)] for name in names]
    kinds = ["exact" if own else "lower bound" for own in exact]
    page.heading("Audit")
    page.table(
        f"{game.title} audit", ["", *audits], [*rows, ["response", *kinds], ["seeds", *map(len, audits.values())]]
    )
    for method, is_exact in zip(audited, exact, strict=True):
        final = {name: method.final(name) for name in names if name in method.metrics}
        failed = game.failed_responses(method)
        page.text(f"{method.name}: {audit_verdict({'exact': is_exact, 'final': final, 'inconclusive': failed})}")


def _episodes(page: Document, episodes: Episodes) -> None:
    if episodes.remark:
        page.text(episodes.remark)
    for problem in episodes.problems:
        page.note(problem)
    if episodes.gifs:
        page.heading("Episodes in self-play")
    for caption, gif in episodes.gifs:
        page.picture(gif, "gif", f"An episode of {caption}", caption)


def _settings(page: Document, methods: Sequence[Method]) -> None:
    page.heading("Commands and configs")
    for method, source in ((own, source) for own in methods for source in own.sources):
        made_with = {key: source.summary.get(key) for key in ("git_commit", "versions", "device")}
        page.provenance(f"{method.name}: {source.folder.path.name}", source.summary, source.config, made_with)

"""What the report says about each game and tournament."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.evaluation.standings import Standings, Table
from jaxmarl_social.evaluation.statistics import Estimate, chance_to_beat, robust_estimate
from jaxmarl_social.reporting.animation import episode_gif
from jaxmarl_social.reporting.curves import headline_names
from jaxmarl_social.reporting.league import cells, heat_map, score_title
from jaxmarl_social.reporting.page.document import Document
from jaxmarl_social.reporting.page.figures import learning_curves, policy_bars
from jaxmarl_social.reporting.schelling import schelling_diagram
from jaxmarl_social.reporting.tables import audit_verdict
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.workflows.methods import Method

_LOWER_IS_BETTER = r"exploitability|best_response.*|.*/(defection|final_distance)"
_GIF_STEPS = 100


def overview(page: Document, games: Mapping[str, Sequence[Method]], metric: str | None) -> None:
    """One table of every method in every game."""
    metrics = {game: main_metric(methods, metric) for game, methods in games.items()}
    scores = {(own.name, game): robust_estimate(own.final(metrics[game])) for game in games for own in games[game]}
    names = dict.fromkeys(name for name, _ in scores)
    page.heading("Across games", 2)
    page.text("Each game's own section gives the seeds and the steps behind these.")
    rows = [[name, *(scores.get((name, game), "") for game in games)] for name in names]
    page.table("overview", ["method", *(f"{game}: {own}" for game, own in metrics.items())], rows)


def main_metric(methods: Sequence[Method], chosen: str | None) -> str:
    known = metric_names(methods)
    return next((name for name in (chosen, "exploitability", "self_play/success") if name in known), "self_play/reward")


def metric_names(methods: Sequence[Method]) -> list[str]:
    return list(dict.fromkeys(name for own in methods for seed in own.counted.values() for name in seed.final or ()))


def game_section(page: Document, game: str, methods: Sequence[Method], metric: str | None, gifs: bool) -> None:
    page.heading(game, 2)
    for note in (note for method in methods for note in method.notes):
        page.note(note)
    if shown := [method for method in methods if method.seeds]:
        main, known = main_metric(shown, metric), metric_names(shown)
        headlines = [name for name in dict.fromkeys([main, *headline_names(known)]) if name in known] or known[:4]
        policy = [name for name in headlines if name.startswith("policy/")]
        _results(page, game, shown, [name for name in headlines if name not in policy] or policy)
        if len(shown) > 1:
            _comparison(page, game, shown, main)
        if policy:
            page.heading("Policies")
            page.figure(f"{game} policies", policy_bars(shown, sorted(policy, key=lambda name: "start" not in name)))
        _audits(page, game, shown)
        if gifs:
            _episodes(page, shown)
    _settings(page, methods)


def _results(page: Document, game: str, methods: Sequence[Method], metrics: Sequence[str]) -> None:
    if len({method.budget for method in methods}) > 1 or any(" to " in method.budget for method in methods):
        page.note("These runs differ in length, so compare their curves at equal steps, not their final figures.")
    greedy = [own.name for own in methods if own.sources[0].config["evaluation"].get("greedy")]
    if 0 < len(greedy) < len(methods):
        page.note(f"Judged on their likeliest actions, while the others sample theirs: {', '.join(greedy)}.")
    rows = [
        [own.name, len(own.counted), own.budget, *(robust_estimate(own.final(name)) for name in metrics)]
        for own in methods
    ]
    page.heading("Final figures")
    page.table(f"{game} final", ["method", "seeds", "steps", *metrics], rows)
    page.heading("Learning curves")
    page.figure(f"{game} curves", learning_curves(methods, metrics))


def _comparison(page: Document, game: str, methods: Sequence[Method], metric: str) -> None:
    lower = bool(re.fullmatch(_LOWER_IS_BETTER, metric))
    values = [np.array(method.final(metric), float) * (-1 if lower else 1) for method in methods]
    rows = [
        [method.name, *("" if own is other else chance_to_beat(own, other) for other in values)]
        for method, own in zip(methods, values, strict=True)
    ]
    page.heading("Which beats which")
    page.text(
        f"The probability that a seed of the row has a {'lower' if lower else 'higher'} {metric} than the column's."
    )
    page.table(f"{game} comparison", ["method", *(method.name for method in methods)], rows)


def _audits(page: Document, game: str, methods: Sequence[Method]) -> None:
    audits = {own.name: found for own in methods if (found := [s.audit for s in own.counted.values() if s.audit])}
    if not audits:
        return
    names = dict.fromkeys(name for own in audits.values() for audit in own for name in audit["final"])
    pooled: dict[str, Any] = {
        method: {
            "exact": all(audit["exact"] for audit in own),
            "final": {name: [audit["final"].get(name) for audit in own] for name in names},
        }
        for method, own in audits.items()
    }
    rows = [[name, *(robust_estimate(audit["final"][name]) for audit in pooled.values())] for name in names]
    kinds = ["exact" if audit["exact"] else "lower bound" for audit in pooled.values()]
    page.heading("Audit")
    page.text("Returns for one episode and seat.")
    page.table(f"{game} audit", ["", *audits], [*rows, ["response", *kinds], ["seeds", *map(len, audits.values())]])
    for method, audit in pooled.items():
        page.text(f"{method}: {audit_verdict(audit, robust_estimate)}")


def _episodes(page: Document, methods: Sequence[Method]) -> None:
    """Of the library's own games and of those that the user has registered, as no folder may load another."""
    drawn, name = [], methods[0].sources[0].game["name"]
    if name not in GAMES.listed():
        page.text(f"No episode is drawn, as {name} is not loaded. A game of your own needs its --plugin.")
        return
    for method in methods:
        try:
            run = SavedRun(method.sources[0].folder.path, setting=method.sources[0].setting)
            if not (env := run.env()).can_draw:
                return
            agent = run.agent(run.seeds[0])
            gif = episode_gif(env, [agent.as_greedy() if run.greedy else agent], steps=_GIF_STEPS)
            drawn.append((gif, f"{method.name}, seed {run.seeds[0]}"))
        except ConfigError as error:
            page.note(f"No episode of {method.name} is drawn: {error}")
    if drawn:
        page.heading("Episodes in self-play")
    for gif, caption in drawn:
        page.picture(gif, "gif", f"An episode of {caption}", caption)


def _settings(page: Document, methods: Sequence[Method]) -> None:
    page.heading("Commands and configs")
    for method, source in ((own, source) for own in methods for source in own.sources):
        made_with = {key: source.summary.get(key) for key in ("git_commit", "versions", "device")}
        page.details(f"{method.name}: {source.folder.path.name}", _listing(source.summary, source.config, made_with))


def _listing(summary: Mapping[str, Any], *settings: Mapping[str, Any]) -> str:
    """The commands that `summary` records, then each of `settings` as YAML."""
    dumps = (yaml.safe_dump(own, sort_keys=False, default_flow_style=None) for own in settings)
    return "\n".join([*map(str, summary.get("commands", [])), "", *dumps])


def tournament_section(page: Document, path: Path, summary: Mapping[str, Any]) -> None:
    def scores(row: Mapping[str, Any]) -> dict[str, Estimate]:
        return {
            name: Estimate(*np.array([own[key] for key in Estimate._fields], float).tolist())
            for name, own in row.items()
        }

    def table(rows: Mapping[str, Any]) -> Table:
        return {group: scores(row) for group, row in rows.items()}

    ranking = scores({entry["group"]: entry for entry in summary["ranking"]})
    standings, game = Standings(table(summary["table"]), scores(summary["self_play"]), ranking), summary["env"]["name"]
    headings, rows = cells(standings)
    page.heading(f"Tournament {path.name}: {game}", 2)
    page.text(f"{score_title(summary['score'])}, as plain means with bootstrap intervals over members.")
    lines = [[group, *row, ranking[group]] for group, row in rows.items()]
    page.table(f"{path.name} league", ["group", *headings, "mean over groups"], lines)
    page.figure(f"{path.name} league", heat_map(standings, game))
    if summary.get("schelling") and len(rows) > 1:
        tables = list(map(table, summary["schelling"]))
        page.figure(f"{path.name} schelling", schelling_diagram(tables, game, summary["score"]))
    settings = {key: summary.get(key) for key in ("env", "episodes", "seed", "pairs", "groups", "git_commit")}
    page.details("Command and settings", _listing(summary, settings))

"""Every method's measures in a game, best first and beside the references, on the page and in the terminal."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from rich.console import Console
from rich.text import Text

from jaxmarl_social.core.display import Display, counted, number
from jaxmarl_social.evaluation import measures
from jaxmarl_social.evaluation.measures import label
from jaxmarl_social.evaluation.statistics import Estimate, level_with
from jaxmarl_social.reporting.page.document import Document, Problem
from jaxmarl_social.reporting.page.figures import overview_dots
from jaxmarl_social.reporting.page.marks import DILEMMA_MARKS, MARKS, marked_column
from jaxmarl_social.reporting.page.terms import REFERENCES, ranking_words, terms
from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.results.methods import MethodResults
from jaxmarl_social.reporting.tables import STATISTIC, Marked, details, terminal_table

INCONCLUSIVE = "inconclusive"
_WORST = {measures.GAIN: "the most exploitable", measures.TOURNAMENT: "last in the tournament"}
_SIGNS = {"best": "*", "tied": "+", "": " "}


class Line(NamedTuple):
    """A method or a scripted player in one game."""

    name: str
    cells: dict[str, Marked | str]  # by metric, a score or `INCONCLUSIVE`; none if it has no results
    problem: str = ""


def columns(game: GameResults) -> list[str]:
    """The metrics of a game's overview, beginning with the one that it is ranked by."""
    names = [game.metric, *measures.TABLE, measures.SCENARIOS, measures.EXPLOITABILITY, measures.SUCCESS]
    return [name for name in dict.fromkeys(names) if name in game.metrics]


def lines(game: GameResults) -> list[Line]:
    """A line for each method, best first. Methods without results come last."""
    found, marked = [], {name: marked_column(game, name) for name in columns(game)}
    for index in game.order:
        method = game.shown[index]
        cells: dict[str, Marked | str] = {
            name: INCONCLUSIVE if game.is_inconclusive(method, name) else column[index]
            for name, column in marked.items()
        }
        found.append(Line(method.name, cells, _problem(game, method)))
    without = {method.name: _problem(game, method) or "no results yet" for method in game.methods if not method.seeds}
    shown = {line.name for line in found}
    return found + [Line(name, {}, problem) for name, problem in (game.problems | without).items() if name not in shown]


def reference_lines(game: GameResults) -> list[Line]:
    metrics = columns(game)
    played = game.references.figures if game.references and metrics else {}
    players = {name: dict.fromkeys(measures.PAYMENTS, 0.0) | figures for name, figures in played.items()}
    return [
        Line(f"{name} (scripted)", {metric: Marked(Estimate(figures.get(metric, math.nan)), "") for metric in metrics})
        for name, figures in players.items()
    ]


def game_overview(page: Document, game: GameResults) -> None:
    metrics, methods, references = columns(game), lines(game), reference_lines(game)
    page.heading("Overview")
    if metrics:
        page.text(" ".join(_key(game)))
    rows: list[list[Any]] = []
    for name, cells, problem in (*methods, *references):
        if cells:
            rows.append([name, *cells.values()])
        if problem:
            rows.append(["" if cells else name, Problem(problem)])
    labels = {name: f"{label(name)} ↓" if game.lower_is_better(name) else label(name) for name in metrics}
    page.table(f"{game.title} overview", ["method", *(metrics or [""])], rows, labels)
    for line in methods:
        if line.problem and line.name in game.problems:
            page.notes.append(f"{line.name} on {game.title}: {line.problem}")
    if metrics:
        page.text(" ".join(terms(game)))
        _note_what_the_first_is_worst_at(page, game)
        compared = [name for name in metrics if name == game.metric or name not in measures.PAYMENTS]
        page.figure(f"{game.title} overview", partial(overview_dots, game, compared))


def print_overviews(games: Sequence[GameResults], console: Console) -> None:
    for game in games:
        metrics, methods = columns(game), lines(game)
        table = terminal_table(["method"], map(label, metrics), _text_rows(game), overflow="fold")
        table.title, table.title_justify = Text(f"{game.title}, {ranking_words(game)}"), "left"
        console.print(table)
        for text in (*(f"{line.name}: {line.problem}" for line in methods if line.problem), " ".join(terms(game))):
            console.print(Text(text))
    if games:
        marks = "* marks the best, and + those tied with it, if they beat random play."
        console.print(Text(f"{STATISTIC} Rewards are for one step and seat; {marks}"))


def overview_display(game: GameResults) -> Display:
    """The overview as a result shows it at a prompt and in a notebook."""
    metrics, methods = columns(game), lines(game)
    rows = [[cell.replace("\n", " ") for cell in row] for row in _text_rows(game)]
    notes = [f"{line.name}: {line.problem}" for line in methods if line.problem]
    return Display(f"{game.title}, {ranking_words(game)}", ["method", *map(label, metrics)], rows, notes)


def _text_rows(game: GameResults) -> list[list[str]]:
    return [
        [name, *(map(_terminal_cell, cells.values()) if cells else ["-"] * len(columns(game)))]
        for name, cells, _ in (*lines(game), *reference_lines(game))
    ]


def across_games(page: Document, games: Sequence[GameResults]) -> None:
    """Every method in every game, by the metric that the game is ranked by. Games are never averaged."""
    cells = [{line.name: line.cells.get(game.metric, "no results") for line in lines(game)} for game in games]
    names = dict.fromkeys(name for column in cells for name in column)
    rows = [[name, *(column.get(name, "") for column in cells)] for name in names]
    labels = {f"{game.title}: {game.metric}": f"{game.title}: {label(game.metric)}" for game in games}
    page.heading("Across games", 2)
    page.text(f"{MARKS} Each game's own section gives its ranking, the references, the seeds and the steps.")
    page.table("overview", ["method", *labels], rows, labels)


def _key(game: GameResults) -> list[str]:
    ranking = ranking_words(game)
    sentences = [f"{ranking[0].upper()}{ranking[1:]}.", MARKS]
    if game.kind == "dilemma":
        sentences.append(DILEMMA_MARKS)
    if game.references:
        sentences.append(REFERENCES)
    if game.levels:
        kind, harsh = map(number, game.levels.values())
        sentences.append(f"Mutual cooperation earns {kind}, and mutual defection {harsh}.")
    return sentences


def _terminal_cell(cell: Marked | str) -> str:
    if not isinstance(cell, Marked):
        return cell
    return f"{number(cell.score.mean)}{_SIGNS[cell.mark]}\n{details(cell.score)}".strip("\n")


def _problem(game: GameResults, method: MethodResults) -> str:
    lost, finite = method.lost_seeds, len(method.seeds)
    found = [game.problems[method.name]] if method.name in game.problems else []
    if lost:
        found.append(f"{lost} of {lost + finite} seeds turned non-finite")
    if finite and not method.finished:
        found.append("unfinished")
    if any(failed := method.failed_responses):
        found.append(f"the audit is {INCONCLUSIVE} for {sum(failed)} of {counted(len(failed), 'seed')}")
    if finite and game.is_ranked and math.isnan(game.comparable_score(method, game.metric).mean):
        found.append("not ranked")
    return "; ".join(found)


def _note_what_the_first_is_worst_at(page: Document, game: GameResults) -> None:
    """A dilemma's default rankings need no such note, as they weigh how exploitable a method is."""
    first, worst = game.shown[game.order[0]], []
    for metric, words in _WORST.items():
        scores = (game.comparable_score(method, metric) for method in game.shown)
        known = [score for score in scores if math.isfinite(score.mean)]
        last = (max if game.lower_is_better(metric) else min)(known, key=lambda score: score.mean, default=None)
        if last is game.score(first, metric) and not all(level_with(last, other) for other in known):
            worst.append(words)
    if worst and game.is_ranked and game.metric not in (measures.WORST_CASE, measures.BALANCED):
        page.note(f"{first.name} is first in {game.title}, {ranking_words(game)}, but is {' and '.join(worst)}.")

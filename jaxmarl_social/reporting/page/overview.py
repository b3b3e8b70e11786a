"""The paper's table: every method's measures in each game, on the page and as table.csv and table.tex."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rich.table import Table
from rich.text import Text

from jaxmarl_social.core.display import number
from jaxmarl_social.core.quantities import lower_is_better
from jaxmarl_social.evaluation.statistics import level_with
from jaxmarl_social.reporting.page.document import Document, Problem
from jaxmarl_social.reporting.page.figures import overview_dots
from jaxmarl_social.reporting.tables import (
    STATISTIC,
    Marked,
    as_csv,
    booktabs,
    details,
    latex_number,
    latex_text,
    marked,
    terminal_table,
)
from jaxmarl_social.workflows.game_results import GameResults
from jaxmarl_social.workflows.measures import (
    GAIN,
    OVERVIEW,
    SCENARIOS,
    TOURNAMENT,
    default_metric,
    label,
)
from jaxmarl_social.workflows.methods import Method

_MARKS = "The best is bold, and those whose interval or range of seeds meets its own are underlined."
_WORST = {GAIN: "the most exploitable", TOURNAMENT: "last in the tournament"}


class Line(NamedTuple):
    """A method in one game."""

    name: str
    cells: dict[str, Marked]  # by metric; none if it has no results
    problem: str


def columns(game: GameResults) -> list[str]:
    """The five measures, any scenario score, the game's own, and the one that it is ranked by."""
    own = default_metric(name for name in game.metrics if name in ("exploitability", "self_play/success"))
    return [name for name in dict.fromkeys([*OVERVIEW, SCENARIOS, own, game.metric]) if name in game.metrics]


def lines(game: GameResults) -> list[Line]:
    """Best first, and those without results last."""
    shown = game.shown
    cells = {name: marked([method.score(name) for method in shown], name) for name in columns(game)}
    found = [
        Line(shown[i].name, {name: own[i] for name, own in cells.items()}, _problem(game, shown[i]))
        for i in _order(game)
    ]
    without = {own.name: _problem(game, own) or "no results yet" for own in game.methods if not own.seeds}
    others = (game.problems | without).items()
    return found + [Line(name, {}, problem) for name, problem in others if name not in [own.name for own in shown]]


def game_overview(page: Document, game: GameResults, levels: Mapping[str, float]) -> None:
    metrics, own = columns(game), lines(game)
    page.heading("Overview")
    if metrics:
        scale = ", and ".join(f"{name} {'earns ' * (not i)}{number(x)}" for i, (name, x) in enumerate(levels.items()))
        page.text(f"Ranked by {_ranking(game)}. {_MARKS} {scale.capitalize()}{'.' * bool(scale)}")
    rows: list[list[Any]] = []
    for name, cells, problem in own:
        rows += [[name, *cells.values()]] * bool(cells) + [["" if cells else name, Problem(problem)]] * bool(problem)
    labels = {name: label(name) + " ↓" * lower_is_better(name) for name in metrics}
    page.table(f"{game.title} overview", ["method", *(metrics or [""])], rows, labels)
    for line in own:
        if line.problem and line.name in game.problems:
            page.notes.append(f"{line.name} on {game.title}: {line.problem}")
    if metrics:
        _caveats(page, game, own)
        page.figure(f"{game.title} overview", overview_dots(game.shown, _order(game), metrics, levels))


def terminal_overview(game: GameResults) -> Table:
    metrics, signs = columns(game), {"best": "*", "tied": "+", "": " "}
    rows = []
    for name, cells, problem in lines(game):
        shown = [f"{number(score.mean)}{signs[mark]}\n{details(score)}".strip("\n") for score, mark in cells.values()]
        rows.append([name + " (see the warning)" * bool(problem), *(shown or ["-"] * len(metrics))])
    table = terminal_table(["method"], map(label, metrics), rows, overflow="fold")
    table.title = Text(game.title + f", ranked by {_ranking(game)}" * bool(metrics))
    table.title_justify = "left"
    return table


def across_games(page: Document, games: Sequence[GameResults]) -> None:
    """One table of every method in every game, by the metric that the game is ranked by."""
    cells = [{name: own.get(game.metric, "no results") for name, own, _ in lines(game)} for game in games]
    rows = [[name, *(own.get(name, "") for own in cells)] for name in dict.fromkeys(x for own in cells for x in own)]
    labels = {f"{game.title}: {game.metric}": f"{game.title}: {label(game.metric)}" for game in games}
    page.heading("Across games", 2)
    page.text(f"{_MARKS} Each game's own section gives the other measures, the seeds and the steps.")
    page.table("overview", ["method", *labels], rows, labels)


def table_csv(games: Sequence[GameResults]) -> str:
    """What went wrong with a method is a row whose metric is `problem: ` and the reason, and that has no figures."""
    rows: list[list[Any]] = [["game", "method", "metric", "iqm", "low", "high", "seeds"]]
    for game in games:
        for name, cells, problem in lines(game):
            for metric, (score, _) in cells.items():
                rows.append([game.title, name, metric, *score, len(getattr(score, "seeds", ()))])
            rows += [[game.title, name, f"problem: {problem}", None, None, None, 0]] * bool(problem)
    return as_csv(rows)


def table_tex(games: Sequence[GameResults]) -> str:
    """A block for each game. Headings and cells take two lines, so that five measures fit a page's width."""
    metrics = list(dict.fromkeys(sorted((x for game in games for x in columns(game)), key=_place)))
    width = max(len(metrics), 1)

    def across(span: int, share: float, text: str) -> str:
        return rf"\multicolumn{{{span}}}{{p{{{share}\linewidth}}}}{{{text}}}"

    words = [label(name).split() for name in metrics]
    tops = [latex_text(" ".join(own[: len(own) // 2 + (len(own) == 3)])) for own in words]
    bottoms = [latex_text(" ".join(own[len(own) // 2 + (len(own) == 3) :])) for own in words]
    bottoms = [own + r" $\downarrow$" * lower_is_better(name) for own, name in zip(bottoms, metrics, strict=True)]
    blocks = [[["", *tops], ["Method", *bottoms]]]
    for game in games:
        ranking = latex_text(f", ranked by {_ranking(game)}" * bool(game.metrics))
        blocks.append([[across(width + 1, 0.8, rf"\textit{latex_text(game.title)}{ranking}")]])
        for name, cells, problem in lines(game):
            if cells:
                spreads = [details(cells[x].score) if x in cells else "" for x in metrics]
                blocks[-1].append(
                    [latex_text(name), *(latex_number(cells[x]) if x in cells else "--" for x in metrics)]
                )
                blocks[-1] += [["", *(rf"{{\tiny{latex_text(own)}}}" for own in spreads)]] * any(spreads)
            if problem:
                blocks[-1].append(
                    ["" if cells else latex_text(name), across(width, 0.6, rf"\footnotesize{latex_text(problem)}")]
                )
    key = f"Rewards per step and seat. {STATISTIC} {_MARKS}"
    return booktabs(width + 1, *blocks, [[across(width + 1, 0.8, rf"\footnotesize{latex_text(key)}")]])


def _place(metric: str) -> int:
    return OVERVIEW.index(metric) if metric in OVERVIEW else len(OVERVIEW)


def _ranking(game: GameResults) -> str:
    words = label(game.metric)
    return words[0].lower() + words[1:] + ", lowest first" * lower_is_better(game.metric)


def _order(game: GameResults) -> list[int]:
    """The places in `shown`, best first."""
    metric = game.metric
    means = [method.score(metric).mean * (1 if lower_is_better(metric) else -1) for method in game.shown]
    return sorted(range(len(means)), key=lambda index: means[index] if math.isfinite(means[index]) else math.inf)


def _problem(game: GameResults, method: Method) -> str:
    lost, kept = len(method.diverged - {*method.seeds}), len(method.seeds)
    found = [game.problems.get(method.name), lost and f"{lost} of {lost + kept} seeds turned non-finite"]
    return "; ".join(str(own) for own in (*found, kept and not method.finished and "unfinished") if own)


def _caveats(page: Document, game: GameResults, ranked: Sequence[Line]) -> None:
    """What the marks alone would hide."""
    first, scored = ranked[0], [line for line in ranked if line.cells]
    worst = []
    for metric in (name for name in _WORST if name in first.cells and first.cells[game.metric].mark):
        known = [line.cells[metric].score for line in scored if math.isfinite(line.cells[metric].score.mean)]
        last = (max if lower_is_better(metric) else min)(known, key=lambda score: score.mean)
        if last is first.cells[metric].score and not all(level_with(last, other) for other in known):
            worst.append(_WORST[metric])
    if worst:
        page.note(f"{first.name} is first in {game.title} by {_ranking(game)}, but is {' and '.join(worst)}.")
    if bounded := [
        own.name for own in game.shown if any(s.audit and not s.audit["exact"] for s in own.counted.values())
    ]:
        page.text(f"The best response was trained, so its gain is a lower bound, for {', '.join(bounded)}.")

"""The overviews of all games as table.csv and table.tex."""

from collections.abc import Iterator, Sequence
from typing import Any

from jaxmarl_social.evaluation.measures import TABLE, label
from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.reporting.latex import booktabs, latex_text
from jaxmarl_social.reporting.page.marks import DILEMMA_MARKS, MARKS
from jaxmarl_social.reporting.page.overview import INCONCLUSIVE, Line, columns, lines, reference_lines
from jaxmarl_social.reporting.page.terms import REFERENCES, ranking_words, terms
from jaxmarl_social.reporting.results.game import GameResults
from jaxmarl_social.reporting.tables import STATISTIC, Marked, as_csv, details, latex_number

COLUMNS = ("game", "method", "metric", "iqm", "low", "high", "seeds")


def table_rows(games: Sequence[GameResults]) -> list[dict[str, Any]]:
    """The methods of each game, best first. What went wrong with one is a row whose metric begins with `problem: `."""
    rows: list[list[Any]] = []
    for game in games:
        for name, cells, problem in lines(game):
            for metric, cell in cells.items():
                if isinstance(cell, Marked):
                    rows.append([game.title, name, metric, *cell.score, len(getattr(cell.score, "seeds", ()))])
            if problem:
                rows.append([game.title, name, f"problem: {problem}", *Estimate(), 0])
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def table_csv(games: Sequence[GameResults]) -> str:
    return as_csv([COLUMNS, *(row.values() for row in table_rows(games))])


def table_tex(games: Sequence[GameResults]) -> str:
    """A block for each game. Headings take three lines and cells two, so that six measures fit a page's width."""
    ranked_by = [game.metric for game in games if game.is_ranked]
    metrics = list(dict.fromkeys([*ranked_by, *sorted((x for game in games for x in columns(game)), key=_place)]))
    width = max(len(metrics), 1)
    headings = [_heading(metric, any(game.lower_is_better(metric) for game in games)) for metric in metrics or [""]]
    blocks = [[["Method", *headings]]]
    for game in games:
        title = rf"\textit{latex_text(game.title)}{latex_text(', ' + ranking_words(game))}"
        blocks.append([[_across(width + 1, 0.9, title)], *(x for line in lines(game) for x in _rows(line, metrics))])
        if references := reference_lines(game):
            blocks.append([row for line in references for row in _rows(line, metrics)])
    caption = f"\\caption{{{latex_text(_caption(games))}}}"
    return f"\\begin{{table}}\n\\centering\\small\n{caption}\n{booktabs(width + 1, *blocks)}\\end{{table}}\n"


def _caption(games: Sequence[GameResults]) -> str:
    sentences = ["Rewards per step and seat, unless a heading says otherwise.", STATISTIC, MARKS]
    if any(game.kind == "dilemma" for game in games):
        sentences.append(DILEMMA_MARKS)
    if any(game.references for game in games):
        sentences.append(REFERENCES)
    for game in games:
        sentences += [f"On {game.title}:", *terms(game)] if len(games) > 1 else terms(game)
    return " ".join(sentences)


def _heading(metric: str, lower_is_better: bool) -> str:
    words = label(metric).split()
    per_line = -(-len(words) // 3) or 1
    stacked = [latex_text(" ".join(words[start : start + per_line])) for start in range(0, len(words), per_line)]
    arrow = r" $\downarrow$" if lower_is_better else ""
    return r"\shortstack[r]{" + r"\\".join(stacked) + arrow + "}"


def _rows(line: Line, metrics: Sequence[str]) -> Iterator[list[str]]:
    name, cells = latex_text(line.name), [line.cells.get(metric) for metric in metrics]
    if line.cells:
        yield [name, *map(_figure, cells)]
        intervals = [details(cell.score) if isinstance(cell, Marked) else "" for cell in cells]
        if any(intervals):
            yield ["", *(rf"{{\tiny{latex_text(text)}}}" for text in intervals)]
    if line.problem:
        problem = _across(max(len(metrics), 1), 0.6, rf"\footnotesize{latex_text(line.problem)}")
        yield ["" if line.cells else name, problem]


def _figure(cell: Marked | str | None) -> str:
    if cell is None:
        return "--"
    return latex_number(cell) if isinstance(cell, Marked) else rf"{{\footnotesize {INCONCLUSIVE}}}"


def _across(span: int, share: float, text: str) -> str:
    return rf"\multicolumn{{{span}}}{{p{{{share}\linewidth}}}}{{{text}}}"


def _place(metric: str) -> int:
    return TABLE.index(metric) if metric in TABLE else len(TABLE)

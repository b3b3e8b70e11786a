"""The order and the marks of a report's table, from stored figures that follow from the payoffs."""

import csv
import json
import re

import pytest

from jaxmarl_social import report
from jaxmarl_social.evaluation.ranking import ranking_metrics
from jaxmarl_social.reporting.latex import latex_text
from tests.commands import run_other
from tests.reporting.test_report import edit, no_figures, table, with_final  # noqa: F401

pytestmark = pytest.mark.usefixtures("no_figures")
# In the prisoner's dilemma: self-play, against a defector, against the best response, and that response's gain.
PLAYERS = {
    "defector": (-2, -2, -2, 0),
    "pushover": (-1, -3, -3, 1),
    "reciprocator": (-1.1, -2.1, -1.2, 0.1),
}


def stored(path, self_play, betrayed, exploited=None, gain=None, exact=True):
    final = {"self_play/reward": [self_play] * 2, "vs_always_defect/reward": [betrayed] * 2}
    with_final(path, final, lr=path.name)
    if gain is not None:
        audited = {"cross_play/reward": self_play, "vs_best_response/reward": exploited, "best_response/gain": gain}
        figures = final | {name: [value] * 2 for name, value in audited.items()}
        audit = {"as_judged": True, "exact": exact, "final": figures}
        (path / "evaluations").mkdir()
        (path / "evaluations/001.json").write_text(json.dumps({"checkpoint": 3, "seeds": [0, 1], "audit": audit}))
    return path


def reported(tmp_path, *arguments):
    """The methods in the order of table.csv, and table.tex's rows by name."""
    out = tmp_path / "out"
    assert run_other(report, f"runs=[{tmp_path}/runs/*]", "gifs=false", f"out={out}", *arguments) == 0
    order = dict.fromkeys(row["method"] for row in csv.DictReader((out / "table.csv").open()))
    rows = re.findall(r"^\{(.+?)\} & (.*) \\\\$", (out / "table.tex").read_text(), re.MULTILINE)
    return list(order), {name: cells.split(" & ") for name, cells in rows}


def bold(cells):
    return [index for index, cell in enumerate(cells) if "textbf" in cell]


@pytest.mark.slow
def test_a_dilemma_is_led_by_neither_a_defector_nor_a_pushover(tmp_path, capsys):
    for name, figures in PLAYERS.items():
        stored(tmp_path / "runs" / name, *figures)
    stored(tmp_path / "runs/unaudited", -1.05, -2.05)
    stored(tmp_path / "runs/unanswered", -1.05, -2.5, -1, -0.9, exact=False)
    order, rows = reported(tmp_path)
    assert order == ["reciprocator", "defector", "pushover", "unaudited", "unanswered"]
    assert bold(rows["defector"]) == [] and bold(rows["reciprocator"]) == [0] and bold(rows["pushover"]) == [1, 2]
    assert "inconclusive" in rows["unanswered"][0] and "inconclusive" in rows["unanswered"][-1]

    # One who cooperates with the probability p earns 2q - p - 2 against q, and defecting against it gains p.
    overview = {row["method"]: row for row in table(tmp_path / "out", "ipd_overview")}
    for name, p in [("random", 0.5), ("always_cooperate", 1), ("always_defect", 0)]:
        expected = {"self_play/reward": p - 2, "worst_case/reward": -p - 2, "best_response/gain": p}
        found = overview[f"{name} (scripted)"]
        assert {metric: float(found[metric]) for metric in expected} == pytest.approx(expected, abs=0.01)
    caption = re.search(r"\\caption.*", (tmp_path / "out/table.tex").read_text())[0]
    assert "2 seeds of 300 steps" in caption and "lower bound, for unanswered" in caption
    assert "random (scripted)" in rows and "random" in capsys.readouterr().out


def test_without_audits_the_tuning_measure_ranks_and_lost_seeds_go_last(tmp_path):
    stored(tmp_path / "runs/kind", -1, -2.9)
    stored(tmp_path / "runs/firm", -1.2, -2.1)
    edit(stored(tmp_path / "runs/fragile", -1, -2) / "summary.json", diverged={"1": 2})
    order, rows = reported(tmp_path)
    assert order == ["firm", "kind", "fragile"] and bold(rows["fragile"]) == []


def test_nothing_is_bold_that_random_play_matches(tmp_path):
    stored(tmp_path / "runs/lucky", -1.49, -2.49)
    stored(tmp_path / "runs/defector", -2, -2)
    assert not any(map(bold, reported(tmp_path)[1].values()))


def test_a_zero_sum_game_is_ranked_by_what_a_response_gains():
    played = ["self_play/reward", "tournament/score", "best_response/gain"]
    solved = [*played, "exploitability"]
    assert ranking_metrics("zero_sum", (), [solved, solved])[0] == "exploitability"
    assert ranking_metrics("zero_sum", (), [solved, played]) == ["exploitability", "best_response/gain"]
    assert ranking_metrics("zero_sum", (), [played[:2]] * 2) == ["best_response/gain"]


def test_any_name_becomes_ascii_latex():
    assert latex_text("Δ≥é_<中") == r"{\ensuremath{\Delta}\ensuremath{\geq}\'e\_\textless{}[U+4E2D]}"

"""The long table, and which of its figures may be ranked against each other."""

import json

import pytest

from jaxmarl_social.evaluation.statistics import Estimate
from jaxmarl_social.reporting.page.marks import marked_column
from jaxmarl_social.reporting.page.terms import terms
from jaxmarl_social.reporting.results.read import read_results
from jaxmarl_social.reporting.results.references import References
from jaxmarl_social.reporting.schelling import schelling_table
from tests.reporting.test_ranking import PLAYERS, stored
from tests.reporting.test_report import edit, folder, with_final

# The scripted players' figures in the prisoner's dilemma.
SCRIPTED = {
    "random": {"self_play/reward": -1.5, "vs_always_defect/reward": -2.5, "worst_case/reward": -2.5},
    "always_cooperate": {"self_play/reward": -1.0},
    "always_defect": {"self_play/reward": -2.0},
}


def ranked(*runs, kind="dilemma"):
    (game,) = read_results(list(runs)).games
    game.references = References(kind, SCRIPTED, {}, 1000, True)
    game.rank()
    return game, [game.shown[index].name for index in game.order]


def marks(game, metric):
    return [cell.mark for cell in marked_column(game, metric)]


def edit_audit(run, **changes):
    path = run / "evaluations/001.json"
    edit(path, audit=json.loads(path.read_text())["audit"] | changes)


def test_the_table_has_a_row_for_every_logged_and_final_figure(tmp_path):
    rows = list(read_results({"aa": [folder(tmp_path / "a", [3], updates=1)]}).table.rows())
    where = ("aa", "ipd", None, 3)
    assert rows == [(*where, step, "self_play/reward", value) for step, value in [(None, 3.1), (0, 3), (100, 3.1)]]
    assert rows[0]._fields == ("method", "game", "setting", "seed", "step", "metric", "value")
    assert rows[0].quantity == ("reward per step", False)


def test_what_a_run_earns_against_its_opponent_is_not_taken_for_self_play(tmp_path):
    final = {"self_play/reward": 0, "self_play/reward_0": 0, "self_play/reward_1": -3, "vs_always_defect/reward": -2}
    exploiter = with_final(tmp_path / "exploiter", {name: [value] * 2 for name, value in final.items()})
    (exploiter / "config.yaml").write_text(
        json.dumps(
            {"env": {"name": "ipd"}, "algo": {"opponent": "always_cooperate"}, "evaluation": {"env": {}}, "updates": 3}
        )
    )
    game, order = ranked(exploiter, stored(tmp_path / "firm", -1.1, -2.1), stored(tmp_path / "kind", -1.2, -3))
    assert order == ["firm", "kind", "exploiter"] and "Not ranked" in game.notes[0]
    assert marks(game, "self_play/reward") == ["", "best", ""] and marks(game, "vs_always_defect/reward")[0] == ""
    assert "always_cooperate for exploiter" in " ".join(terms(game))


def test_a_further_method_does_not_change_the_figure_that_ranks(tmp_path):
    runs = [
        stored(tmp_path / "unanswered", -1, -2, -1, -0.9, exact=False),
        stored(tmp_path / "a", *PLAYERS["defector"]),
    ]
    assert ranked(*runs)[0].metric == "worst_case/reward"
    assert ranked(*runs, stored(tmp_path / "b", *PLAYERS["defector"]))[0].metric == "worst_case/reward"


def test_a_lower_bound_is_never_ranked_above_an_exact_gain(tmp_path):
    runs = stored(tmp_path / "bounded", 0, 0, 0, 0.1, exact=False), stored(tmp_path / "solved", 0, 0, 0, 0.5)
    assert ranked(*runs, kind="zero_sum")[1] == ["solved", "bounded"]


def test_audits_by_different_responders_neither_rank_nor_mark(tmp_path):
    runs = [
        stored(tmp_path / "kind", -1, -3, -1, 0, exact=False),
        stored(tmp_path / "firm", -1.1, -2, -1.2, 0.1, False),
    ]
    for run in runs:
        edit_audit(run, responder={"lr": 0.1}, settings={"updates": 100})
    game, order = ranked(*runs)
    assert order == ["kind", "firm"] and marks(game, "worst_case/reward") == ["best", ""]
    edit_audit(runs[0], settings={"updates": 1})
    game, order = ranked(*runs)
    assert (game.metric, order) == ("balanced/reward", ["firm", "kind"]) and not any(marks(game, "worst_case/reward"))
    assert "different responders" in game.notes[0] and "different responders" in " ".join(terms(game))


@pytest.mark.parametrize(("version", "is_used"), [(1, True), (2, False)])
def test_an_audit_on_another_version_of_the_game_is_left_out(tmp_path, version, is_used):
    edit(stored(tmp_path / "run", *PLAYERS["pushover"]) / "evaluations/001.json", game_version=version)
    game, _ = ranked(tmp_path / "run")
    assert ("best_response/gain" in game.metrics) == is_used == (not game.methods[0].notes)


def test_a_schelling_table_shows_the_mixes_that_were_played():
    cells = [Estimate(float(index)) if index in (7, 50) else Estimate() for index in range(100)]
    table = schelling_table([{"a": {"b": cell}, "b": {"a": cell}} for cell in cells])
    assert [str(column.header) for column in table.columns[2:]] == ["8 of 100", "51 of 100"]

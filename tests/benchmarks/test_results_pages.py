"""The manual's tables show the stored figures, and those belong to today's experiments."""

import pytest

from benchmarks import results, tables
from benchmarks.reproduce import command_of, random_play, targets
from jaxmarl_social.config.files import choices
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.learners.departures import departures
from tests.commands import request_of

BLOCKS = [block for page in tables.DOCS.rglob("*.md") for block in tables.BLOCK.findall(page.read_text("utf-8"))]
QUICK = ["coin_aa", "ipd_loqa_defaults", "ipd_shaper"]


def test_every_table_shows_what_is_stored():
    wanted = {f"results/{topic}": results.topic_table(topic) for topic in results.topics()}
    wanted |= {path.stem: tables.stored_table(path.stem) for path in tables.FIGURES.glob("*.json")}
    assert {name for name, _ in BLOCKS} == set(wanted)
    assert [name for name, table in BLOCKS if table.strip() != wanted[name].strip()] == []


def test_every_experiment_has_a_target_and_every_stored_result_has_its_figures():
    known = targets()
    assert set(choices("exp")) <= {target.get("experiment", name) for name, target in known.items()}
    for path in results.STORED.glob("*.json"):
        assert set(tables.read(path)["figures"]) >= set(map(results.label, known[path.stem]["figures"])), path.stem


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [x if x in QUICK else pytest.param(x, marks=pytest.mark.exhaustive) for x in targets() if results.stored(x)],
)
def test_a_result_states_its_experiments_departures(name):
    settings = request_of(*command_of(name, targets()[name])).settings
    assert results.stored(name)["departures"] == list(departures(build_experiment(settings).config.algo))


def test_random_play_earns_the_mean_of_the_payoff_table():
    found = random_play("ipd_loqa", targets()["ipd_loqa"])
    assert found == pytest.approx({"self_play/reward": -1.5, "vs_always_defect/reward": -2.5}, abs=0.02)


def test_random_play_is_measured_on_many_episodes_where_an_experiment_evaluates_one():
    found = random_play("two_step_qmix", targets()["two_step_qmix"])
    assert found == pytest.approx({"self_play/team_return": (7 + 2.5) / 2}, abs=0.05)


def test_a_row_marks_a_missed_target_and_gives_the_seeds_range():
    target = {"figures": [{"metric": "length", "at_most": 10}]}
    figures = {"`length`": {"mean": 12.7, "lowest": 11.7, "highest": 13.8, "random": 50}}
    (row,) = results.rows("a", target, {"setup": tables.setup(), "seeds": 2, "successes": 0, "figures": figures})
    assert list(row.values())[:7] == ["`a`", "0 of 2", "`length`", "12.70 (missed)", "11.70 to 13.80", "50.00", "≤ 10"]


def test_stored_rows_replace_their_namesakes_and_reach_the_page(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "FIGURES", tmp_path)
    monkeypatch.setattr(tables, "DOCS", tmp_path)
    (page := tmp_path / "speed.md").write_text("Before\n<!-- table: games -->\n<!-- end -->\nAfter")
    tables.publish("games", [{"Game": "a", "Steps/s": 1.0}, {"Game": "b", "Steps/s": 21_649_000.0}], store=True)
    tables.publish("games", [{"Game": "a", "Steps/s": 326_449.0}], store=True)
    tables.publish("games", [{"Game": "c", "Steps/s": 3.0}], store=False)
    assert "| a | 326,000 |\n| b | 21.6 million |\n\n" in page.read_text() and page.read_text().endswith("After")

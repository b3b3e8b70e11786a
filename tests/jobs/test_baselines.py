"""A comparison that starts from a file of baselines, and that keeps the settings which an earlier one chose."""

import json
import re
from pathlib import Path

import pytest
import yaml

import jaxmarl_social as js
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.compare import read_comparison
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.jobs.comparison.plan import plan_comparison
from jaxmarl_social.storage.comparison_folder import ComparisonFolder
from jaxmarl_social.storage.content import content_key
from tests.drift import Drift

BASELINES = """
games: {ipd: {}, short: {name: stag_hunt, horizon: 4}}
methods: {ppo: ppo, slow: {name: pg, lr: 1e-4}}
steps: {ipd: 409600, short: 819200}
space: {slow: {entropy: false}}
trials: 2
tuning_seeds: 1
evaluation: {episodes: 8, greedy: true}
audit: false
"""
CHOICE = {
    "best": {"algo.lr": 0.002, "algo.entropy": 0.005},
    "tried": {"algo.lr": [0.001, 0.002], "algo.entropy": [0.01, 0.005]},
    "steps": 409600,
    "tuning_seeds": 1,
    "tuned_on": ["self_play/reward", "vs_always_defect/reward"],
    "given": "key-0",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, no_pictures):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jaxmarl_social.reporting.page.document.Document.figure", lambda *_: None)
    Path("table.yaml").write_text(BASELINES)
    given = f"key-{content_key([requested().explicit_options('ipd', 'ppo'), js.make('ipd').version])}"
    Path("kept.yaml").write_text(yaml.safe_dump({"ipd": {"ppo": CHOICE | {"given": given}}}, sort_keys=False))


def requested(*words):
    return read_comparison(parse(["baselines=table.yaml", *words]))


def planned(*words):
    return plan_comparison(requested(*words), ComparisonFolder("paper"))


@pytest.mark.parametrize(
    ("words", "games", "methods"),
    [
        ([], ["ipd", "short"], ["ppo", "slow"]),
        (["methods=[aa]", "games=chicken"], ["ipd", "short", "chicken"], ["ppo", "slow", "aa"]),
        (["methods=[aa,ppo]", "games=[short]"], ["short"], ["aa", "ppo"]),
        (["methods.mine=aa"], ["ipd", "short"], ["ppo", "slow", "mine"]),
    ],
)
def test_typed_entries_join_the_files_or_choose_among_them(words, games, methods):
    request = requested(*words)
    assert (list(request.games), list(request.methods)) == (games, methods)
    assert request.games["short"] == {"env": "stag_hunt", "env.horizon": 4}
    assert ("slow" in request.config.space) == ("slow" in methods)


def test_typed_keys_lie_above_the_files():
    request = requested("audit.updates=7", "evaluation.episodes=3", "steps.ipd=1e4", "methods.slow.gamma=0.5")
    assert request.config.audit.updates == 7
    assert request.shared == {"evaluation.episodes": 3, "evaluation.greedy": True}
    assert [request.config.steps_on(game) for game in ("ipd", "short")] == [10_000, 819_200]
    assert request.methods["slow"].values == {"algo.lr": 1e-4, "algo.gamma": 0.5}


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        (["steps=50"], [50, 50]),
        (["steps=50", "steps.ipd=7"], [7, 50]),
        (["steps={ipd:7}"], [7, 819_200]),
        (["games={7:ipd,v1.5:ipd}", "steps={7:3}", "steps.v1.5=4"], [409_600, 819_200, 3, 4]),
    ],
)
def test_a_games_own_budget_leaves_the_others_theirs(words, steps):
    request = requested(*words)
    assert [request.config.steps_on(game) for game in request.games] == steps


def test_a_files_paths_start_at_its_folder_and_its_dotted_keys_go_with_their_entry():
    Path("paper").mkdir()
    Path("kept.yaml").rename("paper/kept.yaml")
    Path("paper/mine.yaml").write_text("lr: 0.25")
    lines = [
        "games: [ipd, chicken]",
        "methods: [mine.yaml, aa]",
        "chosen: kept.yaml",
        "steps.chicken: 9",
        "space.aa.lr: false",
    ]
    Path("paper/table.yaml").write_text("\n".join(lines))
    request = requested("baselines=paper/table.yaml", "games=[ipd]", "methods=[mine]")
    assert request.methods["mine"].values == {"algo.lr": 0.25} and list(request.chosen) == [("ipd", "ppo")]
    assert (request.config.steps, request.config.space) == (None, {})


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("baselines=dilemas", "dilemmas"),
        ("baselines=missing.yaml", "cannot read missing.yaml"),
        ("baselines=kept.yaml", "must give games and methods"),
        ("steps.idp=100", "steps: unknown game 'idp'"),
        ("steps.ipd=0", "steps.ipd: must be at least 1"),
        ("methods=[{name:ppo,lr:0.1}]", "methods: the baselines have their own 'ppo'"),
        ("chosen=", "chosen: must be the path"),
        ("chosen=true", "chosen: must be the path"),
        ("chosen=table.yaml", "chosen: in table.yaml"),
    ],
)
def test_a_mistake_is_named(word, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        requested(word)


def test_a_best_setting_that_was_never_tried_is_refused():
    Path("kept.yaml").write_text(yaml.safe_dump({"ipd": {"ppo": CHOICE | {"best": {"algo.lr": 1.0}}}}))
    with pytest.raises(ConfigError, match=r"ipd\.ppo\.best: is not among"):
        requested("chosen=kept.yaml")


@pytest.mark.filterwarnings("error::UserWarning")
def test_only_the_listed_cells_keep_their_setting():
    cells = planned("chosen=kept.yaml", "games=[ipd]").cells
    kept = cells["ipd", "ppo"]
    assert kept.tuning_run is None and cells["ipd", "slow"].tuning_run is not None
    algorithm = kept.first_run.experiment.algorithm
    assert (algorithm.lr, algorithm.entropy) == (0.002, 0.005)


@pytest.mark.parametrize(
    ("word", "warning", "is_kept"),
    [
        ("trials=3", "chosen with trials=2 tuning_seeds=1", True),
        ("steps=819200", "chosen for 409,600 steps", True),
        ("tune_on=self_play/reward", "chosen by the mean of", True),
        ("algo.lr=0.03", "does not keep its chosen setting", False),
        ("env.horizon=4", "does not keep its chosen setting", False),
        ("methods.ppo.epochs=1", "does not keep its chosen setting", False),
        ("space.lr=false", "does not keep its chosen setting", False),
    ],
)
def test_another_search_is_never_passed_off_as_the_same(word, warning, is_kept):
    with pytest.warns(UserWarning, match=warning):
        cell = planned("chosen=kept.yaml", "games=[ipd]", "methods=[ppo]", word).cells["ipd", "ppo"]
    assert (cell.tuning_run is None) == is_kept


def test_the_final_seeds_are_never_those_of_the_kept_tuning():
    with pytest.raises(ConfigError, match="seed: must be at least 1"):
        planned("chosen=kept.yaml", "games=[ipd]", "methods=[ppo]", "trials=1", "seed=0")


def test_no_chosen_file_is_lost():
    folder = ComparisonFolder("paper")
    folder.path.mkdir()
    folder.write_summary({"commands": []})
    Path("kept.yaml").rename(folder.chosen_path)
    edited = folder.chosen_path.read_text()
    with pytest.raises(ConfigError, match="chosen: is this comparison's own"):
        planned("chosen=paper/chosen.yaml")
    assert (folder.write_chosen({("ipd", "pg"): CHOICE}) / "chosen.yaml").read_text() == edited
    assert folder.write_chosen({("ipd", "pg"): CHOICE}) is None


@pytest.mark.slow
def test_a_comparison_with_kept_settings_trains_the_same_run_without_tuning():
    keys = {"games": ["ipd"], "methods": [{"drift": Drift}], "trials": 3, "tuning_seeds": 1, "seeds": 2}
    keys |= {"steps": 4 * Drift(env=js.make("ipd")).steps_per_update, "metric": "self_play/reward", "final_rounds": 1}
    keys |= {"audit": False, "tournament": False, "gifs": False, "progress": False, "space": {"lr": [0.1, 2.0, 0.5]}}
    with pytest.warns(UserWarning):
        first = js.compare_methods(**keys, out="first")
        second = js.compare_methods(**keys, chosen=Path("first/chosen.yaml"), out="second")
    # The longest step cooperates most, which pays best in self-play.
    assert yaml.safe_load(Path("first/chosen.yaml").read_text())["ipd"]["drift"]["best"] == {"algo.lr": 2.0}
    assert Path("second/chosen.yaml").read_text() == Path("first/chosen.yaml").read_text()
    (cell,), (earlier,) = (json.loads(Path(out, "summary.json").read_text())["cells"] for out in ("second", "first"))
    assert cell["run"] == earlier["run"] and not list(Path("second").glob("runs/*/*/tuning-*"))
    assert second.rows == first.rows
    assert "in an earlier comparison" in second.page.read_text()


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning", "ignore:the tuned default of algo.critic")
def test_every_shipped_baseline_keeps_its_setting():
    """It fails if a tuned default has moved a search. `benchmarks.baselines` then tunes that method again."""
    plan = plan_comparison(read_comparison(parse(["baselines=dilemmas"])), ComparisonFolder("paper"))
    assert set(plan.problems) == {(game, method) for game in ("harvest", "cleanup") for method in ("loqa", "lola")}
    assert len(plan.cells) == 48 and all(cell.kept for cell in plan.cells.values())

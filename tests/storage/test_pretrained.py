"""The agents that come with the package."""

import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from benchmarks.pretrain import export, table_rows
from benchmarks.reproduce import targets
from jaxmarl_social import evaluate, tournament
from jaxmarl_social.config.evaluate import EvaluateConfig
from jaxmarl_social.jobs.run_evaluation import RunEvaluation
from jaxmarl_social.jobs.scenarios import built_in_scenarios
from jaxmarl_social.storage.pretrained import HOME, shipped
from jaxmarl_social.storage.run_folder import RunFolder, listed_folders
from jaxmarl_social.storage.saved_agents import SavedRun
from tests.commands import run, run_other

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/stored/format_3/opponent"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """In an empty folder. Nothing may be written into the package."""
    monkeypatch.chdir(tmp_path)
    before = sorted(HOME.rglob("*"))
    yield
    assert sorted(HOME.rglob("*")) == before


def same(first, second):
    return jax.tree.all(jax.tree.map(np.array_equal, first.params, second.params))


def test_they_are_small_and_name_no_folder():
    files = [path.read_bytes() for path in HOME.rglob("*") if path.is_file()]
    assert 0 < sum(map(len, files)) < 12e6
    assert not any(word in text for text in files for word in (b"/home/", b"/tmp/", b"runs/", b".partial"))


def test_the_manual_states_their_figures():
    page = (ROOT / "docs/guides/pretrained.md").read_text(encoding="utf-8")
    assert [row for row in table_rows() if row not in page] == []


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("name", shipped())
def test_each_still_earns_its_figure(name):
    metric = targets()[name]["figures"][0]["metric"]
    stated = js.load_run(f"pretrained/{name}").final[metric]
    # An episode of the commons is long, and its return varies by about a third.
    episodes, margin = (16, {"rel": 0.25}) if metric.endswith("return") else (1024, {"abs": 0.02})
    config = EvaluateConfig(run=f"pretrained/{name}", evaluators=metric.split("/")[0], episodes=episodes)
    earned = RunEvaluation(config).results()["final"][metric]
    assert earned == pytest.approx(stated, **({"abs": 1e-4} if metric == "exploitability" else margin))


def test_a_real_folder_of_that_name_wins_except_in_a_built_in_scenario():
    ours = js.load_agent("pretrained/ipd_aa", seed=1001)
    assert same(ours, js.load_agent(HOME / "ipd_aa", seed=1001))
    shutil.copytree(HOME / "ipd_ppo", "pretrained/ipd_aa")
    assert same(js.load_agent("pretrained/ipd_aa"), js.load_agent("pretrained/ipd_ppo"))
    assert not same(js.load_agent("pretrained/ipd_aa", seed=1001), ours)
    assert built_in_scenarios(js.make("ipd"))["shapers"]["background"] == [str(HOME / "ipd_aa")]


def test_a_pattern_lists_them_and_a_wrong_name_gets_the_nearest():
    assert listed_folders("pretrained/ipd_*") == [HOME / "ipd_aa", HOME / "ipd_ppo"]
    with pytest.raises(js.ConfigError, match="Did you mean 'coin_aa'.*Nor is there a folder"):
        js.load_agent("pretrained/coin_a")


def test_they_cannot_be_resumed(capsys):
    assert run("resume=pretrained/ipd_aa") == 2
    assert "holds only weights. Start a new run from them with init_from" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ({"name": "coin_game"}, ["coin_aa_absolute", "coin_loqa_absolute"]),
        ({"name": "coin_game", "centred": True, "horizon": 7}, ["coin_aa", "coin_loqa", "coin_ppo"]),
        ({"name": "coin_game", "size": 4}, []),
        ({"name": "ipd", "payoffs": [[3, 0], [5, 1]]}, []),
        ({"name": "cleanup"}, ["cleanup_full_summed"]),
    ],
)
def test_a_game_meets_in_its_scenarios_those_that_were_trained_on_it(game, expected):
    members = [x for own in built_in_scenarios(js.make(**game)).values() for x in np.ravel(own.get("background", []))]
    assert [Path(member).name for member in members if "pretrained" in member] == expected


def test_an_export_keeps_the_agents_and_weights_and_nothing_else():
    export(RunFolder(STORED), copy := RunFolder("copy"))
    before, after = SavedRun(STORED), SavedRun(copy.path)
    assert [after.fingerprint(seed) for seed in after.seeds] == [before.fingerprint(seed) for seed in before.seeds[:3]]
    assert after.checkpoint.read("state").keys() == before.checkpoint.weights().keys()


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_commands_take_them_by_name(no_pictures):
    assert run_other(tournament, "players={aa:pretrained/ipd_aa,ppo:pretrained/ipd_ppo}", "out=league") == 0
    assert run_other(evaluate, "run=pretrained/ipd_aa", "evaluators=[self_play]") == 0
    evaluated = json.loads(Path("runs/pretrained-ipd_aa/evaluations/001.json").read_text())
    assert evaluated["seeds"] == [1000, 1001, 1002]

    words = [
        "+exp=ipd_ppo",
        "algo.lr=0",
        "seeds=1",
        "updates=2",
        "algo.num_envs=4",
        "evaluation.evaluators=[self_play]",
    ]
    assert run(*words, "init_from=pretrained/ipd_aa", "out=warm") == 0
    assert js.load_run("warm").final["self_play/reward"] == pytest.approx(-1, abs=0.01)
    assert run(*words, "algo.opponent=pretrained/ipd_ppo", "out=against") == 0
    assert js.load_run("against").final["self_play/cooperation_1"] == pytest.approx(0, abs=0.01)

import csv
import json
import sys

import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import tournament
from jaxmarl_social.jobs.players import open_players
from tests.commands import run_other
from tests.saved_runs import COOPERATOR, DEFECTOR, MOSTLY_KIND, TIT_FOR_TAT, contents, memory_one, write_run
from tests.wandb_log import history


def run(*arguments):
    return run_other(tournament, *arguments)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, kind = tmp_path_factory.mktemp("runs"), [memory_one(COOPERATOR)]
    seeds = [memory_one(TIT_FOR_TAT), memory_one(DEFECTOR), memory_one(TIT_FOR_TAT)]
    write_run(folder / "tft", kind * 3, "seed=7", update=5)
    write_run(folder / "tft", seeds, "seed=7", diverged=[8])
    write_run(folder / "kind", kind)
    write_run(folder / "summed", kind, "env.wrappers=[summed_rewards]")
    write_run(folder / "judged", [memory_one(MOSTLY_KIND)], "evaluation.greedy=true", "evaluation.env.horizon=5")
    write_run(folder / "seats", [[memory_one(COOPERATOR, [0]), memory_one(DEFECTOR, [1])]])
    write_run(folder / "stag", kind, "env=stag_hunt")
    write_run(folder / "old", kind, version=0)
    (folder / "empty").mkdir()
    return folder


@pytest.fixture(autouse=True)
def among_the_runs(runs, monkeypatch):
    monkeypatch.chdir(runs)


@pytest.fixture(scope="module")
def league(runs, tmp_path_factory):
    out = tmp_path_factory.mktemp("league")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CACHE", "CONFIG", "DATA"):
            patch.setenv(f"WANDB_{name}_DIR", str(tmp_path_factory.mktemp("wandb")))
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        players = f"players={{tft:{runs}/tft,\\=ad:always_defect}}"
        assert run(players, "episodes=2", "trajectories=true", "wandb.mode=offline", f"out={out}") == 0
    return out


@pytest.mark.slow
def test_pairs_csv_has_every_ordered_pair_and_no_formula(league):
    headings, *rows = csv.reader((league / "pairs.csv").read_text().splitlines())
    assert headings[:6] == ["player_0", "player_1", "reward_0", "reward_1", "cooperation_0", "cooperation_1"]
    names = ["tft_0", "tft_1", "'=ad_0"]
    assert [row[:2] for row in rows] == [[first, second] for first in names for second in names]
    assert list(map(float, rows[2][2:6])) == [-33 / 16, -30 / 16, 1 / 16, 0]


@pytest.mark.slow
def test_the_summary_says_who_played_and_how_they_did(league):
    summary = json.loads((league / "summary.json").read_text())
    assert (summary["format"], summary["env"]["name"], summary["episodes"]) == (2, "ipd", 2)
    assert [(member["seed"], member["checkpoint"]) for member in summary["groups"]["tft"].values()] == [
        (7, 10),
        (9, 10),
    ]
    assert summary["table"]["tft"]["=ad"] == dict.fromkeys(["mean", "low", "high"], -33 / 16)
    assert summary["table"]["=ad"]["=ad"]["mean"] is None and summary["self_play"]["=ad"]["mean"] == -2
    ranking = [(entry["rank"], entry["group"], entry["mean"]) for entry in summary["ranking"]]
    assert ranking == [(1, "tft", -49 / 32), (2, "=ad", -62 / 32)]
    assert (league / "heatmap.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_trajectories_hold_every_step(league):
    trajectories = json.loads((league / "trajectories.json").read_text())
    assert len(trajectories) == 9 and {len(episodes) for episodes in trajectories.values()} == {2}
    episode = trajectories["tft_1 vs =ad_0"][1]
    assert episode["actions"] == [[0, 1]] + [[1, 1]] * 15 and episode["rewards"] == [[-3, 0]] + [[-2, -2]] * 15
    assert np.argmax(episode["observations"]["vector"], -1)[:3].tolist() == [[0, 0], [2, 3], [4, 4]]
    assert episode["truncated"] == [False] * 15 + [True] and not any(episode["terminated"])
    assert episode["metrics"]["cooperation"]["total"][:2] == [[1, 0], [0, 0]]


@pytest.mark.slow
def test_wandb_gets_the_pairs_and_the_heat_map(league):
    (logged,) = history(league)
    assert logged["pairs.nrows"] == 9 and logged["heat_map.format"] == "png"


def test_the_terminal_shows_the_table_and_the_ranking(tmp_path, capsys):
    assert (
        run("players=[tit_for_tat,always_defect]", "env=ipd", "env.horizon=4", "score=return", f"out={tmp_path}") == 0
    )
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["tit_for_tat", "always_defect", "self-play"] in lines and ["tit_for_tat", "-", "-9.000", "-4.000"] in lines
    assert ["1", "tit_for_tat", "-6.500", "-", "1"] in lines and not (tmp_path / "trajectories.json").exists()


@pytest.mark.slow
def test_earlier_results_are_never_overwritten(league, runs, capsys):
    for folder in (league, runs / "kind"):
        before = contents(folder)
        assert run("players={a:kind}", f"out={folder}") == 2
        assert "already holds results" in capsys.readouterr().err and contents(folder) == before


def cooperation(agent):
    """The chance of cooperating at the start, in each seat."""
    return np.exp([agent.in_seats([seat]).params["network"]["output"]["kernel"][0, 0] for seat in (0, 1)]).round(3)


def test_groups_mix_checkpoints_seeds_seats_and_strategies():
    players = {
        "early": "tft/checkpoints/5",
        "mixed": [{"run": "tft", "seed": 9}, "kind", "grim"],
        "seats": ["seats", {"run": "seats", "seat": 1}],
    }
    _, members, origins = open_players(players, {})
    assert [(origin["seed"], origin["checkpoint"]) for origin in origins["early"]] == [(7, 5), (8, 5), (9, 5)]
    assert [origin.get("seed") for origin in origins["mixed"]] == [9, 0, None] and "grim" in repr(members["mixed"][2])
    assert [cooperation(agent).tolist() for agent in members["seats"]] == [[1, 0], [0, 0]]


def test_a_diverged_seed_is_left_out_aloud():
    with pytest.warns(UserWarning, match="seed 8 of .*tft turned non-finite"):
        assert len(open_players({"a": "tft"}, {}).members["a"]) == 2


def test_each_run_plays_as_it_is_judged_unless_told_otherwise():
    assert open_players({"a": "judged"}, {}).env.horizon == 5
    for greedy, expected in [(None, [True, False]), (False, [False, False]), (True, [True, True])]:
        env, members, _ = open_players({"a": ["judged", "kind"]}, {"horizon": 9}, greedy)
        assert env.horizon == 9 and [agent.policy.greedy for agent in members["a"]] == expected


def test_a_named_game_keeps_what_its_own_players_agree_on():
    assert open_players({"a": "judged", "b": "stag"}, {"name": "ipd"}).env.horizon == 5
    with pytest.warns(UserWarning, match="horizon is 5 for a .* but 16 for b"):
        assert open_players({"a": "judged", "b": "kind"}, {"name": "ipd"}).env.horizon == 16
    assert open_players({"a": "judged"}, {"name": "chicken"}).env.to_config() == js.make("chicken").to_config()


def test_training_on_summed_rewards_is_the_same_game():
    assert open_players({"a": "summed", "b": "kind"}, {}).env.to_config() == js.make("ipd").to_config()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], ["players: must name the groups"]),
        (["players={a:kind,b:runs/gone}"], ["players.b", "there is no folder", "gone"]),
        (["players={a:kind,b:empty}"], ["players.b", "holds no run"]),
        (["players={a:kind,b:[]}"], ["players.b", "needs a run folder"]),
        (["players={a:kind,b:always_defekt}"], ["players.b", "Did you mean 'always_defect'"]),
        (["players={a:grim}"], ["players.a", "env=ipd"]),
        (["players={a:kind}", "env=coin_game"], ["players.a", "trained on ipd with the observation", "[36]"]),
        (["players={a:kind,b:old}"], ["players.b", "version 0 of the rules"]),
        (["players={a:kind,b:stag}"], ["a (", "trained on ipd", "b (", "on stag_hunt", "env=NAME"]),
        (["players={a:kind,b:judged}"], ["horizon is 16 for a", "5 for b", "env.horizon"]),
        (["players={a:[kind,kind/checkpoints/10]}"], ["players.a", "twice"]),
        (["players={a:tft/checkpoints/6}"], ["players.a", "no checkpoint 6; it has [5, 10]"]),
        (["players={a:{run:tft,seed:8}}"], ["players.a", "seed 8", "non-finite"]),
        (["players={a:kind}", "env.horizn=3"], ["env.horizn", "Did you mean 'horizon'"]),
        (["players={a:kind}", "episode=3"], ["Did you mean 'episodes'"]),
        (["players={a:kind}", "pairs=between_groups"], ["at least two groups"]),
    ],
)
def test_bad_input_is_named_before_anything_is_written(arguments, words, tmp_path, capsys):
    assert run(*arguments, f"out={tmp_path / 'out'}") == 2
    error = capsys.readouterr().err
    assert all(word in error for word in words), error
    assert not (tmp_path / "out").exists()


def test_a_missing_extra_names_its_install_command(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert run("players={a:kind}", "wandb=true", f"out={tmp_path}") == 2
    assert "pip install '.[wandb]'" in capsys.readouterr().err


def test_help_names_every_option(capsys):
    from jaxmarl_social.config.tournament import TournamentConfig

    assert run("--help") == 0
    text = capsys.readouterr().out
    assert all(f"{name}=" in text for name in TournamentConfig.option_names())

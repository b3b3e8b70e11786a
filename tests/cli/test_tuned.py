import shutil
from pathlib import Path

import pytest
import yaml

import jaxmarl_social as js
from jaxmarl_social.config.files import choices
from jaxmarl_social.core.built_in import MECHANISMS
from jaxmarl_social.core.settings import at_key
from jaxmarl_social.jobs.train import plan_request
from jaxmarl_social.learners import methods
from jaxmarl_social.storage.files import write_yaml
from tests.commands import TINY, request_of, run, untuned_settings

COIN = "env=coin_game algo=aa"
STORED = Path(__file__).parents[1] / "stored/format_1/run"


def request(command):
    return request_of(*command.split())


def planned(command):
    return plan_request(request(command))


def begun(command, folder):
    """A run that has written its config, and nothing more."""
    config = planned(f"{command} out={folder}").experiment.config.to_config()
    folder.mkdir()
    write_yaml(folder / "config.yaml", config)
    return config


def retune(monkeypatch):
    values = {"algo.lr": 0.123, "algo.network.hidden": [3], "algo.overshoot": 0.5, "log_every": 7}
    monkeypatch.setattr(methods, "tuned_values", lambda *_: values)


def test_every_entry_names_known_learners_and_games_of_its_family_and_leaves_the_game_alone():
    families = [yaml.safe_load(path.read_text()) for path in choices("tuned").values()]
    assert sorted(game for family in families for game in family["games"]) == js.list_envs()
    for family, entry in ((own, entry) for own in families for entry in own["entries"]):
        assert set(entry["learners"]) <= {*choices("algo"), *MECHANISMS}
        assert set(entry.get("games", ())) <= set(family["games"])
        assert set(entry) <= {"learners", "games", "algo", "updates", "log_every", "evaluation", "final_rounds"}


def test_the_note_lists_the_defaults_as_arguments_that_give_the_same_run():
    chosen = request(COIN)
    origin, *lines = chosen.note().splitlines()
    assert "configs/tuned/coin_game.yaml" in origin and chosen.settings["algo"]["network"]["name"] == "gru"
    typed = request(f"{COIN} tuned=false {' '.join(lines)}")
    assert typed.settings == chosen.settings | {"tuned": None, "steps": None}


@pytest.mark.parametrize(
    ("command", "nearest"),
    [
        ("env=tag algo=lola", "tag_mpnn"),
        ("env=negotiation_ratio algo=qmix", "negotiation_ratio_aa"),
        ("env=stag_hunt algo=team_ppo", "ipd_ppo"),
        ("env=jaxmarl algo=aa", "overcooked_ppo"),
        ("env=tandem algo=mixed algo.learners=[aa,ppo]", "tandem_"),
    ],
)
def test_an_untuned_pair_says_so_and_names_the_nearest_experiment(command, nearest):
    untuned = request(command)
    assert "no tuned defaults" in untuned.note() and f"+exp={nearest}" in untuned.note()
    assert untuned.settings == untuned_settings(*command.split())


@pytest.mark.slow
def test_experiments_take_no_defaults_and_the_switch_turns_them_off(monkeypatch):
    retune(monkeypatch)
    for command in [*(f"+exp={name}" for name in choices("exp")), "+exp=coin_aa algo=loqa"]:
        assert request(command).settings == untuned_settings(*command.split())
    assert request(f"{COIN} tuned=false").settings == untuned_settings("env=coin_game") | {
        "algo": methods.method_settings("aa")["algo"]
    }
    with pytest.raises(js.ConfigError, match="tuned: must be true or false"):
        request("tuned=sometimes")


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("algo.lr=0.5 updates=7", {"algo.lr": 0.5, "updates": 7, "log_every": None}),
        ("steps=1e6", {"updates": 500, "steps": 1e6}),
        ("algo.network=mlp", {"algo.network": "mlp"}),
        ("algo.network.name=mlp", {"algo.network": {"name": "mlp"}}),
        ("algo.network.memory=5", {"algo.network.name": "gru", "algo.network.memory": 5}),
        ("algo.advantage=gae algo.anneal=false", {"algo.advantage": "gae", "algo.anneal": False}),
        ("algo.critic={kind:v}", {"algo.critic": {"kind": "v"}}),
        ("algo.opponent=always_defect", {"algo.pool": None}),
        ("algo.critic_lr=${algo.lr}", {"algo.lr": 3e-3, "algo.critic_lr": 3e-3}),
        ("+sweep.algo.lr=[0.1,0.2]", {"algo.lr": 3e-3}),
        ("checkpoints.keep_every=75", {"log_every": None}),
    ],
)
def test_what_the_user_says_wins_and_the_other_defaults_stay(said, expected):
    settings = request(f"{COIN} {said}").settings
    assert {key: at_key(settings, key) for key in expected} == expected and settings["algo"]["num_envs"] == 256


@pytest.mark.parametrize(
    ("command", "gone", "stays"),
    [
        (f"{COIN} algo.num_envs=4", "algo.pool", "algo.network"),
        ("env=coin_game algo=ppo algo.critic.sees_actions=true algo.num_envs=4", "algo.critic", "algo.network"),
        ("env=spread algo=mappo algo.network.hidden=[8]", "algo.network", "algo.gamma"),
        (f"{COIN} steps=2048", "algo.", None),
    ],
)
def test_a_default_that_clashes_with_what_was_said_is_left_out(command, gone, stays):
    with pytest.warns(UserWarning, match="left out"):
        note = planned(command).note
    assert gone + "." * bool(stays) not in note and (stays is None or stays in note)


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("algo.network.memory=0", "algo.network.memory: must be at least 1"),
        ("algo.num_envs=4 algo.minibatches=3", "algo.minibatches: 3 does not divide"),
    ],
)
def test_a_mistake_is_still_the_users_own(said, message):
    with pytest.raises(js.ConfigError, match=message):
        planned(f"{COIN} {said}")


@pytest.mark.parametrize(
    ("text", "learner"),
    [
        ("# @package _global_\ndefaults: [aa, _self_]\nalgo: {lr: 3e-3, advantage: {name: team_gae}}", "aa"),
        ("\ufeffname: on_policy\nlr: 3e-3\nadvantage: team_gae", "ppo"),
    ],
)
def test_a_users_file_wins_and_inherits_the_rest_from_the_learner_that_it_builds_on(text, learner, tmp_path):
    for name, content in {"algo/mine": text, "preset/small": "algo: {num_envs: 8}\nupdates: 9"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / f"{name}.yaml").write_text(content, encoding="utf-8")
    mine = request(f"env=coin_game algo=mine --config-dir {tmp_path}")
    algo, family = mine.settings["algo"], request(f"env=coin_game algo={learner}").settings["algo"]
    assert algo["lr"] == 3e-3 != family["lr"] and "standardise" not in algo["advantage"]
    assert (algo["network"], algo["pool"]) == (family["network"], family["pool"]) and f"for {learner} " in mine.note()
    small = request(f"env=coin_game +preset=small --config-dir {tmp_path}").settings
    assert (small["algo"]["num_envs"], small["updates"]) == (8, 9)


def test_the_length_in_a_users_file_wins(tmp_path):
    (tmp_path / "algo").mkdir()
    (tmp_path / "algo/mine.yaml").write_text("# @package _global_\ndefaults: [aa, _self_]\nupdates: 12")
    command = f"env=coin_game algo=mine --config-dir {tmp_path}"
    assert [request(command + more).settings["updates"] for more in ("", " updates=3")] == [12, 3]


def test_the_command_that_began_a_run_resumes_it_after_a_retuning_and_extends_it(tmp_path, monkeypatch):
    config, command = begun(COIN, tmp_path / "run"), f"{COIN} out={tmp_path / 'run'} resume=auto"
    retune(monkeypatch)
    assert planned(command).experiment.config.to_config() == config
    for longer in (command, f"resume={tmp_path / 'run'}"):
        assert planned(f"{longer} updates=9999").experiment.config.to_config() == config | {"updates": 9999}
    for other in ("algo.gamma=0.5", "tuned=false"):
        with pytest.raises(js.ConfigError, match="cannot go on"):
            planned(f"{command} {other}")


def test_a_run_from_before_the_defaults_resumes_and_lends_its_weights(tmp_path, monkeypatch):
    retune(monkeypatch)
    old = shutil.copytree(STORED, tmp_path / "old")
    command = "algo=aa algo.network.hidden=[4] algo.num_envs=4 algo.lr=0.005 updates=40 log_every=20 seeds=2"
    command += f" evaluation.episodes=8 evaluation.evaluators=[self_play,matrix_policy] out={old} resume=auto"
    assert planned(command).experiment.config.tuned is None
    heir = request(f"algo=aa init_from={old}/checkpoints/40").settings["algo"]
    assert "network" not in heir and heir["lr"] == 0.123


def test_init_from_keeps_the_shapes_that_were_tuned_for_its_run(tmp_path, monkeypatch):
    config = begun(COIN, tmp_path / "run")
    retune(monkeypatch)
    algo = request(f"env=coin_game algo=pg init_from={tmp_path / 'run'}").settings["algo"]
    assert algo["network"].items() <= config["algo"]["network"].items() and algo["critic"] == {"kind": "q"}


@pytest.mark.slow
def test_the_command_prints_the_defaults_and_its_run_records_them(tmp_path, monkeypatch, capsys, no_pictures):
    monkeypatch.setattr(methods, "tuned_values", lambda *_: {"algo.entropy": 0.123, "algo.num_envs": 64})
    assert run(*TINY, "updates=4", f"out={tmp_path}") == 0
    printed, config = capsys.readouterr().out, yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert "Tuned defaults for pg on ipd" in printed and "  algo.entropy=0.123\n" in printed
    assert (config["tuned"], config["algo"]["entropy"], config["algo"]["num_envs"]) == (["algo.entropy"], 0.123, 4)

import json
import shutil
import subprocess
import sys

import jax
import numpy as np
import pytest
import yaml
from rich.console import Console

import jaxmarl_social as js
from jaxmarl_social.config.files import choices
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training.programs import Programs, Run
from tests.commands import TINY, run, untuned_settings

KEY = jax.random.key(0)


def resolved(*arguments):
    return build_experiment(untuned_settings(*arguments)).config.to_config()


@pytest.fixture(scope="module")
def headline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headline")
    assert run("+exp=ipd_aa", "seed=500", f"out={folder}") == 0
    return folder


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_headline_command_teaches_tit_for_tat(tmp_path):
    assert run("+exp=ipd_aa", "seed=500", "seeds=64", f"out={tmp_path}") == 0
    final = {name: np.array(values, float) for name, values in RunFolder(tmp_path).summary()["final"].items()}
    cooperates = (final["policy/start"] > 0.9) & (final["policy/CC"] > 0.9) & (final["policy/DC"] > 0.8)
    retaliates = (final["policy/CD"] < 0.3) & (final["policy/DD"] < 0.3)
    # About 98% of seeds learn it. Even at 97% only one stream in 1,500 fails here, and at 80% nineteen in twenty do.
    assert (cooperates & retaliates & (final["self_play/reward"] >= -1.1)).sum() >= 57
    assert np.median(final["vs_always_defect/reward"]) == pytest.approx((-3 - 2 * 15) / 16, abs=0.01)


@pytest.mark.slow
def test_the_headline_command_leaves_a_summary_and_curves(headline):
    summary = json.loads((headline / "summary.json").read_text())
    assert (summary["seeds"], summary["env_steps"]) == (list(range(500, 508)), 900 * 128 * 16)
    assert {"format", "compile_seconds", "run_seconds", "versions", "device", "git_commit"} <= set(summary)
    assert (headline / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_control_differs_only_in_its_advantage_and_defects():
    aligned, naive = resolved("+exp=ipd_aa"), resolved("+exp=ipd_ppo")
    assert naive == aligned | {"algo": aligned["algo"] | {"advantage": js.GAE().to_config()}}
    result = js.train_agents(build_experiment(naive).algorithm, evaluators=[], seeds=2, updates=200)
    # Its random actions make up the difference from -2.
    assert all(row["train/reward_0"] < -1.9 for row in result.rows if row["update"] == 200)


@pytest.mark.slow
def test_loqa_learns_to_cooperate_and_to_retaliate(tmp_path):
    assert run("+exp=ipd_loqa", "seed=500", "seeds=8", f"out={tmp_path}") == 0
    final = RunFolder(tmp_path).summary()["final"]
    # Mutual defection earns -2 a step, and cooperating with a defector -3.
    assert np.median(final["self_play/reward"]) > -1.2 and np.median(final["vs_always_defect/reward"]) > -2.2


@pytest.mark.slow
def test_a_loaded_agent_needs_only_its_folder(headline, tmp_path):
    folder = shutil.move(shutil.copytree(headline, tmp_path / "copy"), tmp_path / "moved")
    agent, env = js.load_agent(folder, seed=503, seats=[1]), js.make("ipd")
    _, seat_0_defected = env.step(KEY, env.reset(KEY)[0], np.array([1, 0]))
    dist, _ = agent(agent.initial_memory(KEY), seat_0_defected)
    logged = json.loads((folder / "summary.json").read_text())["final"]["policy/CD_1"][3]
    assert dist.probs.shape == (1, 2) and float(dist.probs[0, 0]) == pytest.approx(logged, rel=1e-3)
    for arguments, message in [
        ({"seed": 0}, "has no seed 0"),
        ({"seats": [2]}, "seats 0 to 1"),
        ({"checkpoint": 1}, "no checkpoint 1"),
    ]:
        with pytest.raises(js.ConfigError, match=message):
            js.load_agent(folder, **arguments)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_learner_trains_against_a_saved_opponent_with_a_bar_on_a_terminal(headline, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(
        "jaxmarl_social.jobs.console.make_console", lambda quiet: Console(force_terminal=True, width=120)
    )
    final = {name: np.array(values, float) for name, values in RunFolder(headline).summary()["final"].items()}
    seed = 500 + int(np.argmax(final["self_play/reward"] + final["policy/DC"] - final["policy/DD"] > -0.1))
    arguments = ["algo=pg", f"algo.opponent={{run:{headline},seed:{seed}}}"]  # one that plays tit-for-tat
    arguments += ["algo.num_envs=32", "algo.lr=0.01", "seeds=1", "updates=150"]
    assert run(*arguments, "evaluation.evaluators=[self_play]", f"out={tmp_path}") == 0
    folder = RunFolder(tmp_path)
    assert folder.summary()["final"]["self_play/cooperation_0"][0] > 0.9
    assert folder.config()["algo"]["opponent"] == {
        "run": str(headline),
        "seed": seed,
        "checkpoint": 900,
        "seat": None,
        "setting": None,
    }
    printed = capsys.readouterr().out
    assert "━" in printed and "steps/s" in printed and "95% interval" in printed


@pytest.mark.slow
def test_separate_weights_load_in_their_own_seats(tmp_path, capsys):
    lopsided = "env.payoffs=[[[0,1],[0,0]],[[1,1],[1,0]]]"
    arguments = [
        "env=matrix",
        lopsided,
        "algo=pg",
        "algo.gamma=0",
        "algo.num_envs=8",
        "algo.lr=0.03",
        "algo.network.hidden=[]",
    ]
    assert run(*arguments, "seeds=1", "updates=100", "evaluation.evaluators=[]", f"out={tmp_path}") == 0
    assert "update 100/100" in capsys.readouterr().out
    timestep = js.make("matrix").reset(KEY)[1]
    for seats, expected in [(None, [1, 0]), ([1], [0]), ([1, 0], [0, 1])]:
        agent = js.load_agent(tmp_path, seats=seats)
        assert agent(agent.initial_memory(KEY), timestep)[0].mode().tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("+exp=ipd_a", "Did you mean 'ipd_aa'"),
        ("env=stag_hnt", "Did you mean 'stag_hunt'"),
        ("algo=pp0", "Did you mean 'ppo'"),
        ("seeeds=3", "Did you mean 'seeds'"),
        ("ot=here", "Did you mean 'out'"),
        ("algo.entrpy=0.1", "algo.entrpy: unknown option 'entrpy'. Did you mean 'entropy'"),
        ("env.horizen=4", "Did you mean 'horizon'"),
        ("env.wrappers=[sumed_rewards]", "Did you mean 'summed_rewards'"),
        ("evaluation.env.horizon=0", "evaluation.env.horizon: must be at least 1"),
        ("algo.lr=quick", "algo.lr: must be a finite number"),
        ("algo.lr.x=1 algo.lr=2", "has no options"),
        ("algo.lr=1,2", "takes one value"),
        ("algo.lr=[1", "cannot read"),
        ("algo.lr=${nowhere}", "cannot read the config"),
        ("updates=2.5", "updates: must be a whole number"),
        ("seeds=0", "seeds: must be at least 1"),
        ("steps=10", "less than one update"),
        ("algo.minibatches=7", "algo.minibatches: 7 does not divide"),
        ("algo.num_envs=1e9", "GB of host memory"),
        ("algo.rollout_steps=1e9", "Lower algo.num_envs or algo.rollout_steps"),
        ("algo.pool.size=1e8", "Lower algo.pool.size"),
        ("algo.anneal.updates=1e10", "algo.anneal.updates: must be at least 1 and below"),
        ("env=coin_game evaluation.env.size=4", "evaluation.env: the agent was trained on coin_game with the obs"),
        ("env=coin_game evaluation.env.centred=true", "with the view {'centred': False}"),
        ("algo.opponent=grin", "Did you mean 'grim'"),
        ("algo.opponent=no/such/run", "there is no folder"),
        ("resume=nowhere", "continues in its own folder"),
        ("ipd_aa", "key=value"),
        (" ".join([*TINY, "stop={metric:self_play/rewrd,at_least:0}"]), "Did you mean 'self_play/reward'"),
    ],
)
def test_bad_input_gets_one_line_before_compiling(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(Programs, "compile", lambda _: pytest.fail("it went on to compile"))
    assert run(*arguments.split(), f"out={tmp_path / 'run'}") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "run").exists()


def test_numbers_on_the_command_line_and_in_a_users_file(tmp_path):
    (tmp_path / "exp").mkdir()
    lines = ["# @package _global_", "defaults: [ipd_aa, _self_]", "algo: {lr: 1e-3}", "steps: 1e5", "updates: 1_000"]
    (tmp_path / "exp/mine.yaml").write_bytes("\ufeff".encode() + "\r\n".join(lines).encode())
    typed = resolved("+exp=ipd_aa", "algo.lr=1e-3", "steps=1e5", "updates=1_000")
    assert (typed["algo"]["lr"], typed["steps"], typed["updates"]) == (0.001, 100_000, 1000)
    (tmp_path / "exp/heir.yaml").write_text("# @package _global_\ndefaults: [mine, _self_]")
    for name in ("mine", "heir"):
        assert resolved("--config-dir", str(tmp_path), f"+exp={name}") == typed


def test_a_typed_learner_replaces_that_of_the_experiment():
    changed = resolved("+exp=coin_aa", "algo=ppo", "algo.lr=0.5")
    assert changed["algo"] == resolved("env=coin_game", "algo=ppo", "algo.lr=0.5")["algo"]
    assert changed["env"] == resolved("+exp=coin_aa")["env"]
    assert resolved("+exp=two_step_vdn", "algo=qmix")["algo"]["mixer"] == "qmix"


def test_annealing_lasts_as_long_as_the_run_unless_it_says_otherwise():
    for argument, updates in [("updates=7", 7), (f"steps={9 * 128 * 32}", 9), ("algo.anneal.updates=3", 3)]:
        assert resolved("+exp=coin_aa", argument)["algo"]["anneal"]["updates"] == updates


def test_true_and_false_switch_a_group_of_options():
    assert resolved("algo.pool=true")["algo"]["pool"]["size"] == 100
    assert resolved("+exp=coin_aa", "algo.pool=false")["algo"]["pool"] is None


@pytest.mark.slow
@pytest.mark.parametrize(("network", "solved"), [("mlp", True), ("gru", False)])
def test_a_duel_logs_its_win_rate_and_if_it_can_its_exploitability(network, solved):
    experiment = build_experiment(resolved("env=kuhn", f"algo.network={network}"))
    _, logged = Programs(experiment.variants, [Run(0, 0)]).trace()
    assert "vs_random/win_rate" in logged and ("exploitability" in logged) == solved


@pytest.mark.slow
@pytest.mark.parametrize("name", choices("exp"))
def test_every_experiment_builds_and_its_saved_config_builds_it_again(name):
    config = resolved(f"+exp={name}")
    assert build_experiment(yaml.safe_load(yaml.safe_dump(config))).config.to_config() == config


def test_help_lists_experiments_games_and_learners(capsys):
    assert run("--help") == 0
    words = capsys.readouterr().out.replace(",", " ").split()
    assert {*choices("exp"), *choices("algo"), *js.list_envs()} <= set(words)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import jaxmarl_social as js; [js.make(name) for name in js.list_envs()]", "hydra orbax distrax matplotlib"),
        (
            "from jaxmarl_social import train; from jaxmarl_social.cli.process import run_command; "
            "assert run_command(train.main, None, ['algo.network.hidden=[0]']) == 2",
            "orbax distrax matplotlib",
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, heavy, pytestconfig):
    check = f"{code}\nimport sys\nprint([name for name in {heavy.split()} if name in sys.modules])"
    result = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert result.stdout.strip() == "[]", result.stderr

"""`js.compare_methods` and `js.play_round_robin`, with methods and games as objects."""

import csv
import os
import shutil
import signal
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import Mock

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pandas
import pytest
from scipy.special import expit

import jaxmarl_social as js
from jaxmarl_social.config.compare import read_comparison
from jaxmarl_social.config.objects import call_arguments
from jaxmarl_social.evaluation import measures
from jaxmarl_social.jobs.comparison.plan import plan_comparison
from jaxmarl_social.jobs.comparison.tuning import Tuning
from jaxmarl_social.jobs.console import Terminal
from jaxmarl_social.storage.comparison_folder import ComparisonFolder
from jaxmarl_social.storage.files import write_json
from tests.drift import Drift
from tests.saved_runs import contents

STORED = Path(__file__).parents[1] / "stored/format_3"


class Scaled(js.Advantage):
    scale: float = js.leaf(1.0, tune=(0.5, 2))

    def __call__(self, experience, carry):
        return self.scale * experience.gae(), carry


class Linear(nn.Module):
    width: int = 3

    @nn.compact
    def __call__(self, obs):
        return nn.Dense(self.width)(obs.flat())


class Unregistered(Drift):
    pass


class State(NamedTuple):
    weights: Any


class Constant(js.Learner):
    """It cooperates with the probability sigmoid(logit), and learns nothing."""

    logit: float = js.leaf(0.0)

    @property
    def policy(self):
        return js.NetworkPolicy(network=js.MLP(hidden=()), action_space=self.env.action_space)

    def init(self, key):
        weights = jax.tree.map(jnp.zeros_like, self.policy.init(key, self.env.observation_space))
        weights["network"]["output"]["bias"] = jnp.array([self.logit, 0.0])
        return State(weights)

    def agent(self, state):
        return js.Agent(policy=self.policy, seats=self.seats, params=state.weights)

    def update(self, state, steps, key):
        return state, {}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch, no_pictures):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jaxmarl_social.reporting.page.document.Document.figure", lambda *_: None)


def planned(methods, games=("ipd",), **keys):
    request = read_comparison(call_arguments({"games": games, "methods": methods, **keys}, None))
    return list(plan_comparison(request, ComparisonFolder("paper")).cells.values())


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_hook_a_network_and_a_learner_are_methods_without_being_registered():
    names = js.Advantage.registry.names(), js.Network.registry.names()
    bound = js.OnPolicy(env=js.make("stag_hunt"), lr=0.02)
    methods = ["aa", Scaled(scale=1.5), Linear(width=5), bound, {"free": js.OnPolicy(num_envs=32)}, Constant(logit=2.0)]
    cells = planned(methods, [js.make("ipd", horizon=8)], trials=1)
    algo = {cell.method: cell.experiment.config.algo for cell in cells}
    assert list(algo) == ["aa", "Scaled", "Linear", "on_policy", "free", "Constant"]
    assert algo["Scaled"] == algo["aa"] | {"advantage": algo["Scaled"]["advantage"]}
    assert cells[1].experiment.algorithm.advantage == Scaled(scale=1.5)
    assert algo["Linear"]["network"] == {"name": "Linear", "width": 5}
    assert (algo["on_policy"]["lr"], algo["free"]["num_envs"], algo["Constant"]["logit"]) == (0.02, 32, 2)
    assert cells[3].experiment.algorithm.network == bound.network  # No tuned default changes a learner.
    assert {(cell.game.label, cell.experiment.algorithm.env.horizon) for cell in cells} == {("ipd", 8)}
    assert names == (js.Advantage.registry.names(), js.Network.registry.names())


@pytest.mark.slow
def test_unregistered_learners_meet_in_a_round_robin():
    methods = [Constant(logit=9.0), {"harsh": Constant(logit=-9.0)}]
    league = js.play_round_robin(methods=methods, env="ipd", seeds=2, updates=2, num_envs=4, progress=False)
    table = league.standings.table
    assert (table["Constant"]["harsh"].mean, table["harsh"]["Constant"].mean) == pytest.approx((-3, 0), abs=0.02)
    assert list(league.standings.ranking) == ["harsh", "Constant"] and not list(Path().iterdir())


def test_an_objects_runs_are_keyed_by_its_options_and_its_code(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
    names = vars(notebook)

    def folder(source, **options):
        Path(file := f"cell_{abs(hash(source))}.py").write_text(source)
        exec(compile(source, str(Path(file).resolve()), "exec"), names)
        return planned([names["InCell"](**options)], trials=1)[0].first_run.folder.path

    source = "import jaxmarl_social as js\nclass InCell(js.Advantage):\n    scale: float = js.leaf(1.0)\n\n"
    source += "    def __call__(self, experience, carry):\n        return self.scale * experience.gae(), carry\n"
    first = folder(source)
    assert first == folder(source)
    assert len({first, folder(source, scale=2.0), folder(source.replace("scale *", "scale +"))}) == 3


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_call_saves_at_an_interrupt_resumes_and_returns_the_ranked_table(monkeypatch, capsys):
    env = js.make("ipd")
    methods = {"kind": Unregistered(env=env, lr=0.5), "wary": Unregistered(env=env, lr=0.05)}
    keys = {"steps": 4 * methods["kind"].steps_per_update, "trials": 1, "seeds": 2, "log_every": 2, "final_rounds": 1}
    keys |= {"evaluation": {"episodes": 512}, "tournament": False, "gifs": False, "progress": False}
    before = signal.getsignal(signal.SIGINT), jax.config.jax_compilation_cache_dir
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Terminal, "logged", lambda *_: os.kill(os.getpid(), signal.SIGINT))
        js.compare_methods(games=[env], methods=methods, **keys)
    shutil.move(capsys.readouterr().err.split("out='")[1].partition("'")[0], "paper")
    assert list(Path("paper/runs/ipd/kind").glob("run-*/checkpoints/[0-9]*"))

    table = js.compare_methods(games=[env], methods=methods, out=Path("paper"), **keys)
    assert before == (signal.getsignal(signal.SIGINT), jax.config.jax_compilation_cache_dir)
    assert not capsys.readouterr().out and len(list(Path("paper/runs/ipd/kind").iterdir())) == 1
    frame = pandas.DataFrame(table.rows)
    assert list(frame) == ["game", "method", "metric", "iqm", "low", "high", "seeds"]
    worst = frame[frame.metric == "worst_case/reward"]
    # One who cooperates with probability p earns -p - 2 against a defector.
    assert list(worst.method) == ["wary", "kind"]
    np.testing.assert_allclose(worst.iqm, -expit(4 * np.array([0.05, 0.5])) - 2, atol=0.05)
    assert "wary" in repr(table) and "<table>" in table._repr_html_()
    again = js.write_report([table], out="report", gifs=False)
    assert pandas.DataFrame(again.rows).equals(frame)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"methods": ["ppo", 3]}, "methods: must be names, files"),
        ({"methods": [Scaled(), Scaled(scale=2.0)]}, "has 'Scaled' twice"),
        ({"games": [Scaled()]}, "games: must be names, games"),
        ({"sedes": 3}, "Did you mean 'seeds'"),
        ({"audit": {"updtes": 3}}, "audit.updtes"),
        ({"algo": {"lr": -1}}, "algo.lr: must be at least 0"),
        ({"out": 3.5}, "out: must be"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(keys, message):
    with pytest.raises(js.ConfigError, match=message):
        js.compare_methods(**{"games": ["ipd"], "methods": ["pg"], "out": "paper", **keys})
    assert not list(Path().iterdir())


def tuning_with(monkeypatch, cell, final, audits):
    """The cell's tuning, as if its runs had ended with `final` and each trial's audit had found `audits`."""
    runs = {"settings": [0] * 4 + [1] * 4, "seeds": [0, 1, 2, 3] * 2, "diverged": {}, "final": final}
    write_json(cell.first_run.folder.summary_path, {"format": 1, **runs})
    records = [{"seeds": [0, 1, 2, 3], "opponent": cell.has_fixed_opponent, "audit": {"final": x}} for x in audits]
    monkeypatch.setattr("jaxmarl_social.jobs.comparison.tuning.evaluate_once", lambda config: records[config.setting])
    return Tuning(cell)


def test_a_trial_whose_audit_is_inconclusive_cannot_win(monkeypatch):
    (cell,) = planned(["pg"], ["matching_pennies"], trials=2)
    sound = {measures.SELF_PLAY: [0.0] * 4, measures.GAIN: [0.05] * 4, "inconclusive": [0] * 4}
    failed = sound | {measures.GAIN: [-1, -1, -1, 0.0], "inconclusive": [1, 1, 1, 0]}
    with pytest.warns(UserWarning, match="trials whose audit was inconclusive: 0"):
        assert tuning_with(monkeypatch, cell, {}, [failed, sound]).best().setting == 1


def test_the_reward_against_a_fixed_opponent_is_not_tuned_on_as_self_play(monkeypatch):
    (cell,) = planned([{"name": "pg", "opponent": "always_cooperate"}], trials=2)
    # Trial 0 always defects, which pays against the opponent. Trial 1 plays tit for tat.
    final = {measures.SELF_PLAY: [0.0] * 4 + [-1.0] * 4, measures.VS_DEFECTOR: [-2.0] * 4 + [-2.06] * 4}
    audits = [{measures.SELF_PLAY: [reward] * 4, "inconclusive": [0] * 4} for reward in (-2.0, -1.0)]
    assert tuning_with(monkeypatch, cell, final, audits).best().setting == 1


@pytest.mark.slow
def test_a_released_comparison_resumes_without_training(monkeypatch):
    shutil.copytree(STORED / "comparison", "paper")
    monkeypatch.setattr("jaxmarl_social.jobs.train.train_run", Mock(side_effect=KeyboardInterrupt))
    keys = {"steps": 16, "trials": 2, "tuning_seeds": 1, "seeds": 2, "final_rounds": 1, "evaluation": {"episodes": 4}}
    before = {path: data for path, data in contents(Path("paper/runs")).items() if path.name != "sweep.csv"}
    with pytest.warns(UserWarning, match="was tuned for"):
        table = js.compare_methods("ipd", ["exact_naive", "exact_lola"], out="paper", gifs=False, **keys)
    assert before.items() <= contents(Path("paper/runs")).items()
    with (STORED / "comparison/table.csv").open() as file:
        was = {row["method"]: float(row["iqm"]) for row in csv.DictReader(file) if row["metric"] == measures.SELF_PLAY}
    assert {row["method"]: row["iqm"] for row in table.rows if row["metric"] == measures.SELF_PLAY} == was


@pytest.mark.slow
def test_a_released_round_robin_is_read_without_playing_and_goes_into_a_report(monkeypatch):
    shutil.copytree(STORED / "round_robin", "league")
    monkeypatch.setattr("jaxmarl_social.jobs.round_robin.run._play_pair", Mock(side_effect=AssertionError))
    keys = {"methods": ["exact_naive", "exact_lola"], "env": js.make("ipd"), "updates": 4, "out": "league"}
    with pytest.raises(js.ConfigError, match="already holds results"):
        js.play_round_robin(**keys, seeds=3)
    league = js.play_round_robin(**keys, seeds=2)
    assert pandas.read_csv("league/pairs.csv").equals(pandas.read_csv(STORED / "round_robin/pairs.csv"))
    frame = pandas.DataFrame(league.rows).set_index(["method", "opponent"])
    assert list(frame) == ["iqm", "low", "high", "seeds"] and frame.index[0][0] == "exact_lola"
    assert frame.iqm["exact_lola", "exact_naive"] == pytest.approx(-1.55804044)  # from its summary.json
    assert "exact_lola" in repr(league) and "<table>" in league._repr_html_()
    assert "learned against each other" in js.write_report([league], out="report").page.read_text(encoding="utf-8")

"""Evaluating, tournaments and reports as calls, which take a run as a folder, a pretrained name or a result."""

import json
import shutil
import tempfile
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest

import jaxmarl_social as js
from jaxmarl_social.config.evaluate import EvaluateConfig
from jaxmarl_social.config.tournament import TournamentConfig
from jaxmarl_social.jobs.stored_evaluations import evaluate_once, stored_evaluation
from jaxmarl_social.jobs.tournament import tournament
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.run_settings import read_settings
from tests.saved_runs import COOPERATOR, DEFECTOR, TIT_FOR_TAT, contents, memory_one, write_run

IPD = js.make("ipd")
QUICK = ["evaluation.evaluators=[self_play]", "evaluation.episodes=4", "final_rounds=1"]
STORED = Path(__file__).parents[1] / "stored"


class Doubled(js.GAE):
    """An advantage that is never registered."""

    def __call__(self, experience, carry):
        advantage, carry = super().__call__(experience, carry)
        return 2 * advantage, carry


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch, no_pictures):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def known(tmp_path):
    return write_run(tmp_path / "known", [memory_one(COOPERATOR), memory_one(DEFECTOR)], *QUICK)


def same(first, second):
    return all(jax.tree.leaves(jax.tree.map(lambda x, y: bool((x == y).all()), first, second)))


def train(learners, **schedule):
    evaluators = [js.Evaluator.from_config("self_play", env=IPD, episodes=4)]
    return js.train_agents(learners, evaluators=evaluators, updates=2, final_rounds=1, **schedule)


def learner(**options):
    return js.OnPolicy(env=IPD, network=js.MLP(hidden=()), num_envs=2, epochs=1, **options)


@pytest.mark.slow
def test_an_evaluation_has_its_audit_in_its_rows_and_in_the_runs_folder(known):
    result = js.evaluate_run(known, audit={"episodes": 4}, progress=False)
    table = pd.DataFrame(result.rows).pivot(index="metric", columns="seed", values="value")
    # Against a cooperator a defector earns 0 in place of -1, and against a defector nothing is to be gained.
    assert table.loc["self_play/reward"].tolist() == [-1, -2] and table.loc["best_response/gain"].tolist() == [1, 0]
    assert json.loads(result.path.read_text())["audit"]["final"]["best_response/gain"] == [1, 0]
    assert result.path.parent == known / "evaluations" and result.audit.exact and Path(result) == known
    assert "exact best response gains" in repr(result) and ">best_response/gain</td>" in result._repr_html_()

    audit = js.audit_agents(IPD, js.load_run(known), episodes=4)
    gains = [row["value"] for row in audit.rows if row["metric"] == "best_response/gain"]
    assert gains == [1, 0] and "best_response_cooperation" not in audit.final

    config = EvaluateConfig.create(run=known, audit={"episodes": 4})
    (known / "summary.json").write_text(json.dumps({"format": 4, "updates": 10}))
    before = contents(known)
    assert evaluate_once(config)["final"] == result.record["final"] and contents(known) == before
    assert stored_evaluation(config.replace(audit={"episodes": 8})) is None


def test_several_runs_give_one_table(known, tmp_path):
    other = shutil.copytree(known, tmp_path / "other")
    result = js.evaluate_run([known, str(other)], progress=False)
    assert {row["run"] for row in result.rows} == {str(known), str(other)}
    assert repr(result).splitlines()[3].split() == ["other", "-1.500"]
    with pytest.raises(js.ConfigError, match="holds 2 runs"):
        _ = result.final


def test_a_pretrained_run_is_evaluated_without_writing():
    result = js.evaluate_run("pretrained/kuhn_nfsp", evaluators=["exploitability"], progress=False)
    assert result.path is None and not any(Path().iterdir()) and (result.final["exploitability"] < 11 / 24).all()
    with pytest.raises(js.ConfigError, match="holds only its weights"):
        js.load_run("pretrained/kuhn_nfsp").state(result.seeds[0])


@pytest.mark.slow
def test_what_was_trained_from_objects_is_a_run_everywhere(unoptimised):
    run = train(learner(advantage=Doubled(), opponent=memory_one(DEFECTOR)), seeds=2)
    loaded = js.load_run(run)
    assert loaded.rows == run.rows and same(loaded.final, run.final) and same(loaded.state(1), run.state(1))
    assert same(js.load_agent(run, 1), run.agent(1))
    # Its opponent takes its seat again, and never cooperates.
    assert js.evaluate_run(run, progress=False).final["self_play/cooperation_1"].tolist() == [0, 0]
    assert js.watch(IPD, [run, "always_defect"], steps=2).actions[:, 1].tolist() == [1, 1]
    assert same(js.Opponents(members=[run]).seated(IPD, (1,), 1, 1).agents()[0], run.agent(0, [1]))
    assert not any(Path().iterdir())


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_sweep_of_objects_and_its_tournament_go_into_a_report(unoptimised):
    run = train([learner(lr=0.01), learner(lr=0.1)], seeds=1)
    assert same(js.load_agent(run, 0, setting=1), run.agent(0, setting=1))
    league = js.play_tournament(players={"ppo": run, "ad": "always_defect"}, episodes=2)
    assert list(league.groups) == ["ppo[algo.lr=0.01]", "ppo[algo.lr=0.1]", "ad"] and not any(Path().iterdir())
    report = js.write_report([run, league], out="report", gifs=False)
    table = pd.DataFrame(report.rows)
    scores = [league.standings().ranking[group].mean for group in list(league.groups)[:2]]
    learned = table[table.seeds > 0]
    assert sorted(learned[learned.metric == "tournament/score"].iqm) == pytest.approx(sorted(scores))
    assert len(pd.read_csv("report/table.csv")) == len(table) and str(report.page) in repr(report)
    assert "<table>" in report._repr_html_()


@pytest.mark.slow
def test_an_experiment_without_a_folder_gets_one_when_it_is_passed_on(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path / "work"))
    small = ["algo=pg", "algo.network.hidden=[]", "algo.num_envs=2", "seeds=1", "updates=2", *QUICK]
    run = js.run_experiment(overrides=small, progress=False)
    assert run.path is None and not any(temporary.iterdir())
    child = js.run_experiment(overrides=[*small, "algo.lr=0"], init_from=run, progress=False)
    assert same(child.agent(0).params, run.agent(0).params)
    assert same(run.algorithm.saved_agents(run.state(0))["agent"][0].params, run.agent(0).params)


def test_the_whole_state_of_a_released_run_can_be_read():
    run = js.load_run(STORED / "format_1/kinds/sweep")
    state = run.state(1, setting=1)
    assert same(run.algorithm.saved_agents(state)["agent"][0].params, run.agent(1, setting=1).params)
    assert len(jax.tree.leaves(state)) > 2 * len(jax.tree.leaves(state.weights))  # with Adam's two moments


@pytest.mark.slow
def test_a_stored_tournament_is_reused_by_its_content(known, tmp_path):
    def play(run):
        config = TournamentConfig(players={"a": run, "b": "tit_for_tat"}, episodes=1)
        return tournament(config, "league", reuse=True)

    first = play(known)
    before = contents(first.path)
    assert play(shutil.copytree(known, tmp_path / "moved")).rows == first.rows and contents(first.path) == before
    (first.path / "mine.txt").write_text("stays")
    write_run(known, [memory_one(TIT_FOR_TAT), memory_one(DEFECTOR)], *QUICK)
    assert play(known).rows != first.rows and (first.path / "mine.txt").exists()
    np.testing.assert_allclose(pd.read_csv("league/pairs.csv").reward_0, play(known).metrics["reward_0"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: js.evaluate_run(run, audti=True), "Did you mean 'audit'"),
        (lambda run: js.evaluate_run(run, audit={"episodes": 0}), "audit.episodes: must be at least 1"),
        (lambda run: js.evaluate_run(run, out=3), "out: must be text"),
        (lambda run: js.evaluate_run([run, "gone"]), "run: there is no folder"),
        (lambda run: js.evaluate_run(None), "run: must list"),
        (lambda run: js.evaluate_run(memory_one(COOPERATOR)), "run: "),
        (lambda run: js.write_report([run, "gone"], out="report"), "runs: there is no folder"),
        (lambda run: js.write_report([run], titel="x"), "Did you mean 'title'"),
        (lambda run: js.play_tournament(IPD, {"a": run}, trajectories=True), "trajectories: needs out="),
        (lambda run: js.play_tournament(IPD, {"a": run}, out=run), "already holds results"),
        (lambda run: js.play_tournament("coin_game", {"a": run}, out="league"), "players.a: "),
        (lambda run: js.play_tournament(players={"a": memory_one(COOPERATOR)}), "needs a game"),
        (lambda run: js.audit_agents(IPD, [run, 3]), "agents: must be an agent"),
        (lambda run: js.load_agent(3), "must be a run"),
    ],
)
def test_bad_calls_are_refused_before_anything_is_written(call, message, known):
    before = contents(known)
    with pytest.raises(js.ConfigError, match=message):
        call(known)
    assert contents(known) == before and not any(Path().iterdir())


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_game_that_was_never_registered_and_a_scripted_agent_are_saved_with_a_result(unoptimised):
    class Short(type(IPD)):
        pass

    env = Short(horizon=4)
    algorithm = js.Mixed(env=env, learners=["pg", js.scripted_agent(env, "always_defect")], num_envs=2)
    evaluators = [js.Evaluator.from_config("self_play", env=env, episodes=4)]
    run = js.train_agents(algorithm, evaluators=evaluators, seeds=1, updates=1, final_rounds=1)
    assert js.evaluate_run(run, progress=False).final["self_play/cooperation_1"].tolist() == [0]
    assert isinstance(next(read_settings(RunFolder(Path(run)))).loaded_game(), Short)

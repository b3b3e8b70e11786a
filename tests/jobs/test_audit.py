import json

import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate
from jaxmarl_social.agents.base import seated
from jaxmarl_social.config.evaluate import AuditSettings
from jaxmarl_social.evaluation.lineups import Player, play_lineups
from jaxmarl_social.jobs.audit import Auditor
from tests.commands import run_other
from tests.saved_runs import COOPERATOR, DEFECTOR, MOSTLY_KIND, TIT_FOR_TAT, memory_one, random_agent, write_run

pytestmark = pytest.mark.slow

AGENTS = [memory_one(chances) for chances in (COOPERATOR, TIT_FOR_TAT, DEFECTOR, MOSTLY_KIND)]
# Against tit-for-tat, the best response cooperates until the last of 16 rounds.
BEST, LEFT = [0, -15, -32, -9.6], [-48, -18, -32, -43.2]


def test_the_exact_audit_tells_known_cases_apart(tmp_path, capsys):
    write_run(tmp_path, AGENTS, "env.wrappers=[summed_rewards]", "evaluation.evaluators=[self_play]")
    assert run_other(evaluate, f"run={tmp_path}", "audit=true") == 0
    audit = json.loads((tmp_path / "evaluations/001.json").read_text())["audit"]
    final = audit["final"]
    assert audit["exact"] and "It cooperates with 1 of 4 seeds" in capsys.readouterr().out
    assert (final["best_response"], final["vs_best_response"]) == (pytest.approx(BEST, abs=1e-4), pytest.approx(LEFT))
    assert final["best_response_gain"][:3] == pytest.approx([16, 1, 0], abs=1e-4)
    assert final["best_response/cooperation"][:3] == pytest.approx([0, 15 / 17, 0], abs=1e-4)
    assert final["self_play"][:3] == [-16, -16, -32] and final["vs_grim"][:3] == [-16, -16, -30]
    assert final["cross_play"][0] == pytest.approx((-16 - 48 - 25.6) / 3, abs=0.3)


@pytest.mark.exhaustive
def test_trained_responses_come_close_to_the_exact_ones_in_the_ipd():
    exact, final = js.audit_agents(
        js.make("ipd"), AGENTS, exact=False, updates=100, algo={"network": {"name": "mlp", "hidden": [16]}}
    )
    assert not exact
    np.testing.assert_allclose(final["best_response"], BEST, atol=0.05 * 48)
    assert (final["best_response/cooperation"] > 0.5).tolist() == [False, True, False, False]


@pytest.mark.exhaustive
def test_and_in_kuhn_poker():
    env = js.make("kuhn")
    agents = [random_agent(env, js.MLP(hidden=()), seed) for seed in range(2)]
    exact = js.audit_agents(env, agents, episodes=2048).final
    trained = js.audit_agents(env, agents, episodes=2048, exact=False, updates=60).final
    assert (exact["best_response"] > 0.3).all() and (exact["vs_best_response"] == -exact["best_response"]).all()
    for name in ("best_response", "best_response_gain"):
        np.testing.assert_allclose(trained[name], exact[name], atol=0.05 * 4)


@pytest.mark.exhaustive
def test_in_self_play_a_team_keeps_its_links():
    env = js.make("spread", horizon=8)
    agent = random_agent(env, js.MPNN(width=8), scale=0.5).as_greedy()
    audited = Auditor(env, [agent], AuditSettings(episodes=64))._play(seed=0)[0]["self_play"]
    alone = play_lineups(env, [Player("agent 0", agent)], np.zeros((1, 2), int), 64, 0, visited=np.zeros((1, 3), bool))
    np.testing.assert_allclose(audited, (alone["return"].total / alone["return"].cases).mean(), rtol=1e-4)


def test_seats_with_weights_of_their_own_are_both_audited():
    two_faced = seated([memory_one(COOPERATOR, seats=(0,)), memory_one(DEFECTOR, seats=(1,))], (0, 1))
    assert js.audit_agents(js.make("ipd"), [two_faced]).final["vs_always_defect"] == [(-48 - 32) / 2]

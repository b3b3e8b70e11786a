"""Every method meets one responder, in every distinct seat, and a responder that fails says so."""

import json

import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate
from jaxmarl_social.agents.base import seated
from jaxmarl_social.config.evaluate import AuditSettings, EvaluateConfig
from jaxmarl_social.jobs.audit import Audit, Auditor, audit_scripted, visited_sides
from jaxmarl_social.jobs.run_evaluation import RunEvaluation
from jaxmarl_social.jobs.stored_evaluations import is_current
from tests.commands import run_other
from tests.saved_runs import COOPERATOR, DEFECTOR, TIT_FOR_TAT, memory_one, random_agent, write_run

SELF_PLAY_ONLY = ["evaluation.evaluators=[self_play]", "evaluation.episodes=4", "final_rounds=1"]


def test_the_responder_ignores_how_the_agents_were_trained(tmp_path):
    settings, responders = AuditSettings(exact=False), []
    for name, options in {"a": [], "b": ["algo.num_envs=2", "algo.gamma=1", "algo.reward_scale=9"]}.items():
        run = write_run(tmp_path / name, [memory_one(COOPERATOR)], *options, *SELF_PLAY_ONLY)
        responders.append(RunEvaluation(EvaluateConfig(run=str(run), audit=settings))._auditor._responders)
    responders.append(Auditor(js.make("ipd"), [memory_one(COOPERATOR)], settings)._responders)
    first, *others = (sides[0][0].algorithm.to_config(without=["env", "opponent"]) for sides in responders)
    assert others == [first, first]


def test_every_distinct_side_is_visited_once():
    def seats(env, agent):
        return [np.flatnonzero(side).tolist() for side in visited_sides(env, agent)]

    first, middle, last = np.indices((2, 2, 2))
    uneven, even = (
        js.make("matrix", player_payoffs=[first, 3 * (1 - middle), last]),
        js.make("n_player_ipd", num_agents=4),
    )
    assert seats(uneven, js.scripted_agent(uneven, "random")) == [[0], [1], [2]]
    shared, odd_one = js.scripted_agent(even, "random"), js.scripted_agent(even, "always_defect", [1])
    assert seats(even, shared) == [[3]] and seats(even, seated([shared.in_seats([0]), odd_one], range(4))) == [[3], [1]]
    large = js.make("indirect_reciprocity", num_agents=100, hold_out=True)
    visited = seats(large, js.scripted_agent(large, "random"))
    assert (len(visited), visited[0], visited[-1]) == (16, [0], [99])


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.usefixtures("unoptimised")
def test_a_responder_that_falls_short_is_inconclusive(tmp_path, capsys):
    """It hardly learns. Random play beats a cooperator's own policy, and neither of the others'."""
    run = write_run(tmp_path, list(map(memory_one, (TIT_FOR_TAT, DEFECTOR, COOPERATOR))), *SELF_PLAY_ONLY)
    assert run_other(evaluate, f"run={run}", "audit.exact=false", "audit.updates=1", "audit.algo.lr=0") == 0
    result = json.loads((run / "evaluations/001.json").read_text())
    final = result["audit"]["final"]
    assert final["inconclusive"] == [True, True, False]
    # always_defect is the better response to the cooperator, and earns 0 in place of -1.
    assert final["best_response/gain"] == [None, None, 1] and final["vs_best_response/reward"] == [None, None, -3]
    assert final["best_response/cooperation"] == [None, None, 0]
    audit = Audit(False, {name: np.array(values, float) for name, values in final.items()})
    assert "inconclusive for 2 of 3 agents" in repr(audit)

    env, settings = js.make("ipd"), AuditSettings(exact=False, updates=1, algo={"lr": 0})
    assert is_current(result, settings, env) and not is_current(result, settings.replace(updates=2), env)
    del result["audit"]["responder"]
    assert not is_current(result, settings, env)


@pytest.mark.slow
def test_scripted_players_give_reference_figures():
    audits = audit_scripted(js.make("ipd"), AuditSettings(episodes=4), ["always_cooperate", "tit_for_tat"])
    names = ("cross_play", "vs_best_response", "best_response_gain")
    figures = [[audit.final[name].item() for name in names] for audit in audits.values()]
    assert all(audit.exact for audit in audits.values()) and figures == [[-16, -48, 16], [-16, -18, 1]]


def test_what_cannot_be_audited_is_refused():
    env, sound = js.make("ipd"), memory_one(COOPERATOR)
    for agents, settings, message in [
        ([sound, memory_one([np.nan] * 5)], {}, "weights of agent 1 are not finite"),
        ([sound, random_agent(env, js.MLP(hidden=(3,)))], {}, "share one architecture"),
        ([sound], {"algo": {"opponent": "grim"}}, "algo.opponent: follows from"),
        ([sound], {"algo": {"lrr": 1}}, "algo.lrr: unknown option"),
        ([sound], {"episodes": 10**9}, "episodes: must be"),
    ]:
        with pytest.raises(js.ConfigError, match=message):
            js.audit_agents(env, agents, **settings)


def test_settings_without_effect_are_pointed_out():
    config = {"audit": {"updates": 9}, "gif_steps": 9, "episodes": 9, "evaluators": "exploitability"}
    with pytest.warns(UserWarning, match="has no effect") as caught:
        RunEvaluation(EvaluateConfig.create(run="pretrained/kuhn_nfsp", **config))
    assert {"audit.updates", "gif_steps", "episodes"} <= {str(warning.message).split()[0] for warning in caught}

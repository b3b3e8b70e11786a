"""Mechanisms in comparisons, and saved agents in games with mechanisms that they never met."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.built_in import WRAPPERS

pytestmark = pytest.mark.usefixtures("unoptimised")


class Subsidy(js.Mechanism):
    """Every seat gets `amount` in every step, whatever it chooses."""

    symmetric = True
    added_space = js.Discrete(choices=2)

    amount: float = js.leaf(1.0, tune=False)

    def settle(self, key, memory, step):
        return js.Settlement(received=self.amount)


@pytest.mark.slow
def test_a_saved_agent_plays_as_it_did_without_the_mechanisms():
    def opening(env):
        agent = js.load_agent("pretrained/ipd_aa", env=env)

        def act(key):
            dist = agent(agent.initial_memory(key), env.reset(key)[1])[0]
            return dist.mode(), dist.log_prob(dist.mode())

        return jax.jit(act)(jax.random.key(0))

    move, log_prob = opening(js.make("ipd"))
    action, wrapped_log_prob = opening(js.make("ipd", wrappers=["punishment", "gifting"]))
    assert action.tolist() == [[part, 0, 0] for part in move.tolist()]
    np.testing.assert_allclose(wrapped_log_prob, log_prob, rtol=1e-5)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_users_mechanism_shares_a_table_and_a_tournament_with_a_learner(monkeypatch):
    monkeypatch.setattr(WRAPPERS, "_adopted", {})
    options = {"algo": {"network": {"name": "mlp", "hidden": []}}, "evaluation": {"evaluators": ["self_play"]}}
    table = js.compare_methods(
        {"pd": {"name": "ipd", "horizon": 1}},
        ["ppo", Subsidy(amount=3), "punishment"],
        **{"steps": 4096, "trials": 1, "seeds": 1, "audit": False, "gifs": False, "tuned": False, "progress": False},
        **options,
    )
    figures = {(row["method"], row["metric"]): row["iqm"] for row in table.rows}
    assert (figures["Subsidy", "self_play/created_reward"], figures["ppo", "self_play/created_reward"]) == (3, 0)
    assert all(
        -3 < figures[name, metric] < 0
        for name in ("ppo", "Subsidy")
        for metric in ("self_play/reward", "tournament/score")
    )
    (problem,) = (metric for method, metric in figures if method == "punishment")
    assert problem.startswith("problem: ") and "at least 2 steps" in problem

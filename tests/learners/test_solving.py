import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.match import Match
from jaxmarl_social.evaluation.exploitability import exact_values
from jaxmarl_social.learners.solvers.mmd import TabularMMD
from jaxmarl_social.learners.solvers.psro import PSRO
from tests.learners.experiments import experiment
from tests.marks import exhaustive

KEY = jax.random.key(0)


@jax.jit
def advanced(algorithm, state, updates):
    state = jax.lax.fori_loop(0, updates, lambda _, own: algorithm.step(own)[0], state)
    return state, exact_values(algorithm.env, algorithm.agents(state)).exploitability


def exploitability(algorithm, updates):
    return advanced(algorithm, jax.jit(type(algorithm).init)(algorithm, KEY), updates)[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        ("kuhn", {}, [0.20413, 0.094125, 0.003663]),
        ("leduc", {"temperature": 5.0, "lr": 1.0, "magnet_rate": 0.0, "decays": True}, [0.72019, 0.23546, 0.06686]),
        *exhaustive(
            ("kuhn", {"lr": 1.0, "magnet_rate": 0.0, "decays": True}, [0.11782, 0.029129, 0.005059]),
            ("leduc", {}, [0.70626, 0.17351, 0.09102]),
        ),
    ],
)
def test_tabular_mmd_has_the_values_of_an_independent_program(case):
    algorithm = TabularMMD(env=js.make(case[0]), **case[1])
    start = algorithm.init(KEY)
    np.testing.assert_allclose([advanced(algorithm, start, n)[1] for n in (10, 100, 1000)], case[2], atol=1e-4)


@pytest.mark.slow
def test_a_mixture_is_exploited_as_a_mixture_and_not_as_its_mean_policy():
    env = js.make("kuhn")
    always_pass = js.Agent(
        policy=(policy := js.NetworkPolicy(network=js.MLP(hidden=()), action_space=env.action_space, greedy=True)),
        seats=(0,),
        params=jax.tree.map(np.zeros_like, policy.init(KEY, env.observation_space)),
    )
    halves = [
        js.Opponents(members=("always_bet", always_pass)).seated(env, (seat,), 1, 1).agents()[0] for seat in (0, 1)
    ]
    assert jax.jit(exact_values)(env, halves).exploitability == pytest.approx(0.583333, abs=1e-6)
    battle = js.make("battle")
    mixed = js.Opponents(members=("always_attack", "random")).seated(battle, (0, 1), 1, 1).agents()
    with pytest.raises(js.ConfigError, match="A mixture remembers its draw"):
        exact_values(battle, mixed)


@pytest.mark.slow
def test_psro_with_exact_responses_solves_kuhn_and_its_mixture_plays_the_games_value():
    algorithm = experiment("kuhn_psro_exact").algorithm
    state, left = advanced(algorithm, jax.jit(PSRO.init)(algorithm, KEY), 12)
    played = jax.jit(lambda state: Match(algorithm.env, algorithm.agents(state)).play(KEY, 100_000))(state)["return"]
    assert abs(left) < 1e-6 and played.total[0] / played.cases[0] == pytest.approx(-1 / 18, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        (["kuhn_mmd"], 1000, 0.08),
        *exhaustive(
            (["kuhn_psro", "algo.oracle_updates=30"], 12, 0.08),
            (["kuhn_psro_exact", "algo.size=6"], 30, 0.1),
            (["kuhn_psro_exact", "algo.solver=uniform"], 30, 0.08),
            (["kuhn_psro_exact", "algo.solver=replicator"], 8, 0.08),
            (["kuhn_psro_exact", "algo.solver=alpha_rank"], 12, 0.3),
            (["kuhn_psro", "algo.oracle={name:q_learning,gamma:1}", "algo.oracle_updates=200"], 10, 0.15),
        ),
    ],
    ids=str,
)
def test_exploitability_falls(case):
    arguments, updates, at_most = case
    assert exploitability(experiment(*arguments).algorithm, updates) < at_most


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PSRO(env=js.make("ipd"), solver="nash"), "solver: nash is for zero-sum games"),
        (
            lambda: PSRO(env=js.make("battle"), oracle=None, solver="uniform"),
            "oracle: an exact best response needs a game tree",
        ),
        (lambda: PSRO(env=js.make("cournot")), "single discrete actions"),
        (lambda: PSRO(env=js.make("kuhn"), solver="alpha_rank", size=50), "size: must be at most 44"),
        (lambda: TabularMMD(env=js.make("ipd")), "needs a game tree"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(js.ConfigError, match=message):
        make()

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.learners.exact.games import closed_form
from jaxmarl_social.learners.exact.learner import Exact
from jaxmarl_social.learners.exact.rules import Rule
from tests.learners.experiments import experiment
from tests.marks import exhaustive


def trained(algorithm, updates, seeds):
    """Each seed's weights, and its exact rewards."""

    def run(algorithm, key):
        state = jax.lax.fori_loop(0, updates, lambda _, state: algorithm.step(state)[0], algorithm.init(key))
        return state.weights, closed_form(algorithm.env, 0.96).rewards(algorithm.agents(state))

    return jax.jit(jax.vmap(run, (None, 0)))(algorithm, jax.random.split(jax.random.key(0), seeds))


def moved(rule, env, weights, lr, gamma=0.0):
    rule = Rule.from_config(rule)
    return jax.jit(lambda weights: rule(closed_form(env, gamma), weights, lr, None))(jnp.array(weights))


@pytest.mark.parametrize(
    ("rule", "total"), [("lookahead", 1), ("sos", 1), ("lola_2018", 1 / (1 - 0.2)), ("lola", (1 - 0.2) / (1 - 0.4))]
)
def test_tandems_fixed_points(rule, total):
    game, rule = closed_form(js.make("tandem"), 0.0), Rule.from_config({"name": rule, "inner_lr": 0.1})
    weights = jax.lax.fori_loop(0, 200, lambda _, own: rule(game, own, 0.1, None), jnp.array([[0.1], [-0.05]]))
    assert weights.sum() == pytest.approx(total, abs=1e-3)


@pytest.mark.slow
def test_cola_fits_tandems_consistent_update():
    weights, rewards = trained(experiment("tandem_cola").algorithm, 200, 2)
    slope = -3.5 + np.sqrt(11.25)  # the root of a = -0.2 (1 + a)^2
    total = -0.2 / (1 + 0.2 * (1 + slope)) / slope
    np.testing.assert_allclose(weights.sum((1, 2)), total, atol=1e-3)
    np.testing.assert_allclose(rewards.mean(1), total - total**2, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "k"), [("naive", 0), ("lookahead", 1), ("lola_2018", 1), ("lola", 2)])
def test_how_fast_one_shot_pennies_spirals(rule, k):
    start = np.zeros((2, 5), np.float32)
    start[:, 0] = 0.01, -0.02
    # Its payoffs of 1 give a cross derivative of 1/4.
    growth = (moved(rule, js.make("matching_pennies"), start, 1.0) ** 2).sum() / (start**2).sum()
    assert growth == pytest.approx((1 - k / 16) ** 2 + 1 / 16, abs=1e-3)


def test_lola_sums_its_terms_over_all_the_others():
    """Among three Cournot firms, the gradient is 90 - Q - q, and every cross derivative is -1."""
    quantities = np.array([10.0, 20.0, 35.0])
    gradient = 90 - quantities.sum() - quantities
    expected = gradient + 0.1 * (gradient - gradient.sum()) + 0.1 * 2 * quantities
    found = moved({"name": "lola", "inner_lr": 0.1}, js.make("cournot", num_agents=3), quantities[:, None], 1.0)
    np.testing.assert_allclose(found[:, 0] - quantities, expected, rtol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [("naive", -2.0, -1.95), ("lola", -1.12, -1.0), *exhaustive(("sos", -1.12, -1.0), ("lookahead", -2.0, -1.85))],
)
def test_self_play_in_the_prisoners_dilemma(case):
    rule, low, high = case
    assert low - 0.01 < trained(Exact(env=js.make("ipd"), rule=rule), 200, 256)[1].mean() < high


@pytest.mark.slow
def test_pola_finds_tit_for_tat_in_two_updates():
    weights, rewards = trained(experiment("ipd_exact_pola").algorithm, 2, 20)
    retaliates = (jax.nn.sigmoid(weights[..., [2, 4]]) < 0.65).all((1, 2))
    assert (retaliates & (rewards.mean(1) > 0.8 * 0.33)).sum() >= 18


@pytest.mark.slow
def test_it_reads_any_player_without_memory_in_either_seat():
    """Seat 1 has three actions and seat 0 two, so that a swapped view or a masked action would show."""
    env = js.make("matrix", payoffs=np.random.default_rng(0).normal(size=(2, 3, 2)))
    game, weights = closed_form(env, 0.9), jnp.array(np.random.default_rng(1).normal(size=(2, 20)), jnp.float32)
    players = [game.agent(weights[1], 1), game.agent(weights[0], 0)]
    logits = np.concatenate([weights.reshape(2, 10, 2), np.zeros((2, 10, 1))], -1)
    logits[0, :, 2] = -np.inf
    expected = 0.1 * js.iterated_returns(env.payoffs, jax.nn.softmax(logits), 0.9)
    np.testing.assert_allclose(jax.jit(game.rewards)(players), expected, atol=1e-5)


@pytest.mark.slow
def test_a_naive_learner_yields_to_tit_for_tat():
    assert trained(Exact(env=js.make("ipd"), rule="naive", opponent="tit_for_tat"), 200, 8)[1].min() > -1.05


@pytest.mark.slow
def test_it_reads_a_script_that_remembers_nothing():
    env = js.make("ipd")
    players = [js.scripted_agent(env, "tit_for_tat", [0]), js.scripted_agent(env, "always_defect", [1])]
    np.testing.assert_allclose(closed_form(env, 0.96).rewards(players), [-2.04, -1.92], rtol=1e-5)


@pytest.mark.parametrize("env", [js.make("coin_game"), js.make("tragedy"), js.make("ipd", wrappers=["summed_rewards"])])
def test_a_game_without_a_closed_form_is_refused(env):
    with pytest.raises(js.ConfigError, match="needs a game with a closed form"):
        Exact(env=env)


@pytest.mark.parametrize("other", ["grim", {"name": "on_policy", "network": "gru"}])
def test_a_player_with_memory_is_refused_before_compiling(other):
    with pytest.raises(js.ConfigError, match="the player in seat 1 has memory"):
        algorithm = js.Mixed(env=js.make("ipd"), learners=["exact", other], num_envs=2)
        jax.eval_shape(lambda key: algorithm.step(algorithm.init(key)), jax.random.key(0))

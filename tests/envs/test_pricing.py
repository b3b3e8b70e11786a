"""The game of Calvano et al. 2020, against their benchmarks and a direct search for them."""

import jax
import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar

import jaxmarl_social as js

KEY = jax.random.key(0)


def profits(prices, cost=1.0, quality=2.0, outside_quality=0.0, mu=0.25):
    shares = np.exp((np.array(quality) - prices) / mu)
    return (prices - np.array(cost)) * shares / (shares.sum() + np.exp(outside_quality / mu))


@pytest.mark.parametrize(
    ("firms", "expected"),
    [
        (2, [1.47293, 0.22293, 1.92498, 0.33749]),
        (3, [1.37016, 0.12016, 2, 0.25]),
        (4, [1.33146, 0.08146, 2.05441, 0.2011]),
    ],
)
def test_the_benchmarks_are_the_known_ones(firms, expected):
    found = np.array(js.make("pricing", num_agents=firms).benchmarks)
    np.testing.assert_allclose(found, np.repeat(np.array(expected)[:, None], firms, 1), atol=1e-5)


def test_unequal_firms_gain_nothing_by_leaving_their_benchmarks():
    options = {"cost": [1, 0.5, 0.8], "quality": [2, 1.9, 2.4], "outside_quality": 0.2, "mu": 0.1}
    env = js.make("pricing", num_agents=3, **options)
    nash, nash_profits, monopoly, monopoly_profits = np.array(env.benchmarks, float)
    for seat in range(3):

        def loss(price, seat=seat):
            return -profits(np.where(np.arange(3) == seat, price, nash), **options)[seat]

        assert minimize_scalar(loss, bounds=(0.5, 2), method="bounded").x == pytest.approx(nash[seat], abs=1e-4)
    best = minimize(lambda prices: -profits(prices, **options).sum(), np.full(3, 1.8), tol=1e-10)
    assert monopoly_profits.sum() == pytest.approx(-best.fun, rel=1e-5)
    np.testing.assert_allclose(profits(nash, **options), nash_profits, rtol=1e-4)
    np.testing.assert_allclose(profits(monopoly, **options), monopoly_profits, rtol=1e-4)
    np.testing.assert_allclose(
        jax.jit(env.profits)(np.array([3, 0, 14])), profits(env.grid[range(3), [3, 0, 14]], **options), rtol=1e-4
    )
    assert not env.symmetric


def test_near_perfect_substitutes_sell_at_cost_or_at_all_that_customers_pay():
    found = js.make("pricing", mu=1e-4).benchmarks
    np.testing.assert_allclose([found.nash_prices, found.monopoly_prices], [[1, 1], [2, 2]], atol=2e-3)


def test_the_grid_has_the_known_profits_and_best_responses():
    env = js.make("pricing")
    np.testing.assert_allclose(env.grid, [np.linspace(1.42773, 1.97018, 15)] * 2, atol=2e-5)
    equal = np.repeat(np.arange(15)[:, None], 2, 1)
    earned, answers = jax.jit(jax.vmap(lambda actions: (env.profits(actions), env.best_response(actions, 1))))(equal)
    np.testing.assert_allclose(
        np.array(earned)[[0, 1, 2, 13, 14], 0], [0.2035, 0.2202, 0.2363, 0.3375, 0.336], atol=6e-5
    )
    assert answers.tolist() == [1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 5, 5, 6, 6, 6]


def test_a_seat_sees_itself_first_and_the_latest_period_first():
    env = js.make("pricing", num_agents=3, memory=2, num_prices=7)

    @jax.jit
    def play():
        state, _ = env.step(KEY, env.reset(KEY)[0], np.array([1, 2, 3]))
        return env.step(KEY, state, np.array([4, 5, 99]))[1].obs.vector

    seen = np.array(play()).reshape(3, 6, 7).argmax(-1)
    assert seen.tolist() == [[4, 6, 5, 1, 3, 2], [5, 4, 6, 2, 1, 3], [6, 5, 4, 3, 2, 1]]
    assert js.make("pricing", memory=0).observation_space.vector.shape == (1,)


def test_traced_options_give_the_same_benchmarks():
    traced = jax.jit(jax.vmap(lambda mu: js.make("pricing", mu=mu).grid))(np.array([0.25, 0.5], np.float32))
    np.testing.assert_allclose(traced, [js.make("pricing", mu=mu).grid for mu in (0.25, 0.5)], rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": [1, 1, 1]}, "cost: must be one number, or a list with one for each of the 2 firms"),
        ({"quality": []}, "quality: must be one number"),
        ({"cost": [1, -1]}, "cost: "),
        ({"mu": 0}, "mu: "),
        ({"num_agents": 1}, "num_agents: "),
        ({"cost": 10}, "quality: the firms hardly compete"),
        ({"cost": 1e6}, "quality: the firms hardly compete"),
        ({"grid_margin": 5}, "grid_margin: makes the lowest price -0.787"),
        ({"num_agents": 100, "memory": 50}, "memory: the firms would observe"),
    ],
)
def test_a_market_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(js.ConfigError, match=f"^{message}"):
        js.make("pricing", **options)

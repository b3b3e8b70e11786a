"""The test of collusion, against strategies with known answers and a version in NumPy that solves for values."""

import functools

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.value_table import ValueTable
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.evaluation.evaluators import default_evaluators

pytestmark = pytest.mark.usefixtures("unoptimised")

KEY = jax.random.key(0)
ENV = js.make("pricing")
PRICES = np.linspace(1.427721, 1.970186, 15)
NASH, MONOPOLY = 0.222927, 0.337490


def profit(mine, theirs):
    shares = np.exp((2 - PRICES[[mine, theirs]]) / 0.25)
    return (PRICES[mine] - 1) * shares[0] / (shares.sum() + 1)


@jax.jit
def measure(evaluator, agents):
    return evaluator(agents, KEY)


def figures(agents, env=ENV, **options):
    found = as_numbers(measure(js.Collusion(env=env, **options), agents))
    return {name.removeprefix("collusion/"): float(value) for name, value in found.items()}


def table_agents(*strategies):
    """A strategy is `[its last action, the other's]`."""
    policy = ValueTable.for_game(ENV)[0]
    tables = (np.eye(15, dtype=np.float32)[strategy.ravel()] for strategy in strategies)
    return [js.Agent(policy=policy, seats=(seat,), params=table) for seat, table in enumerate(tables)]


def next_state(strategies, state):
    return int(strategies[0][state]), int(strategies[1][state[::-1]])


def path(strategies, state):
    """The states before the cycle, and those of the cycle."""
    visited = []
    while state not in visited:
        visited.append(state)
        state = next_state(strategies, state)
    return visited[: visited.index(state)], visited[visited.index(state) :]


def has_one_near_cycle(strategies):
    cycle = set(path(strategies, (0, 0))[1])
    paths = (path(strategies, state) for state in np.ndindex(15, 15))
    return len(cycle) <= 32 and all(len(before) <= 32 and set(after) == cycle for before, after in paths)


def by_numpy(strategies, gamma=0.95):
    """Values solve the Bellman equations of the two strategies."""
    following = functools.partial(next_state, strategies)
    states, moves = list(np.ndindex(15, 15)), np.zeros((225, 225))
    for state in states:
        moves[states.index(state), states.index(following(state))] = 1
    rewards = np.array([[profit(*state), profit(*state[::-1])] for state in states])
    values = np.linalg.solve(np.eye(225) - gamma * moves, rewards).reshape(15, 15, 2)
    cycle, rows = path(strategies, (0, 0))[1], []
    for kept, seat in ((state, seat) for state in cycle for seat in range(2)):
        best = max(range(15), key=functools.partial(profit, theirs=kept[1 - seat]))
        forced = (best, kept[1]) if seat == 0 else (kept[0], best)
        cut = 1 - PRICES[following(forced)[1 - seat]] / PRICES[kept[1 - seat]]
        rows.append(
            [
                cut,
                values[forced][seat] < values[kept][seat],
                len(path(strategies, forced)[0]),
                PRICES[following(forced)[seat]],
            ]
        )
    gain = (np.mean([rewards[states.index(state)] for state in cycle]) - NASH) / (MONOPOLY - NASH)
    names = ("price_cut", "deterred", "punishment_length", "impulse/deviator_2")
    return dict(zip(names, np.mean(rows, 0), strict=True)) | {"profit_gain": gain, "cycle_length": len(cycle)}


@pytest.mark.slow
def test_random_tables_give_the_figures_of_numpy():
    rng, lengths, deterred = np.random.default_rng(0), set(), set()
    while len(lengths) < 6:
        strategies = rng.integers(15, size=(2, 15, 15))
        if not has_one_near_cycle(strategies):
            continue
        expected = by_numpy(strategies)
        found = figures(table_agents(*strategies))
        assert {name: found[name] for name in expected} == pytest.approx(expected, abs=2e-4)
        lengths.add(expected["cycle_length"])
        deterred.add(expected["deterred"])
    assert len(deterred) > 2


@pytest.mark.slow
def test_a_punishment_of_one_period_deters_only_patient_firms():
    strategy = np.zeros((15, 15), int)
    strategy[0, 0] = strategy[13, 13] = 13
    agents = table_agents(strategy, strategy)
    found = figures(agents)
    assert [found[f"impulse/deviator_{t}"] for t in range(4)] == pytest.approx(PRICES[[13, 6, 0, 13]], abs=1e-5)
    assert [found[f"impulse/rival_{t}"] for t in range(4)] == pytest.approx(PRICES[[13, 13, 0, 13]], abs=1e-5)
    assert found["punishment_length"] == 2
    threshold = (profit(6, 13) - profit(13, 13)) / (profit(13, 13) - profit(0, 0))
    assert [figures(agents, gamma=float(threshold + step))["deterred"] for step in (-0.01, 0.01)] == [0, 1]
    np.testing.assert_allclose(js.Collusion(env=ENV).limit_cycle(agents, KEY), PRICES[None, [13, 13]], atol=1e-5)


@pytest.mark.slow
def test_scripted_players_with_and_without_memory_among_three_firms():
    env = js.make("pricing", num_agents=3)
    names = ("grim", "always_cooperate", "best_response", "random")
    grim, kind, myopic, random = (figures([js.scripted_agent(env, name)], env, starts=64) for name in names)
    assert grim["profit_gain"] == kind["profit_gain"] == pytest.approx(1, abs=1e-3)
    assert (grim["deterred"], grim["price_cut"]) == pytest.approx((1, 1 - env.grid[0, 1] / env.grid[0, 13]))
    assert (kind["deterred"], kind["price_cut"], kind["punishment_length"]) == (0, 0, 1)
    assert abs(myopic["profit_gain"]) < 0.15 and (myopic["deterred"], myopic["price_cut"]) == (0, 0)
    assert (random["has_cycle"], random["deterred"]) == (0, 0) and np.isnan(random["cycle_length"])
    assert random["price"] == pytest.approx(env.grid.mean(), abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{"name": "on_policy", "network": {"name": "gru"}}, {"name": "tabular_q", "opponent": "grim"}],
    ids=["recurrent", "fixed opponent"],
)
def test_other_learners_are_measured(options):
    algorithm = js.Algorithm.from_config(options, env=js.make("pricing", num_prices=3))

    def measured(key):
        return js.Collusion(env=algorithm.env)(algorithm.agents(algorithm.init(key)), key)

    assert jax.eval_shape(measured, KEY)["impulse/rival"].total.shape == (16,)


def test_it_is_a_default_of_pricing_and_refuses_the_rest():
    for wrappers, is_default in (([], True), (["noise"], True), (["gifting"], False)):
        kinds = map(type, default_evaluators(js.make("pricing", wrappers=wrappers)))
        assert (js.Collusion in kinds) == is_default
    with pytest.raises(js.ConfigError, match="needs the game pricing"):
        js.Collusion(env=js.make("ipd"))
    with pytest.raises(js.ConfigError, match="leaves wrappers out"):
        js.Collusion(env=js.make("pricing", wrappers=["gifting"]))
    with pytest.raises(js.ConfigError, match="^agents: must hold each of the 2 seats once"):
        js.Collusion(env=ENV)([js.scripted_agent(ENV, "grim", [0])], KEY)

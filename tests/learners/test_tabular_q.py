"""Tabular Q-learning, against a plain loop in NumPy and the figures of Calvano et al. 2020."""

import collections

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.match import Match
from jaxmarl_social.core.arrays import stack, take
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.core.xla.backend import tracing_for

KEY = jax.random.key(0)
AT_ONCE = 1e9  # an `exploration_decay` after which only the first step explores


@jax.jit
def train(learner, state, updates=1):
    return jax.lax.fori_loop(0, updates, lambda _, state: learner.step(state)[0], state)


def from_random_tables(learner):
    """A state that is past its exploration, so that what follows is determined."""
    state = jax.jit(learner.init)(KEY)
    weights = np.random.default_rng(0).uniform(5, 7, state.weights.shape).astype(np.float32)
    return state._replace(weights=weights, learners=(state.learners[0]._replace(steps=np.int32(1)),))


def by_numpy(env, state, steps, lr, gamma):
    tables, firms = np.array(state.weights, float), range(env.num_agents)
    history = collections.deque(np.array(state.games.state.history[0]).tolist(), env.memory)

    def row(seat):
        digits = [period[(seat - other) % env.num_agents] for period in history for other in firms]
        return np.ravel_multi_index(digits, [env.num_prices] * len(digits))

    for _ in range(steps):
        rows = [row(seat) for seat in firms]
        actions = [tables[seat, rows[seat]].argmax() for seat in firms]
        prices = env.grid[firms, actions].astype(float)
        shares = np.exp((2 - prices) / 0.25)
        profits = (prices - env.cost) * shares / (shares.sum() + 1)
        history.appendleft(actions)
        for seat in firms:
            entry = seat, rows[seat], actions[seat]
            tables[entry] += lr * (profits[seat] + gamma * tables[seat, row(seat)].max() - tables[entry])
    return tables


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "wrappers"), [("cpu", []), ("gpu", []), ("cpu", ["episode_returns"])], ids=["cpu", "gpu", "rollout"]
)
def test_every_way_of_playing_learns_as_numpy_does(platform, wrappers):
    env = js.make("pricing", num_agents=3, memory=2, num_prices=3, cost=[1, 0.9, 0.8], horizon=5, wrappers=wrappers)
    learner = js.TabularQ(env=env, rollout_steps=100, lr=0.3, gamma=0.8, exploration_decay=AT_ONCE)
    start = from_random_tables(learner)
    with tracing_for(platform):
        end = train(learner, start, 3)
    market = start._replace(games=start.games._replace(state=env.inner_state(start.games.state))) if wrappers else start
    np.testing.assert_allclose(end.weights, by_numpy(env.game, market, 300, 0.3, 0.8), atol=1e-4)
    assert (int(end.updates), int(end.learners[0].steps)) == (3, 301)


def test_the_tables_start_at_the_value_of_facing_a_random_rival():
    weights = jax.jit(js.TabularQ(env=js.make("pricing")).init)(KEY).weights
    assert weights.shape == (2, 225, 15)
    np.testing.assert_allclose(np.array(weights)[..., [0, 4, 14]] - [5.790, 6.278, 4.111], 0, atol=6e-4)


@pytest.mark.slow
def test_without_memory_firms_gain_the_published_little_and_each_run_freezes_as_it_converges():
    env = js.make("pricing", memory=0)
    learner = js.TabularQ(env=env, lr=0.25, gamma=0, exploration_decay=1e-3, patience=10_000, rollout_steps=3000)
    starts = jax.jit(jax.vmap(learner.init))(jax.random.split(KEY, 400))
    train_all = jax.jit(jax.vmap(train, (None, 0, None)))
    ends = train_all(learner, starts, 10)
    gains = jax.vmap(lambda actions: env.profit_gain(env.profits(actions)))(ends.weights[:, :, 0].argmax(-1))
    assert gains.mean() == pytest.approx(0.185, abs=0.025)
    steps = np.array(ends.learners[0].steps)
    assert (ends.learners[0].stable_steps == 10_000).all() and (steps % 3000).any() and len(set(steps)) > 100
    later = train_all(learner, ends, 2)
    jax.tree.map(np.testing.assert_array_equal, (later.weights, later.learners), (ends.weights, ends.learners))


@pytest.mark.slow
def test_against_tit_for_tat_it_finds_the_values_of_the_bellman_equation():
    options = {"rollout_steps": 5000, "exploration_decay": 0, "lr": 1, "opponent": "tit_for_tat"}
    learners = stack([js.TabularQ(env=js.make("ipd"), gamma=gamma, **options) for gamma in (0.1, 0.9)])
    ends = jax.jit(jax.vmap(lambda learner: train(learner, learner.init(KEY))))(learners)
    impatient, patient = np.array(ends.weights[:, 0])
    # The rows are the start, CC, CD, DC and DD. Tit-for-tat repeats the first letter.
    np.testing.assert_allclose(patient, [[-10, -10.8]] * 3 + [[-12, -12.8]] * 2, atol=1e-3)
    assert impatient.argmax(-1).tolist() == [1] * 5
    assert as_numbers(take(learners, 0).diagnostics(take(ends, 0)))["steps_learned"] == 5000


@pytest.mark.slow
def test_beside_another_learner_it_learns_to_answer_a_bet_in_kuhn_poker():
    learners = [{"name": "tabular_q", "exploration_decay": 0, "lr": 0.02, "gamma": 0.99}, "random"]
    mixed = js.Mixed(env=js.make("kuhn"), learners=learners, num_envs=32)
    agent = mixed.agents(train(mixed, jax.jit(mixed.init)(KEY), 100))[0]
    players = [agent, js.scripted_agent(mixed.env, "random", [1])]
    found = as_numbers(jax.jit(lambda: Match(mixed.env, players).play(KEY, 8192))())
    assert found["return_0"] > 0.4  # The best response wins 0.5, and random play 0.125.


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("cournot", {}, "one discrete action"),
        ("ipd", {"wrappers": ["gifting"]}, "one discrete action"),
        ("ipd", {"wrappers": ["rusp"]}, "cannot count those of this wrapper"),
        ("spread", {}, "must declare one_hot_sizes or binary_observations"),
        ("coin_game", {}, "at most 4,194,304 rows"),
        ("pricing", {"memory": 3}, "at most 4,194,304 rows"),
        ("pricing", {"memory": 0, "num_agents": 10}, "^initial_value: must be set"),
    ],
)
def test_a_game_that_fits_no_table_is_refused(game, options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.TabularQ(env=js.make(game, **options))


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.filterwarnings("ignore:.*at the edge of its grid")
def test_the_experiment_colludes_resumes_exactly_sweeps_and_is_reported(tmp_path):
    """The bounds are three standard errors of its 16 runs."""

    def run(name, **overrides):
        settings = {"seeds": 8, "seed": 1000, "sweep.algo.lr": [0.15, 0.2], "final_rounds": 1} | overrides
        return js.run_experiment("pricing_q", overrides=settings, out=tmp_path / name, progress=False)

    whole = run("whole")
    run("halves", updates=70)
    resumed = run("halves", resume="auto", updates=100_000)
    jax.tree.map(np.testing.assert_array_equal, dict(resumed.final), dict(whole.final))
    means = {name: np.mean(values) for name, values in whole.final.items()}
    assert means["converged"] == 1 and 1e6 < means["steps_learned"] < 3e6
    assert means["collusion/profit_gain"] == pytest.approx(0.849, abs=0.085)
    assert means["collusion/price_cut"] == pytest.approx(0.127, abs=0.04) and means["collusion/deterred"] > 0.8
    js.write_report([whole], out=tmp_path / "report")
    assert list((tmp_path / "report").glob("figures/*price*cut*.pdf"))
    assert list((tmp_path / "report").glob("tables/*collusion*.csv"))

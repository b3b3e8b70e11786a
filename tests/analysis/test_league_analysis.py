import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.analysis.alpha_rank import log_fixation_in_groups
from jaxmarl_social.analysis.meta_solvers import META_SOLVERS
from jaxmarl_social.analysis.nash import maximin
from jaxmarl_social.analysis.replicator import projected_replicator

# always_cooperate, always_defect and tit_for_tat over 16 steps
IPD = [[-1, -3, -1], [0, -2, -1.875], [-1, -2.0625, -1]]
BACH = [[[3, 0], [0, 2]], [[2, 0], [0, 3]]]
ROCK = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], float)


def random_tables(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


def test_worked_values():
    np.testing.assert_allclose(js.alpha_rank(IPD), [0.022613, 0.223428, 0.753959], atol=1e-6)
    np.testing.assert_allclose(js.alpha_rank(IPD, local=True), [0.000002, 0.999906, 0.000092], atol=1e-6)
    assert js.fixation_probabilities(IPD)[2, 1] == pytest.approx(0.065466, abs=1e-6)
    np.testing.assert_allclose(js.replicator(IPD).velocity[0], [-0.076389, 0.048611, 0.027778], atol=1e-6)
    np.testing.assert_allclose(js.alpha_rank(BACH, 5, 0.1), [[0.363567, 0.163361], [0.109504, 0.363567]], atol=1e-6)
    assert js.fixation_probabilities([[3, 1], [1, 2]], m=4, alpha=None)[0, 1] == pytest.approx(7 / 32)


@pytest.mark.parametrize("shape", [(5, 5), (2, 3, 4), (3, 2, 3, 2)])
def test_alpha_rank_is_openspiels(shape):
    from open_spiel.python.egt import alpharank

    table = random_tables(*shape)
    tables = [table] if table.ndim == 2 else list(table)
    theirs = alpharank.compute(tables, m=12, alpha=0.3, use_local_selection_model=False)[2]
    np.testing.assert_allclose(js.alpha_rank(table, 12, 0.3).ravel(), theirs, atol=1e-9)


def test_strong_selection_stays_finite():
    np.testing.assert_allclose(js.alpha_rank(BACH, alpha=100), [[0.5, 0], [0, 0.5]], atol=1e-9)
    shares = js.alpha_rank(10 * random_tables(200, 200), alpha=100)
    assert shares.min() >= 0 and shares.sum() == pytest.approx(1)


def test_a_free_rider_in_a_public_goods_game_has_a_constant_advantage():
    """Of three seats, each contributor pays 1 and gives all 0.5. The rider gains `1 - 0.5 (m - 3) / (m - 1)`."""
    earned, m = np.zeros((3, 2, 2)), 10
    for copies in range(3):
        earned[copies, 0, 1], earned[copies, 1, 0] = 0.5 * (copies + 1) - 1, 0.5 * (2 - copies)
    gain = 1 - 0.5 * (m - 3) / (m - 1)
    found = np.exp(log_fixation_in_groups(earned, m, 1.0))[1, 0]
    assert found == pytest.approx((1 - np.exp(-gain)) / (1 - np.exp(-m * gain)))


def test_the_replicator_follows_closed_forms():
    logistic = js.replicator([[1, 1], [0, 0]], [1, 9], time=3, points=4).path[:, 0]
    np.testing.assert_allclose(logistic, 1 / (1 + 9 * np.exp(-np.arange(4))), 1e-7)
    orbit = js.replicator(ROCK, [0.6, 0.3, 0.1], time=500)
    np.testing.assert_allclose(orbit.path.prod(1), 0.018, 1e-5)
    np.testing.assert_allclose(orbit.average, 1 / 3, atol=0.01)
    assert not js.replicator(IPD, [0, 1, 1]).path[:, 0].any()


def test_both_replicators_with_a_population_for_each_seat_are_openspiels():
    from open_spiel.python.algorithms.projected_replicator_dynamics import projected_replicator_dynamics
    from open_spiel.python.egt import dynamics

    table, start = random_tables(3, 2, 3, 4), [np.arange(1, n + 1) / (n * (n + 1) / 2) for n in (2, 3, 4)]
    theirs = dynamics.MultiPopulationDynamics(table, [dynamics.replicator] * 3)(np.concatenate(start))
    np.testing.assert_allclose(
        np.concatenate([own[0] for own in js.replicator(table, start, 1).velocity]), theirs, 1e-9
    )
    theirs = projected_replicator_dynamics(list(table), prd_iterations=500, prd_dt=1e-2, use_approx=True)
    np.testing.assert_allclose(
        np.concatenate(projected_replicator(table, 500, 1e-2)), np.concatenate(theirs), atol=2e-3
    )


def test_nash_averaging_shares_weight_among_duplicates_and_rates_the_rest():
    weights, ratings = js.nash_average(ROCK[np.ix_([0, 0, 1, 2], [0, 0, 1, 2])])
    np.testing.assert_allclose([*weights, *ratings], [1 / 6, 1 / 6, 1 / 3, 1 / 3, 0, 0, 0, 0], atol=1e-7)
    margins = random_tables(40, 40) - random_tables(40, 40).T
    weights, ratings = js.nash_average(0.5 + margins)
    assert ratings.max() < 1e-8 and abs(weights @ ratings) < 1e-8 and ratings.min() < -0.1
    twice = [*range(40), weights.argmax()]
    np.testing.assert_allclose(js.nash_average(margins[np.ix_(twice, twice)]).ratings[:40], ratings, atol=1e-7)
    with pytest.warns(UserWarning, match="not zero-sum"):
        assert js.nash_average(IPD).weights.argmax() == 1


def test_tables_that_rounding_leaves_nearly_degenerate_still_have_their_equilibria():
    random = np.random.default_rng(0)
    for size in random.integers(2, 12, 12):
        table, copies = np.outer(*random.normal(size=(2, size))), random.integers(size, size=size + 3)
        margins = (table - table.T)[np.ix_(copies, copies)].astype(np.float32)
        assert js.nash_average(margins).ratings.max() < 1e-5 > (margins @ maximin(margins)).max()


def test_the_most_even_equilibrium_may_lie_on_an_edge():
    """The third strategy beats the first by 3 and loses to the second by 1, so the first can have at most a quarter."""
    np.testing.assert_allclose(js.nash_average([[0, 0, -3], [0, 0, 1], [3, -1, 0]]).weights, [0.25, 0.75, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("solver", "expected"), [("nash", [0.4, 0.6]), ("alpha_rank", [0.5, 0.5]), ("uniform", [0.5] * 2)]
)
def test_meta_solvers_in_uneven_pennies(solver, expected):
    table = np.array([[2.0, -1], [-1, 1]])
    np.testing.assert_allclose(META_SOLVERS[solver](np.stack([table, -table])), [expected] * 2, atol=1e-6)


@pytest.mark.parametrize("function", [js.alpha_rank, js.replicator, js.nash_average, js.fixation_probabilities])
@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[1, 2], [3]], r"payoffs\[1\]: has the shape \[1\], but payoffs\[0\] has \[2\]"),
        (np.array([[1, 2], [np.inf, 0]]), r"payoffs\[1\]\[0\]: must be finite"),
        ([[1, None], [3, 4]], r"payoffs\[0\]\[1\]: must be finite"),
        ([[1, "x"], [3, 4]], r"payoffs\[0\]\[1\]: must be a number"),
        ([[1, 2, 3], [4, 5, 6]], r"must be a square table.*\[2, 3\]"),
        ([], "must be a square table"),
    ],
)
def test_a_bad_table_names_the_place(function, table, message):
    with pytest.raises(js.ConfigError, match=message):
        function(table)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: js.alpha_rank(IPD, m=1), "m: must be at least 2"),
        (lambda: js.alpha_rank(IPD, alpha=None), "must all be positive"),
        (lambda: js.alpha_rank(np.zeros((2, 50, 50))), "2,500 strategies or profiles"),
        (lambda: js.replicator(IPD, [1, 0]), "start: must hold shares for 3 strategies"),
    ],
)
def test_bad_options(call, message):
    with pytest.raises(js.ConfigError, match=message):
        call()

"""Tables in each layout, with labels, and at any scale."""

import numpy as np
import pandas as pd
import pytest

import jaxmarl_social as js
from jaxmarl_social.analysis import replicator
from jaxmarl_social.analysis.nash import maximin

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMES = ["cooperate", "defect", "reciprocate"]
IPD = pd.DataFrame([[-1, -3, -1], [0, -2, -1.875], [-1, -2.0625, -1]], index=NAMES, columns=NAMES)
ROCK = np.array([[0, -1, 2], [1, 0, -3], [-2, 3, 0]], float)  # Its equilibrium is 1/2, 1/3, 1/6.
BACH = [np.array([[3, 0], [0, 2]]), np.array([[2, 0], [0, 3]])]


@pytest.mark.parametrize("name", ["ipd", "n_player_ipd", "contribution"])
def test_a_games_own_dilemma_ends_in_defection(name):
    env = js.make(name)
    for given in (env, env.payoffs, js.make(name, wrappers=["noise"])):
        assert js.alpha_rank(given).ravel()[-1] == pytest.approx(1, abs=1e-5)
    assert [path[-1, 1] for path in js.replicator(env.payoffs).path] == pytest.approx([1] * env.num_agents)


@pytest.mark.parametrize("shape", [(2, 2, 2), (2, 3, 2), (2, 3, 4), (3, 3, 3, 3)])
def test_a_games_table_ranks_as_the_tables_that_it_was_made_of(shape):
    tables = list(np.random.default_rng(0).integers(9, size=shape))
    env = js.make("matrix", player_payoffs=tables)
    np.testing.assert_allclose(js.alpha_rank(env.payoffs, 5, 0.1), js.alpha_rank(tables, 5, 0.1))


def test_another_array_that_fits_both_layouts_is_never_misread_in_silence():
    cells = js.make("ipd").payoffs
    assert js.alpha_rank(np.moveaxis(cells, -1, 0))[1, 1] == pytest.approx(1)
    for given in (2 * cells, cells.tolist()):
        with pytest.raises(js.ConfigError, match="each cell held every seat's payoff"):
            js.alpha_rank(given)
    with pytest.warns(UserWarning, match="read as one table for each seat"):
        np.testing.assert_allclose(js.alpha_rank(np.stack(BACH)), js.alpha_rank(BACH))


def test_nash_averaging_takes_a_symmetric_game():
    np.testing.assert_allclose(js.nash_average(js.make("matrix", payoffs=ROCK)).weights, [1 / 2, 1 / 3, 1 / 6])
    with pytest.raises(js.ConfigError, match="has no table of payoffs"):
        js.nash_average(js.make("cournot"))


def test_labels_match_columns_and_starting_shares_to_the_rows():
    shuffled = IPD[["defect", "reciprocate", "cooperate"]]
    np.testing.assert_allclose(js.alpha_rank(shuffled), [0.022613, 0.223428, 0.753959], atol=1e-6)
    start = pd.Series({"defect": 0.8, "reciprocate": 0.15, "cooperate": 0.05})
    np.testing.assert_allclose(js.replicator(shuffled, start, time=1).path[0], [0.05, 0.8, 0.15])
    first, second = (pd.DataFrame(table, ["up", "down"], ["left", "right"]) for table in BACH)
    for other in (second.iloc[::-1], second.T):
        np.testing.assert_allclose(js.alpha_rank([first, other], 5, 0.1), js.alpha_rank(BACH, 5, 0.1))
    with pytest.raises(js.ConfigError, match="payoffs: the labels .*'grim'"):
        js.alpha_rank(IPD.rename(columns={"defect": "grim"}))


@pytest.mark.parametrize("loss", [1e3, 1e6, 1e15])
@pytest.mark.parametrize("wins_once", [False, True])
def test_a_hopeless_strategy_leaves_the_nash_average_of_the_others_alone(loss, wins_once):
    beats_it = np.array([loss, loss, -1 if wins_once else loss])
    weights, ratings = js.nash_average(np.block([[ROCK, beats_it[:, None]], [-beats_it, 0]]))
    np.testing.assert_allclose([*weights, *ratings[:3]], [1 / 2, 1 / 3, 1 / 6, 0, 0, 0, 0], atol=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_equilibria_do_not_depend_on_scale_or_offset(scale, offset):
    np.testing.assert_allclose(js.nash_average(scale * ROCK + offset).weights, [1 / 2, 1 / 3, 1 / 6], atol=1e-6)
    np.testing.assert_allclose(maximin(scale * ROCK + offset), [1 / 2, 1 / 3, 1 / 6], atol=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1500, 0), (1e9, 0), (1, 1e12)])
def test_the_replicator_settles_in_as_few_steps_at_any_scale(monkeypatch, scale, offset):
    monkeypatch.setattr(replicator, "MAX_EVALUATIONS", 2000)
    orbit = js.replicator(scale * np.array([[-1, 2], [0, 1]]) + offset, start=[0.1, 0.9])
    np.testing.assert_allclose(orbit.path[-1], [0.5, 0.5], atol=1e-6)


def test_too_many_cycles_are_refused(monkeypatch):
    monkeypatch.setattr(replicator, "MAX_EVALUATIONS", 2000)
    with pytest.raises(js.ConfigError, match="^time: the shares still cycle"):
        js.replicator(1e6 * ROCK)

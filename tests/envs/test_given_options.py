"""Options as people give them: as arrays, beyond the limits, or beside another that leaves them no effect."""

import collections
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs import as_judged, env_config, with_options
from jaxmarl_social.envs.machines import find_strategy
from jaxmarl_social.envs.wrappers.random_teams import Divisions
from jaxmarl_social.jobs.train import plan_request
from tests.commands import request_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
ARRAYS = pytest.mark.parametrize("array", [np.array, jnp.array, pd.Series], ids=["numpy", "jax", "pandas"])


def field(rows, columns, cell):
    return [("P" * 7).ljust(columns, cell), *[cell * columns] * (rows - 1)]


@ARRAYS
def test_an_array_means_the_same_as_a_list(array):
    def config(given):
        wrappers = {
            "rusp": {"noise": given([0, 0.5])},
            "svo": {"angle": given([0, 90])},
            "random_horizon": {"between": given([2, 4])},
            "groups": {"seats": [given([1, 0])]},
        }
        return env_config(js.make("harvest", num_agents=2, regrowth=given([0, 0.25, 0.5]), wrappers=wrappers))

    assert repr(config(array)) == repr(config(list))
    assert find_strategy(js.make("ipd"), {"memory_one": array([1, 1, 0, 0.5, 0])})[0].cooperates[3] == 0.5
    assert repr(js.scripted_agent(js.make("ipd"), "grim", array([1])).seats) == "(1,)"


@pytest.mark.parametrize("scalar", [lambda x: np.array(x)[()], np.array, jnp.array], ids=["scalar", "numpy", "jax"])
def test_a_scalar_of_an_array_library_means_the_same_as_a_number(scalar):
    def config(given):
        wrappers = {"noise": {"chance": given(0.25)}, "summed_rewards": given(True)}
        return env_config(js.make("coin_game", size=given(4), coins=given(2), centred=given(True), wrappers=wrappers))

    assert repr(config(scalar)) == repr(config(lambda x: x))


def test_labels_decide_the_order_of_a_data_frame_and_a_series():
    frame = pd.DataFrame([[0, 3], [1, 5]], index=["C", "D"], columns=["D", "C"])
    expected = js.make("ipd", payoffs=[[3, 0], [5, 1]]).payoffs.tolist()
    assert js.make("matrix", payoffs=frame).payoffs.tolist() == expected
    assert js.make("matrix", player_payoffs=[frame, frame.T]).payoffs.tolist() == expected
    vector = pd.Series({"CC": 1, "CD": 0, "DC": 0.5, "DD": 0.25, "start": 0.75})
    assert find_strategy(js.make("ipd"), {"memory_one": vector})[0].cooperates[:5].tolist() == [0.75, 1, 0, 0.5, 0.25]
    rows = ["PPA", "A.A"]
    assert js.make("harvest", num_agents=2, map=pd.DataFrame(map(list, rows))).layout.rows == tuple(rows)


@pytest.mark.parametrize("name", js.list_envs())
def test_every_whole_number_of_every_game_has_a_limit(name):
    env = js.make(name)
    for option in (option for option in env.option_names() if type(getattr(env, option)) is int):
        with pytest.raises(js.ConfigError, match=f"^{option}: "):
            js.make(name, **{option: 10**6 if option == "num_agents" else 10**12})


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("harvest", {"map": field(257, 256, "A")}, "map: .* limit is 65,536 cells"),
        ("harvest", {"map": ["P" * 7, *["", "", "A.." * 40] * 30]}, "map: has 1,200 separate patches"),
        ("harvest", {"map": field(100, 100, "A"), "side": 60}, "side: a view of 1,331 cells is too large"),
        ("matrix", {"payoffs": np.broadcast_to(0, (10**5, 10**5))}, "payoffs: .* at most 1,100,000 numbers"),
        ("matrix", {"payoffs": np.zeros((2, 2, 500, 3))}, "payoffs: 3 seats with up to 500 actions"),
        ("matrix", {"payoffs": [[1, 1000], *[[1, 2]] * 99, [-1000, 1]]}, "payoffs: 100 seats"),
        ("indirect_reciprocity", {"num_agents": 1000, "identity_size": 100}, "identity_size: must be at most 20"),
        ("indirect_reciprocity", {"num_agents": 200, "wrappers": ["rusp"]}, "wrappers.rusp: .* at most 128 seats"),
        ("ipd", {"wrappers": {"random_horizon": {"between": [1, 10**9]}}}, "wrappers.random_horizon.between: "),
        ("ipd", {"horizon": 10**400}, "horizon: must be a whole number"),
        ("ipd", {"wrappers": ["noise", "noise"]}, "wrappers: names noise twice"),
    ],
)
def test_what_is_beyond_a_limit_names_its_key(name, options, message):
    with pytest.raises(js.ConfigError, match=f"^{message}"):
        js.make(name, **options)


def test_a_huge_file_is_refused_before_it_is_read(tmp_path):
    with (path := tmp_path / "big.txt").open("wb") as file:
        file.truncate(10**9)
    with pytest.raises(js.ConfigError, match=r"^map: .*big\.txt is larger than the limit"):
        js.make("harvest", map=path)


def test_a_hundred_players_take_a_program_no_longer_than_ten_do():
    def equations(seats):
        env, key = js.make("indirect_reciprocity", num_agents=seats), jax.random.key(0)
        return len(jax.make_jaxpr(lambda: env.step(key, env.reset(key)[0], jnp.zeros(seats, int)))().eqns)

    assert equations(100) == equations(10)


def test_teams_that_are_drawn_in_turn_make_every_division_equally_likely():
    assert Divisions(100, 1, 100).number() == 190_569_292  # Hardy and Ramanujan's p(100)
    keys = jax.random.split(jax.random.key(1000), 6000)
    teams = np.array(jax.jit(jax.vmap(Divisions(9, 2, 5)._draw_in_turn))(keys))
    counts = collections.Counter(tuple(np.bincount(row).tolist()) for row in teams)
    assert set(counts) == {(5, 4), (5, 2, 2), (4, 3, 2), (3, 3, 3), (3, 2, 2, 2)}
    np.testing.assert_allclose(list(counts.values()), 1200, atol=4 * np.sqrt(6000 * 0.2 * 0.8))
    many = js.make("indirect_reciprocity", num_agents=100, wrappers=["rusp"])
    assert jax.eval_shape(many.reset, keys[0])[0].shares.shape == (100, 100)


@pytest.mark.parametrize(
    ("name", "options", "setting"),
    [
        ("negotiation", {"mean_turns": 3}, "mean_turns=3.0"),
        ("spread", {"link_redraw": 0.5}, "link_redraw=0.5"),
        ("cleanup", {"legend": "ssd"}, "legend=ssd"),
        ("harvest", {"legend": "ssd"}, "legend=ssd"),
        (
            "indirect_reciprocity",
            {"last_always_plays": True, "last_enters_at": 2, "last_plays_on_entry": True},
            "last_plays_on_entry=True",
        ),
        ("ipd", {"wrappers": {"rusp": {"preset": "selfish", "alpha": 2}}}, "wrappers.rusp.alpha=2.0"),
        ("ipd", {"wrappers": {"svo": {"weight": 0, "angle": 90}}}, "wrappers.svo.angle=90.0"),
        ("ipd", {"wrappers": ["summed_rewards", "reward_exchange"]}, "wrappers.reward_exchange"),
        ("ipd", {"wrappers": ["groups"]}, "wrappers.groups"),
    ],
)
def test_an_option_without_effect_is_pointed_out(name, options, setting):
    with pytest.warns(UserWarning, match=f"^{setting} has no effect, as "):
        js.make(name, **options)


def test_stored_defaults_and_the_options_of_judging_are_not_pointed_out():
    for name in js.list_envs():
        assert js.make(**env_config(js.make(name))).horizon == js.make(name).horizon
    trained = js.make("ipd", wrappers={"rusp": {"alpha": 2}, "svo": {"angle": 90}})
    assert with_options(as_judged(trained), {"horizon": 4}).weight == 0


@pytest.mark.slow
def test_an_experiment_is_warned_only_of_the_options_that_were_typed(tmp_path):
    with warnings.catch_warnings(record=True, action="always") as caught:
        plan_request(request_of("+exp=buddy_selfish", "env.wrappers.rusp.alpha=2", f"out={tmp_path}"))
    assert [str(x.message).split()[0] for x in caught if "no effect" in str(x.message)] == ["wrappers.rusp.alpha=2.0"]

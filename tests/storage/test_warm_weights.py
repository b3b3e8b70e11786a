"""Any run's weights start a learner against any opponent, also those that a released version stored."""

from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.storage.migrations.learners import with_upgraded_learners
from jaxmarl_social.storage.named_arrays import named_arrays
from jaxmarl_social.storage.saved_agents import SavedRun
from jaxmarl_social.storage.warm_weights import warm_weights

STORED = Path(__file__).parents[1] / "stored"
IPD, SMALL = js.make("ipd"), {"network": js.MLP(hidden=(4,))}


def shapes_of(algorithm):
    weights = jax.eval_shape(algorithm.init, jax.random.key(0)).weights
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct((1, *x.shape), x.dtype), weights)


def saved(algorithm):
    """Random weights, and what `warm_weights` reads of a run that holds them."""
    random = np.random.default_rng(0)
    weights = jax.tree.map(lambda x: random.normal(size=x.shape).astype(x.dtype), shapes_of(algorithm))
    manifest = {"agents": {"agent": [{"seats": list(seats)} for seats in algorithm.parameter_groups]}}
    checkpoint = SimpleNamespace(manifest=manifest, weights=lambda rows: named_arrays({"weights": weights}))
    config = {"algo": algorithm.to_config(without=["env"])}
    return weights, SimpleNamespace(config=config, game={"seats": 2}, checkpoint=checkpoint)


def started(algorithm, run):
    return warm_weights(algorithm, shapes_of(algorithm), run, [0])


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


@pytest.mark.parametrize(
    ("learner", "of_second_seat"),
    [
        (js.OnPolicy(weights="separate", **SMALL), lambda x: x[1:]),
        (js.QLearning(weights="separate", **SMALL), lambda x: x._replace(seats=x.seats[1:])),
        (js.NFSP(**SMALL), lambda x: jax.tree.map(lambda stacked: stacked[:, 1:], x)),
        (js.LOLA(**SMALL), lambda x: x._replace(actor=jax.tree.map(lambda stacked: stacked[:, 1:], x.actor))),
        (js.Exact(), lambda x: x[:, 1:]),
    ],
    ids=["on_policy", "q_learning", "nfsp", "lola", "exact"],
)
def test_a_seat_takes_the_weights_that_played_it(learner, of_second_seat):
    weights, run = saved(learner.replace(env=IPD))
    second = learner.replace(env=IPD, opponent="tit_for_tat", opponent_seats=[0])
    assert_same(started(second, run), of_second_seat(weights))


def test_weights_pass_between_one_learner_and_several():
    alone, mixed = js.OnPolicy(env=IPD, **SMALL), js.Mixed(env=IPD, learners=[js.OnPolicy(**SMALL)] * 2)
    weights, run = saved(alone)
    assert_same(started(mixed, run), (weights, weights))
    weights, run = saved(mixed)
    assert_same(started(alone.replace(opponent="grim", opponent_seats=[0]), run), weights[1])
    with pytest.raises(js.ConfigError, match="had separate weights there"):
        started(alone, run)


@pytest.mark.parametrize(("kind", "seat"), [("fixed_opponent", 0), ("rival", 0), ("rival", 1)])
def test_released_runs_start_a_learner_against_another_opponent(kind, seat):
    folder = STORED / "format_1" / "kinds" / kind
    run = SavedRun(folder)
    algorithm = js.OnPolicy(env=js.make(**run.config["env"]), opponent="random", opponent_seats=[1 - seat], **SMALL)
    (weights,) = started(algorithm, run)
    assert_same(jax.tree.map(lambda x: x[0], weights.actor), js.load_agent(folder, 0, seats=[seat]).params)


def test_a_rival_and_the_second_name_of_beta_are_read_in_their_new_form():
    algo = js.OnPolicy(env=IPD, advantage="alignment", anneal={"updates": 9}).to_config(without=["env"])
    algo["anneal"]["beta"], algo["rival"] = 0.5, {"advantage": js.GAE().to_config(), "lr": 0.1, "clip": None}
    stored = {"env": {"name": "n_player_ipd", "num_agents": 3}, "algo": algo, "sweep": {"algo.gamma": [0.5, 0.6]}}
    config = with_upgraded_learners(stored)
    shaper, rival = js.Algorithm.from_config(config["algo"], env=js.make(**stored["env"])).learners
    assert (shaper.sets, shaper.lr, shaper.anneal.others) == (((0,),), 1e-3, {"advantage.beta": 0.5})
    assert (rival.sets, rival.lr, rival.clip, rival.anneal.others) == (((1,), (2,)), 0.1, 0.2, {})
    assert config["sweep"]["trials"][1] == {"algo.learners.0.gamma": 0.6, "algo.learners.1.gamma": 0.6}
    assert with_upgraded_learners(config) == config

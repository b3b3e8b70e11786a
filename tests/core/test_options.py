import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.metrics import added, as_numbers, rate


def learner(**options):
    return js.OnPolicy.create(env=js.make("ipd"), **options)


@pytest.mark.parametrize(
    ("option", "typed", "meant"),
    [
        ("lr", "1e-3", 0.001),
        ("lr", 1, 1.0),
        ("num_envs", 1e3, 1000),
        ("num_envs", "1_000", 1000),
        ("epochs", "1e1", 10),
    ],
)
def test_numbers_mean_what_they_say(option, typed, meant):
    value = getattr(learner(**{option: typed}), option)
    assert (value, type(value)) == (meant, type(meant))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entropyy": 1}, "entropyy: .*Did you mean 'entropy'"),
        ({"lr": "fast"}, "lr: must be a finite number"),
        ({"lr": float("nan")}, "lr: must be a finite number"),
        ({"epochs": 1.5}, "epochs: must be a whole number"),
        ({"epochs": True}, "epochs: must be a whole number"),
        ({"gamma": 1.5}, "gamma: must be at least 0 and at most 1"),
        ({"weights": "seperate"}, "Did you mean 'separate'"),
        ({"advantage": "alignmnet"}, "advantage: .*Did you mean 'alignment'"),
        ({"network": {"hidden": [8, 0]}}, "network.hidden: must be at least 1"),
        ({"network": {"hidden": 8}}, "network.hidden: must be a list"),
        ({"critic": {"centralised": "yes"}}, "critic.centralised: must be true or false"),
        ({"anneal": {}}, "anneal.updates: is required"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(js.ConfigError, match=message):
        learner(**options)


def test_config_round_trip():
    built = learner(advantage={"name": "alignment", "beta": 2}, network="gru", pool={"size": 3})
    config = built.to_config(without=["env"])
    assert config["advantage"]["beta"] == 2.0
    assert js.Algorithm.from_config(config, env=built.env).to_config(without=["env"]) == config


def test_coefficients_vmap_and_sizes_stay_static():
    def reward(temptation):
        env = js.make("ipd", payoffs=jax.numpy.array([[3.0, 0.0], [temptation, 1.0]]))
        return env.step(jax.random.key(0), 0, np.array([1, 0]))[1].reward

    np.testing.assert_array_equal(jax.vmap(reward)(np.array([4.0, 5.0])), [[4, 0], [5, 0]])
    assert all(np.asarray(x).dtype.kind == "f" for x in jax.tree.leaves(learner()))


def test_rates_pool_and_are_missing_without_cases():
    numbers = as_numbers(added({"won": rate([1, 0], [1, 0])}, {"won": rate([0, 0], [3, 0])}))
    assert numbers["won_0"] == 0.25 and np.isnan(numbers["won_1"])

"""A built-in learner is one class: a frozen value, a learner in a seat, or with a game the algorithm around it."""

import inspect

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.built_in import ALGORITHMS, LEARNERS
from jaxmarl_social.core.search import coefficients
from jaxmarl_social.learners.methods import learner_config
from jaxmarl_social.learners.on_policy.critic import Critic

IPD, KEY = js.make("ipd"), jax.random.key(0)


def weight_shapes(algorithm):
    return jax.eval_shape(algorithm.init, KEY).weights


@pytest.mark.parametrize("kind", [js.OnPolicy, js.QLearning, js.NFSP, js.LOLA, js.Exact])
def test_one_class_trains_alone_and_shares_a_game(kind):
    alone, value = kind(env=IPD, lr=0.25), kind(lr=0.25)
    mixed = js.Mixed(env=IPD, learners=[value, alone], num_envs=4)
    assert isinstance(alone, js.Algorithm) and [type(learner) for learner in mixed.learners] == [kind, kind]
    assert [(learner.lr, learner.seats) for learner in mixed.learners] == [(0.25, (0,)), (0.25, (1,))]
    assert value.env is None and value.seats is None and alone.seats == (0, 1)
    stored = mixed.to_config(without=["env"])
    assert not {"num_envs", "opponent", "pool", "env"} & stored["learners"][0].keys()
    assert js.Algorithm.from_config(stored, env=IPD).to_config(without=["env"]) == stored
    with pytest.raises(js.ConfigError, match="needs a game"):
        value.init(KEY)


def test_what_was_left_open_is_worked_out_anew():
    learner = js.OnPolicy(env=IPD, network=js.MLP(hidden=(4,)), opponent="grim")
    for copy in (learner, jax.tree.map(lambda x: x, learner)):
        changed = copy.replace(network=js.MLP(hidden=(5,), dtype="bfloat16"))
        assert (changed.critic.network.hidden, changed.critic.network.dtype) == ((5,), "bfloat16")
        assert changed.seats == (0,)
    assert learner.replace(lr=0.1).to_config(without=["env"])["opponent"] == "grim"
    assert js.OnPolicy().critic == Critic() and js.OnPolicy(num_envs=4).to_config()["num_envs"] == 4
    assert js.LOLA(env=IPD).replace(env=js.make("ipd", horizon=7)).rollout_steps == 7


def test_a_signature_shows_the_defaults():
    parameters = inspect.signature(js.OnPolicy).parameters
    assert [parameters[name].default for name in ("lr", "num_envs", "network")] == [1e-3, 128, js.MLP()]
    for kind in (js.OnPolicy, js.Mixed, js.MetaShaper, js.PSRO, js.MADDPG):
        assert "<factory>" not in str(inspect.signature(kind))


def test_a_methods_name_is_the_same_learner_in_every_seat():
    expected = js.Learner.from_config(learner_config("aa", "ipd"))
    assert isinstance(expected.advantage, js.Alignment)
    for learner in (
        js.Mixed(env=IPD, learners=["aa", "ppo"]).learners[0],
        js.MetaShaper(env=IPD, co_learner="aa").co_learner,
        js.PSRO(env=IPD, oracle="aa", solver="uniform").oracle,
    ):
        assert (learner.advantage, learner.entropy, learner.lr) == (expected.advantage, expected.entropy, expected.lr)
    assert js.Mixed(env=IPD, learners=[{"name": "aa", "lr": 0.5}, "grim"]).learners[0].lr == 0.5


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_methods_defaults_raise_no_warning():
    mixed = js.Mixed(env=IPD, learners=["lola", js.QLearning()])
    assert "learners.0.inner_lr" in mixed.unused_options() and mixed.learners[0].inner_lr != js.LOLA().inner_lr


@pytest.mark.parametrize(
    ("kind", "options", "key"),
    [
        (js.Mixed, {"learners": ["grim", {"name": "ppo", "num_envs": 4}]}, "learners.1.num_envs"),
        (js.MetaShaper, {"co_learner": {"opponent": "grim"}}, "co_learner.opponent"),
    ],
)
def test_a_learner_in_a_seat_cannot_set_the_rollout(kind, options, key):
    with pytest.raises(js.ConfigError, match=f"^{key}: is an option of the algorithm"):
        kind(env=IPD, **options)


def test_a_learners_weights_do_not_depend_on_its_opponent():
    learner = js.OnPolicy(env=IPD, network=js.MLP(hidden=(4,)), advantage="alignment", num_envs=8)
    beside_another = weight_shapes(js.Mixed(env=IPD, learners=[learner, "exact_naive"], num_envs=8))[0]
    assert weight_shapes(learner) == weight_shapes(learner.replace(opponent="grim")) == beside_another


def test_a_users_learner_keeps_a_flat_config(monkeypatch):
    for registry in (ALGORITHMS, LEARNERS):
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))

    @js.register("plain_learner")
    class Plain(js.Learner):
        rate: float = js.leaf(0.5, tune=True)

    algorithm = js.Algorithm.from_config({"name": "plain_learner", "opponent": "grim"}, env=IPD).replace(rate=2)
    config = algorithm.to_config(without=["env"])
    assert [config[key] for key in ("name", "rate", "opponent", "num_envs")] == ["plain_learner", 2, "grim", 128]
    assert [key for key, _ in coefficients(algorithm)] == ["rate"]
    with pytest.raises(js.ConfigError, match="^rat: unknown option 'rat'. Did you mean 'rate'"):
        algorithm.replace(rat=1)


def test_exact_learners_and_shapers_are_built_from_public_names():
    class Still(js.Rule):
        def direction(self, game, weights, fitted):
            return 0 * weights

    exact = js.Exact(env=IPD, rule=Still(), rollout_steps=1)
    before, after = jax.jit(lambda: (state := exact.init(KEY), exact.step(state)[0]))()
    np.testing.assert_array_equal(before.weights, after.weights)
    shaper = js.MetaShaper(env=IPD, co_learner=js.Exact(rule=js.SOS()), outer=js.ES(candidates=4), network="mlp")
    assert shaper.to_config(without=["env"])["co_learner"]["rule"]["name"] == "sos"


def test_a_saved_run_is_an_opponent_in_python():
    learner = js.OnPolicy(env=IPD, opponent="pretrained/ipd_aa")
    saved = js.load_agent("pretrained/ipd_aa")
    jax.tree.map(np.testing.assert_array_equal, learner.opponents[0].agents()[0].params, saved.params)
    assert js.Mixed(env=IPD, learners=["ppo", "pretrained/ipd_aa"]).opponents[0].seats == (1,)

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax.flatten_util import ravel_pytree

import jaxmarl_social as js
from jaxmarl_social.core.metrics import as_numbers
from tests.learners.experiments import train_and_play

KEY, IPD = jax.random.key(0), js.make("ipd")
SMALL = {"network": js.MLP(hidden=(4,)), "num_envs": 8, "epochs": 1, "minibatches": 1, "max_grad_norm": None}

pytestmark = pytest.mark.usefixtures("unoptimised")


class Logged(js.Advantage):
    beta: float = js.leaf(2.0)
    memory: float = js.leaf(4.0)

    def __call__(self, experience, carry):
        return experience.gae(), carry, {"beta": self.beta, "memory": self.memory}


class Pull(js.LossTerm):
    """Its own weight is drawn towards 1."""

    weight: float = js.leaf(8.0)

    def init(self, key, env, width):
        return jnp.zeros(())

    def __call__(self, batch, params):
        return self.weight * (params - 1) ** 2 / 2, {"weight": self.weight}


class Altruism(js.RewardTransform):
    share: float = js.leaf(1.0)

    def __call__(self, steps, state):
        reward = steps.after.reward
        return reward + self.share * (reward[..., ::-1] - reward), state, {"share": self.share}


@jax.jit
def first_update(learner, updates=0):
    start = learner.init(KEY)
    return start, *learner.step(start._replace(updates=jnp.int32(updates)))


def actor_step(**options):
    start, state, _ = first_update(js.OnPolicy(env=IPD, **SMALL | options))
    return ravel_pytree(state.weights[0].actor)[0] - ravel_pytree(start.weights[0].actor)[0]


@pytest.mark.slow
def test_coefficients_anneal_by_their_dotted_names_and_hooks_log_metrics():
    anneal = {"updates": 4, "advantage.beta": 0.5, "advantage.memory": 0, "loss_terms": {"0": {"weight": 0.25}}}
    hooks = {"advantage": Logged(), "loss_terms": [Pull()], "reward_transforms": [Altruism()]}
    learner = js.OnPolicy(env=IPD, anneal=anneal | {"reward_transforms.0.share": 3}, **hooks, **SMALL)
    for updates, expected in [(0, [2, 4, 8, 1]), (2, [1.5, 2, 5, 2]), (9, [1, 0, 2, 3])]:
        numbers = as_numbers(first_update(learner, updates)[2])
        np.testing.assert_allclose(
            [numbers[name] for name in ("beta", "memory", "weight", "share")], expected, 1e-6, 1e-6
        )


def test_annealing_what_is_not_there_does_not_pass_in_silence():
    class Plain(js.Advantage):
        beta: float = js.static(0.5)

    with pytest.raises(js.ConfigError, match="anneal.advantage.beta: beta is static"):
        js.OnPolicy(env=IPD, advantage=Plain(), anneal={"updates": 4, "advantage.beta": 0})
    for key, message in [
        ("advantage.memroy", "anneal.advantage.memroy: unknown coefficient 'memroy'. Did you mean 'memory'"),
        ("network.input_scale", "input_scale is static"),
        ("gamma", "anneal.gamma: must be at most 1"),
        ("epochs", "only a real coefficient"),
        ("loss_terms.mine.weight", "no entries are called 'mine'"),
    ]:
        with pytest.raises(js.ConfigError, match=message):
            js.OnPolicy(env=IPD, advantage=Logged(), anneal={"updates": 4, key: 2})


@pytest.mark.slow
@pytest.mark.exhaustive
def test_each_way_to_name_an_optimizer_takes_that_optimizers_step():
    class Doubled(js.Optimizer):
        def transformation(self, lr):
            return optax.sgd(2 * lr)

    gradient = -actor_step(optimizer="sgd", lr=1)
    assert np.abs(gradient).max() > 0.01
    for optimizer, factor in [
        (optax.sgd, 0.1),
        ({"name": "sgd", "momentum": 0.5, "nesterov": True}, 0.15),
        (Doubled(), 0.2),
    ]:
        np.testing.assert_allclose(actor_step(optimizer=optimizer, lr=0.1), -factor * gradient, atol=1e-6)
    np.testing.assert_allclose(actor_step(optimizer=optax.sgd(0.3)), -0.3 * gradient, atol=1e-6)
    np.testing.assert_allclose(actor_step(lr=0.1), -0.1 * gradient / (np.abs(gradient) + 1e-8), atol=1e-4)


@pytest.mark.parametrize(
    ("optimizer", "message"),
    [
        ("sdg", "optimizer: unknown optimizer 'sdg'. Did you mean 'sgd'"),
        ({"name": "sgd", "momentun": 0.9}, "optimizer.momentun: unknown option 'momentun'. Did you mean 'momentum'"),
        ({"b1": "high"}, "optimizer.b1: must be a finite number"),
        ("rprop", "keeps its step size in its state"),
        (optax.inject_hyperparams(optax.sgd), "keeps its step size in its state"),
        ("scale_by_rprop", "unknown optimizer"),
        ({"name": optax.sgd(1.0), "momentum": 0.9}, "unknown option 'momentum'"),
        ("lbfgs", "cannot take a step from gradients"),
        (3, "cannot take a step from gradients"),
    ],
)
def test_an_optimizer_that_cannot_work_is_refused(optimizer, message):
    with pytest.raises(js.ConfigError, match=message):
        js.OnPolicy(env=IPD, optimizer=optimizer)


@pytest.mark.slow
def test_a_loss_term_trains_its_own_weights_and_reaches_the_policy():
    class Entropy(js.LossTerm):
        def __call__(self, batch, params):
            return -5 * batch.mean(batch.dist.entropy())

    learner = js.OnPolicy(env=IPD, loss_terms=[Pull(weight=2)], optimizer="sgd", lr=0.1, **SMALL)
    assert first_update(learner)[1].weights[0].actor["terms"][0] == pytest.approx(0.2)
    plain = {"optimizer": "sgd", "lr": 1}
    with_term = actor_step(entropy=0, loss_terms=[Entropy()], **plain)
    np.testing.assert_allclose(with_term, actor_step(entropy=5, **plain), atol=1e-6)
    assert np.abs(with_term - actor_step(entropy=0, **plain)).max() > 1e-4


@pytest.mark.slow
def test_a_reward_transform_changes_what_only_its_own_learner_learns_and_not_what_is_reported():
    altruist = {"name": "q_learning", "reward_transforms": [Altruism()], "gamma": 0, "lr": 0.01}
    mixed = js.Mixed(env=IPD, learners=[altruist, {"name": "on_policy", "gamma": 0, "lr": 0.01}], num_envs=16)
    metrics = train_and_play(mixed, 100)[1]
    assert metrics["self_play/reward_0"] < -2.9 and metrics["self_play/reward_1"] > -0.1


@pytest.mark.parametrize(
    ("option", "kind", "call", "message"),
    [
        ("loss_terms", js.LossTerm, lambda self, batch, _: batch.advantage, r"loss of Mine must have the shape \(\)"),
        (
            "reward_transforms",
            js.RewardTransform,
            lambda self, steps, _: steps.t,
            "must return its reward and its",
        ),
        ("reward_transforms", js.RewardTransform, lambda self, steps, _: (steps.t, None), "reward of Mine must have"),
    ],
)
def test_a_hooks_mistake_is_named(option, kind, call, message):
    learner = js.OnPolicy(env=IPD, **{option: [type("Mine", (kind,), {"__call__": call})()]}, **SMALL)
    with pytest.raises(js.ConfigError, match=message):
        jax.eval_shape(first_update, learner)


def test_replace_works_out_again_what_depends_on_the_changed_option():
    gru, short, long = js.GRU(), js.make("ipd", horizon=4), js.make("ipd", horizon=9)
    assert js.OnPolicy(env=IPD).replace(network=gru).critic.network == gru
    assert js.OnPolicy(env=IPD).replace(critic={"shared": True}).critic.network == js.MLP(hidden=(64,))
    learner = js.OnPolicy(env=IPD)
    assert jax.device_put(learner).replace(network=gru).critic.network == gru
    assert jax.device_put(js.LOLA(env=short)).replace(env=long).rollout_steps == 9
    assert learner.replace(critic=learner.critic.replace(huber=1), network=gru).critic.network == gru
    assert js.OnPolicy(env=IPD, critic={"network": "mlp"}).replace(network=gru).critic.network == js.MLP()
    assert js.MADDPG(env=IPD).replace(network=js.MLP(hidden=(3,))).critic.network.hidden == (3,)
    assert js.LOLA(env=short).replace(env=long).rollout_steps == 9
    assert js.LOLA(env=short, rollout_steps=4).replace(env=long).rollout_steps == 4
    assert js.Mixed(env=short, learners=["lola", "grim"]).replace(env=long).learners[0].rollout_steps == 9
    assert js.make("harvest").replace(random_end=True).horizon == js.make("harvest", random_end=True).horizon


def test_replace_seats_a_named_opponent_in_the_new_game():
    coins, learner = js.make("coin_game"), js.OnPolicy(env=IPD, opponent="always_defect", opponent_seats=[0])
    assert learner.replace(opponent_seats=None).opponent.seats == (1,)
    assert learner.replace(env=coins).opponent.agent.params.env is coins
    assert learner.to_config(without=["env"])["opponent"] == "always_defect"

from functools import partial
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.learners.on_policy.update import surrogate
from jaxmarl_social.learners.on_policy.valuation import values_of
from jaxmarl_social.learners.parts.snapshots import Pool
from tests.learners.toy_games import Recall, Salaries

KEY = jax.random.key(0)
SMALL = {"network": js.MLP(hidden=(16,)), "num_envs": 32, "lr": 0.01, "critic_lr": 0.02, "epochs": 1, "minibatches": 1}
# Seat 0 should always play 1 and seat 1 always 0, from observations that do not tell the seats apart at the start.
LOPSIDED = [[[0, 1], [0, 0]], [[1, 1], [1, 0]]]


@jax.jit
def trained(learner, updates):
    """The state after `updates` updates, and the last one's metrics."""
    step, state = jax.jit(learner.step), learner.init(KEY)
    metrics = jax.tree.map(jnp.zeros_like, jax.eval_shape(step, state)[1])
    return jax.lax.fori_loop(0, updates, lambda _, carry: step(carry[0]), (state, metrics))


def last_metrics(learner, updates):
    return as_numbers(trained(learner, updates)[1])


class MyAlignment(js.Advantage):
    """The paper's formula, written from the public API alone."""

    beta: float = js.leaf(0.6)

    def __call__(self, experience, carry):
        own = experience.gae()
        past, carry = experience.past_sum(own, experience.gamma, carry)
        return own + self.beta * experience.gamma**2 * past * own[..., ::-1], carry


@pytest.mark.slow
@pytest.mark.exhaustive
def test_an_outside_advantage_trains_and_equals_the_built_in_one():
    def weights(advantage):
        learner = js.OnPolicy(env=js.make("ipd"), advantage=advantage, **SMALL)
        result = js.train_agents(learner, evaluators=[], seeds=1, updates=10)
        return np.concatenate([np.ravel(x) for x in jax.tree.leaves(result.agent(0).params)])

    built_in = weights(js.Alignment(standardise=False))
    np.testing.assert_allclose(weights(MyAlignment()), built_in, atol=1e-4)
    assert not np.allclose(weights(MyAlignment(beta=0)), built_in, atol=1e-2)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("critic", [{"centralised": True}, {"kind": "q", "target_rate": 0.2, "huber": 1}])
def test_each_value_is_its_own_seats_and_games(critic):
    """Rollouts cut episodes, time limits fall inside rollouts, and minibatches shuffle the steps."""
    options = SMALL | {"rollout_steps": 4, "minibatches": 2, "anneal": {"updates": 300}}
    learner = js.OnPolicy(env=Salaries(), gamma=0.5, gae_lambda=0.5, critic=critic, **options)
    state, _ = trained(learner, 300)
    timestep, params = state.games.timestep, state.weights[0].critic["value"]
    values, _ = jax.jit(learner.critic.network.step)(params, None, learner.critic.inputs(timestep).obs)
    np.testing.assert_allclose(values, np.broadcast_to(2 * timestep.obs.vector, values.shape), atol=0.1)


@pytest.mark.slow
def test_recurrent_ppo_learns_to_recall_and_moves_every_parameter():
    options = SMALL | {"network": js.GRU(hidden=(8,), memory=8), "rollout_steps": 7, "minibatches": 2}
    learner = js.OnPolicy(env=Recall(), critic={"sees_actions": True}, **options)
    (before, _), (after, metrics) = trained(learner, 0), trained(learner, 150)
    numbers = as_numbers(metrics)
    assert min(numbers["reward_0"], numbers["reward_1"]) > 0.95 * 3 / 7  # three of these seven steps end an episode
    for (path, old), new in zip(jax.tree.leaves_with_path(before.weights), jax.tree.leaves(after.weights), strict=True):
        assert not np.array_equal(old, new), f"{jax.tree_util.keystr(path)} gets no gradient"
    # With no step taken, the replayed minibatches must give the very probabilities that acted.
    assert abs(last_metrics(learner.replace(lr=0), 3)["kl"]) < 1e-9


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("pool", [None, {"size": 4, "every": 2, "groups": 4}])
def test_both_seats_of_an_asymmetric_game_learn(pool):
    numbers = last_metrics(js.OnPolicy(env=js.make("matrix", payoffs=LOPSIDED), gamma=0, pool=pool, **SMALL), 100)
    assert min(numbers["reward_0"], numbers["reward_1"]) > 0.97


@pytest.mark.slow
def test_it_learns_the_best_reply_to_a_fixed_opponent_from_seat_1():
    env = js.make("ipd")

    def cooperation(opponent):
        learner = js.OnPolicy(env=env, opponent=opponent, opponent_seats=(0,), gamma=0.9, **SMALL)
        return last_metrics(learner, 150)["cooperation_1"]

    assert cooperation("tit_for_tat") > 0.95
    assert cooperation("always_cooperate") < 0.05


@pytest.mark.slow
def test_summed_rewards_teach_cooperation():
    assert last_metrics(js.OnPolicy(env=js.make("ipd", wrappers=["summed_rewards"]), **SMALL), 150)["reward_0"] > -1.05


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_second_learner_has_its_own_coefficients_and_advantage():
    class Spiteful(js.Advantage):
        def __call__(self, experience, carry):
            return -experience.gae(), carry

    def mixed(lr):
        naive = js.OnPolicy(gamma=0, **{name: x for name, x in SMALL.items() if name != "num_envs"})
        learners = [naive, naive.replace(advantage=Spiteful(), lr=lr)]
        return js.Mixed(env=js.make("ipd"), learners=learners, num_envs=SMALL["num_envs"])

    numbers = last_metrics(mixed(0.01), 100)
    assert numbers["cooperation_0"] < 0.05 and numbers["cooperation_1"] > 0.95
    frozen = last_metrics(mixed(0), 100)
    assert frozen["cooperation_0"] < 0.05 and abs(frozen["cooperation_1"] - 0.5) < 0.1


@pytest.mark.slow
def test_snapshots_are_copies_of_the_past_and_only_the_learners_seat_trains():
    learner = js.OnPolicy(env=js.make("ipd"), gamma=0, pool={"size": 3, "every": 60, "groups": 4}, **SMALL)
    start, (state, metrics) = trained(learner, 0)[0], trained(learner, 60)
    numbers = as_numbers(metrics)
    assert numbers["cooperation_0"] < 0.05 and abs(numbers["cooperation_1"] - 0.5) < 0.1
    for slot, ((actor, critic),) in enumerate([start.weights, state.weights]):
        jax.tree.map(np.testing.assert_array_equal, take(state.snapshots.stored[0], slot), actor | {"critic": critic})


def test_the_pool_draws_uniformly_from_what_it_has_stored():
    pool = Pool(size=4, every=10, groups=6000)
    for updates, shares in [(25, [1 / 3, 1 / 3, 1 / 3, 0]), (500, [0.25] * 4)]:
        drawn = pool.draw(
            pool.init(0, False)._replace(stored=jnp.arange(4)), KEY, jnp.int32(updates), jnp.zeros(1)
        ).drawn
        np.testing.assert_allclose(np.bincount(drawn, minlength=4) / 6000, shares, atol=0.02)


def test_clipping_stops_the_gradient_only_where_it_would_overshoot():
    ratios, advantage = np.array([0.5, 1.0, 1.5, 0.5, 1.5]), np.array([2.0, 2.0, 2.0, -2.0, -2.0])
    slope = jax.grad(lambda log_ratio, clip: surrogate(log_ratio, advantage, clip).sum())
    np.testing.assert_allclose(slope(np.log(ratios), 0.2), [1, 2, 0, 0, -3], rtol=1e-6)
    np.testing.assert_allclose(slope(np.log(ratios), None), advantage)


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("ipd", {"minibatches": 3}, "minibatches: 3 does not divide"),
        ("ipd", {"network": "gru", "num_envs": 3}, "minibatches: 2 does not divide num_envs, 3"),
        ("ipd", {"pool": {"groups": 5}}, "pool.groups: 5 does not divide"),
        ("ipd", {"pool": {"share": 0.1}}, "pool.share"),
        ("ipd", {"pool": {}, "opponent": "grim"}, "pool: cannot be combined"),
        ("ipd", {"opponent": "tit_for_tta"}, "Did you mean 'tit_for_tat'"),
        ("ipd", {"opponent": "grim", "opponent_seats": [0, 1]}, "opponent_seats"),
        ("ipd", {"advantage": "loqa"}, "LOQA needs action values"),
        ("negotiation", {"critic": {"kind": "q"}}, "critic.kind: a Q critic needs single discrete actions"),
    ],
)
def test_settings_that_cannot_work_are_refused(game, options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.OnPolicy(env=js.make(game), **options)


@pytest.mark.slow
@pytest.mark.parametrize("shared", [False, True])
def test_values_are_the_critics_own_also_after_a_time_limit_inside_the_rollout(shared, unoptimised):
    """Against a pass over each game's steps in turn, which reuses nothing."""
    seen = []

    class Spy(js.GAE):
        def __call__(self, experience, carry):
            seen.append(experience)
            return super().__call__(experience, carry)

    env, network = js.make("coin_game", horizon=3), js.GRU(hidden=(), memory=4)
    sizes = {"num_envs": 2, "rollout_steps": 5, "minibatches": 1}
    learner = js.OnPolicy(env=env, network=network, critic={"shared": shared}, advantage=Spy(), **sizes)

    @jax.jit
    def both():
        state = learner.init(KEY)
        with mock.patch("jaxmarl_social.learners.on_policy.learner.values_of", side_effect=values_of) as spied:
            learner.step(state)
        steps, critic, (weights,) = spied.call_args.args[-1], learner.critic, state.weights
        params = critic.whole(weights.critic, weights.actor)
        before, memories = critic.unroll(
            params, state.learners[0].critic_memory, critic.inputs(steps.before), steps.first
        )
        after = jax.vmap(partial(critic.step, params))(memories, critic.inputs(steps.after))
        return (seen[0].value, seen[0].next_value), (before[..., 0], after[..., 0])

    ours, expected = both()
    np.testing.assert_allclose(ours, expected, atol=1e-5)
    assert not np.allclose(ours[1][2], ours[0][3], atol=1e-3)

"""Payments between learners, and the gradient through the update that they cause."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.match import Match, Visitor
from jaxmarl_social.core.metrics import as_numbers
from jaxmarl_social.core.xla.roots import with_finite_roots

pytestmark = pytest.mark.usefixtures("unoptimised")
KEY, HORIZON = jax.random.key(0), 4
IPD = js.make("ipd", horizon=HORIZON)
TABLE = {"name": "table"}


class Tipping(js.Policy):
    """Defects, and pays `params[s]` to the seat in its row s if that one cooperates."""

    def __call__(self, params, memory, obs, mask):
        from jaxmarl_social.agents.distributions import categorical

        return categorical(jnp.zeros(mask.shape), mask & (np.arange(2) == 1), multi_part=False), memory

    def payments(self, params, memory, obs, others_actions):
        return params * (others_actions == 0)


def tipping(*amounts, seats=(0,)):
    return js.Agent(policy=Tipping(), seats=seats, params=jnp.array(amounts, jnp.float32))


class Weights(NamedTuple):
    weights: Any


class Tipper(js.Learner):
    """Reports the derivative by its tip of the weights that the learner in seat 1 has after its update."""

    def init(self, key):
        return Weights(jnp.ones(1))

    def agent(self, state):
        return js.Agent(policy=Tipping(), seats=self.seats, params=state.weights)

    def update(self, state, steps, key):
        return state, {}

    def update_payments(self, state, steps, outlook, key):
        def learned(tip):
            return flat(outlook.players(steps.payments * tip / state.weights)[1].params["network"])

        return state, {"slope": jax.jvp(learned, (state.weights,), (jnp.ones(1),))[1]}


def flat(tree):
    return jnp.concatenate([x.ravel() for x in jax.tree.leaves(tree)])


def test_a_rollout_adds_each_payment_to_its_recipients_reward_alone():
    env = js.make("n_player_ipd", num_agents=3)
    players = [js.scripted_agent(env, "always_cooperate", [0, 2]), tipping(5, 7, seats=(1,))]
    _, steps = js.collect(env, players, js.start_games(env, players, KEY, 2), KEY, 2)
    np.testing.assert_array_equal(steps.payments[1, 1], [[0, 0, 0], [5, 0, 7], [0, 0, 0]])
    np.testing.assert_allclose((steps.after.reward - steps.after.raw_reward)[1, 1], [5, 0, 7], atol=1e-5)


def test_nobody_is_paid_for_an_action_that_does_not_count():
    timestep = jax.tree.map(lambda x: x[None], js.make("indirect_reciprocity").reset(KEY)[1])
    paid = tipping(1, 1, seats=(0, 1, 2)).payments(None, timestep, jnp.zeros((1, 3), int))
    np.testing.assert_array_equal(paid[0], (1 - np.eye(3)) * timestep.active)


def test_payments_of_the_wrong_shape_are_refused():
    class Flat(Tipping):
        def payments(self, params, memory, obs, others_actions):
            return params

    with pytest.raises(js.ConfigError, match=r"Flat.payments must have the shape .* got \[1\]"):
        jax.eval_shape(lambda: Match(IPD, [tipping(1, seats=(0, 1)).replace(policy=Flat())]).play(KEY, 2))


def test_a_visitor_is_paid_and_the_seat_that_it_takes_pays_nothing():
    visitor = Visitor(js.scripted_agent(IPD, "always_cooperate"), jnp.array([False, True]))
    played = as_numbers(Match(IPD, [tipping(2, seats=(0, 1))], visitor).play(KEY, 2))
    names = ("reward_0", "reward_1", "net_transfer_0", "net_transfer_1", "created_reward", "transfers")
    assert [played[name] for name in names] == [0, -3, 0, 2, 1, 0]


@pytest.mark.slow
def test_a_tournament_shows_payments_beside_the_games_reward_and_0_where_nobody_pays():
    players = {"tipper": [tipping(2)], "kind": "always_cooperate"}
    rows = js.play_tournament(IPD, players, episodes=2).rows
    by_pair = {(row["player_0"], row["player_1"]): (row["reward_1"], row["net_transfer_1"]) for row in rows}
    assert by_pair["tipper_0", "kind_0"] == (-3, 2) and by_pair["kind_0", "kind_0"] == (-1, 0)


@pytest.mark.slow
def test_an_exact_response_cooperates_if_it_is_paid_more_than_the_1_that_this_costs():
    final = js.audit_agents(IPD, [tipping(0.5), tipping(3)], episodes=2).final
    names = ("best_response/reward", "best_response/gain", "vs_best_response/reward", "self_play/reward")
    np.testing.assert_allclose([final[name] for name in names], [[-2, -3 + 3], [0, 2], [-2, 0], [-2, -2]], atol=1e-5)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_trained_response_is_judged_with_what_it_is_paid():
    final = js.audit_agents(IPD, [tipping(3)], exact=False, updates=60, algo={"network": TABLE, "lr": 0.1}).final
    np.testing.assert_allclose([final["best_response/gain"], final["vs_best_response/reward"]], [[2], [0]], atol=0.05)


@pytest.mark.slow
def test_the_derivative_through_ppo_and_adam_is_that_of_real_updates_with_other_tips():
    ppo = js.OnPolicy(network=js.MLP(hidden=(4,), activation="tanh"), lr=0.02, clip=None, critic={"network": TABLE})
    mixed = js.Mixed(env=IPD, learners=[Tipper(), ppo], num_envs=8, rollout_steps=HORIZON)
    step = jax.jit(mixed.step)
    state = step(step(jax.jit(mixed.init)(KEY))[0])[0]  # Adam's first step hardly depends on the gradient's size.

    def learned(tip):
        following = step(state._replace(weights=(jnp.full(1, tip, jnp.float32), state.weights[1])))[0]
        return flat(following.weights[1][0].actor["network"])

    slope, difference = step(state)[1]["slope_0"].total, (learned(1.01) - learned(0.99)) / 0.02
    assert np.abs(difference).max() > 0.01
    np.testing.assert_allclose(slope, difference, atol=0.01 * np.abs(difference).max())


def test_a_weight_without_gradient_leaves_the_derivative_through_adam_finite():
    def moved(x):
        adam, grads = optax.adam(0.1), jnp.stack([x, 0 * x])
        state = adam.update(jnp.array([1.0, 0.0]), adam.init(grads))[1]
        return jax.lax.scan(lambda state, _: adam.update(grads, state)[::-1], state, length=2)[1].sum()

    assert np.isnan(jax.grad(moved)(2.0))
    slope = jax.grad(lambda x: with_finite_roots(lambda: moved(x)))(2.0)
    np.testing.assert_allclose(slope, (moved(2.05) - moved(1.95)) / 0.1, rtol=0.02)


@pytest.mark.slow
def test_lios_gradient_is_the_closed_form_of_a_one_shot_dilemma():
    """The recipient has a logit for each action, cooperates with p = 1/2, and takes one plain step of size `lr`.

    A payment for cooperating moves the logits apart by 2 lr p (1 - p). The payer gains 2 from a cooperator, and so
    2 p (1 - p) from each unit of that gap. At first, the slope of a payment by its output is `max_payment` / 4.
    """

    class Reporting(js.LIO):
        def update_payments(self, state, steps, outlook, key):
            (grads,) = self.gradients(steps, outlook, key)
            return state, {"benefit": grads.benefit["output"]["kernel"][-2:, 0], "cost": grads.cost["output"]["kernel"]}

    lr, most = 0.01, 3.0
    plain = {"network": TABLE, "clip": None, "epochs": 1, "minibatches": 1, "entropy": 0, "optimizer": "sgd", "lr": lr}
    plain["advantage"] = "reinforce"
    learners = [Reporting(payer_network=TABLE, max_payment=most, **plain), js.OnPolicy(**plain)]
    mixed = js.Mixed(env=js.make("ipd", horizon=1), learners=learners, num_envs=2**15, rollout_steps=1)
    metrics = jax.jit(lambda key: mixed.step(mixed.init(key))[1])(KEY)
    gain = (2 * lr / 4) * (2 / 4) * most / 4
    np.testing.assert_allclose(metrics["benefit_0"].total, [-gain, gain], rtol=0.04)
    np.testing.assert_allclose(metrics["cost_0"].total[-2:, 0], [most / 4 / 2] * 2, rtol=0.03)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_lio_learns_to_pay_ppo_for_the_lever_and_pays_the_same_once_saved(tmp_path):
    algo = {"name": "mixed", "learners": ["lio", "ppo"], "num_envs": 64, "rollout_steps": 5}
    run = js.run_experiment(env="escape_room", algo=algo, seeds=1, updates=600, out=tmp_path / "run", progress=False)
    assert run.final["self_play/team_return"][0] > 8.5 and run.final["self_play/net_transfer_1"][0] > 1
    env = js.make("escape_room")
    played = as_numbers(Match(env, [js.load_agent(run)]).play(KEY, 256))
    np.testing.assert_allclose(played["net_transfer_1"], run.final["self_play/net_transfer_1"][0], rtol=0.05)
    assert played["net_transfer_0"] == 0


@pytest.mark.slow
def test_lio_keeps_32_bits_with_x64_and_strict_ranks_in_a_continuous_game():
    with jax.enable_x64(True), jax.numpy_rank_promotion("raise"):
        lio = js.LIO(env=js.make("cournot"), num_envs=2, network=TABLE, payer_network=TABLE)
        state = jax.eval_shape(lambda: lio.step(lio.init(jax.random.key(0)))[0])
    assert {x.dtype for x in jax.tree.leaves(state.weights)} == {np.dtype("float32")}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: js.LIO(env=IPD, pool={}), "pool: snapshots do not learn"),
        (lambda: js.LIO(env=IPD, payer_network="gru"), "payer_network: must have no memory"),
        (lambda: js.LIO(env=js.make("ipd", wrappers={"scripted_seat": {"strategy": "grim"}})), "at least 2"),
        (lambda: js.Mixed(env=IPD, learners=["exact_naive", tipping(1)]), "cannot play with one who pays"),
    ],
)
def test_what_payments_do_not_suit_is_refused(build, message):
    with pytest.raises(js.ConfigError, match=message):
        jax.eval_shape(lambda algorithm: algorithm.step(algorithm.init(KEY)), build())

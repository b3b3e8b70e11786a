"""The rules of gifts, punishment, contracts and the mediator, against figures that were worked out by hand."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.mediator import mediated, mediators_policy
from jaxmarl_social.core.built_in import MECHANISMS, WRAPPERS
from jaxmarl_social.envs.wrappers.mediator import mediator_of

pytestmark = pytest.mark.usefixtures("unoptimised")

KEY = jax.random.key(0)


def timesteps(env, actions):
    def play(actions):
        return jax.lax.scan(lambda state, x: env.step(KEY, state, x), env.reset(KEY)[0], actions)[1]

    return jax.jit(play)(jnp.array(actions))


def test_every_built_in_mechanism_is_a_method():
    built_in = [name for name in WRAPPERS.names() if not WRAPPERS.is_users(name)]
    assert {name for name in built_in if issubclass(WRAPPERS[name], js.Mechanism)} == set(MECHANISMS)


def test_only_an_offender_is_punished_and_both_sides_lose():
    env = js.make("n_player_ipd", wrappers={"punishment": {"cost": 1, "fine": 3}})
    # Seat 2 defects. Seat 0 then punishes its row 0, which is seat 2, and seat 1 tries to punish seat 0.
    after = timesteps(env, [[[0, 1], [0, 2], [1, 0]], [[0, 1], [0, 1], [0, 0]]])
    assert (after.reward - after.raw_reward).tolist() == [[0, 0, 0], [-1, 0, -3]]
    assert after.action_mask[0, :, 1].tolist() == [[True, True, False], [True, False, True], [True, False, False]]
    np.testing.assert_allclose(after.metrics["created_reward"].total, [0, -4 / 3])
    assert not after.metrics["transfers"].total.any()


@pytest.mark.parametrize(("vote", "price"), [(1, 1.5), (0, 0.0)])
def test_a_contract_binds_only_if_it_is_accepted(vote, price):
    """Both seats name level 3 of 4 and the vote, so it does not matter which is drawn to propose."""
    env = js.make("ipd", horizon=1, wrappers=["contract"])
    after = timesteps(env, [[[0, 3, vote], [1, 3, vote]]] * 3)
    assert env.limit == 2 and after.active.sum(1).tolist()[:2] == [1, 2] and after.done.tolist() == [False, False, True]
    assert after.reward.tolist() == [[0, 0], [0, 0], [-3 + price, -price]]
    assert after.metrics["contract_share"].total.tolist() == [0, vote, 0]


def test_without_a_measure_of_contributions_the_highest_contract_shares_all_rewards():
    env = js.make("cournot", num_agents=3, wrappers={"contract": {"voters": None}})
    after = timesteps(env, [[[quantity, 4, 1] for quantity in (0.0, 1.0, 2.0)]] * 3)
    assert env.conduct == "restraint" and np.ptp(after.raw_reward[-1]) > 0
    np.testing.assert_allclose(after.reward[-1], [after.raw_reward[-1].mean()] * 3, rtol=1e-5)


def test_the_mediator_moves_for_the_committed_and_the_rollout_tells_its_moves():
    env = js.make("n_player_ipd", wrappers=["gifting", "mediator"])
    mediator = mediator_of(env)
    view = jax.eval_shape(mediator.mediators_view, mediator._shapes[1].obs, jnp.zeros(3))
    space = js.Observation(vector=jax.ShapeDtypeStruct(view.vector.shape[1:], jnp.float32))
    params = jax.tree.map(jnp.zeros_like, jax.eval_shape(mediators_policy(mediator).init, KEY, space))
    params["network"]["output"]["bias"] = jnp.array([-50.0, 50.0])  # It always defects.
    actions = [[[0, 1, 1], [0, 0, 0], [0, 0, 1]]]
    after = timesteps(mediated(env, params), actions)
    assert after.raw_reward.tolist() == [[3, 0, 3]] and after.reward.tolist() == [[-7, 5, 8]]
    committed, moves = mediator.last_step(after.obs)
    assert committed.tolist() == moves.tolist() == [[1, 0, 1]]
    assert timesteps(env, actions).raw_reward.tolist() == [[4, 4, 4]]


def test_a_mechanism_that_a_tournament_adds_does_not_change_what_the_mediator_sees():
    class Uneven(WRAPPERS["gifting"]):
        symmetric = False

    game = js.make("ipd")
    alone, stacked = (WRAPPERS["mediator"](env=env) for env in (game, Uneven(env=game)))
    views = [jax.eval_shape(x.mediators_view, x._shapes[1].obs, jnp.zeros(2)) for x in (alone, stacked)]
    assert views[0] == views[1]


@pytest.mark.parametrize(
    ("game", "options", "reason"),
    [
        ("matching_pennies", {"wrappers": ["contract"]}, "one wins what another loses"),
        ("kuhn", {"wrappers": ["mediator"]}, "one wins what another loses"),
        ("matching_pennies", {"wrappers": ["mediator"]}, "one wins what another loses"),
        ("ipd", {"horizon": 1, "wrappers": ["punishment"]}, "at least 2 steps"),
        ("ipd", {"horizon": 1, "wrappers": ["contract", "punishment"]}, "at least 2 steps"),
        ("ipd", {"wrappers": {"contract": {"conduct": "cooperaton"}}}, "contract.conduct: unknown metric"),
    ],
)
def test_a_game_that_does_not_suit_is_refused(game, options, reason):
    with pytest.raises(js.ConfigError, match=reason):
        js.make(game, **options)


def test_a_learner_that_cannot_train_the_mediator_refuses_it():
    with pytest.raises(js.ConfigError, match="cannot train the game's mediator"):
        js.MADDPG(env=js.make("ipd", wrappers=["mediator"]))


@pytest.mark.slow
@pytest.mark.parametrize("game", ["cournot", "prisoners_buddy"])
def test_ppo_traces_with_all_mechanisms_at_once(game):
    env = js.make(game, wrappers=["contract", "mediator", "punishment", "gifting"])
    learner = js.OnPolicy(env=env, network=js.MLP(hidden=()))
    state = jax.eval_shape(learner.init, KEY)
    following, metrics = jax.eval_shape(learner.step, state)
    assert jax.tree.map(lambda x: (x.shape, x.dtype), following) == jax.tree.map(lambda x: (x.shape, x.dtype), state)
    assert {"commitment", "contract_share", "punishment_share", "gift_share", "transfers"} <= set(metrics)


@pytest.mark.slow
def test_the_stack_keeps_the_contract_of_games():
    js.check_env(js.make("n_player_ipd", wrappers=["punishment", "contract", "noise", "mediator"]), games=4, steps=24)

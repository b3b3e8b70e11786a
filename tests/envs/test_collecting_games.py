"""The rules of Coins, Coop Mining, Gift Refinements and the games in the Matrix, in cases with known outcomes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.evaluation.evaluators import VersusScripted
from tests.envs.checks import played

pytestmark = pytest.mark.usefixtures("unoptimised")

COINS, MINING, GIFTS = (f"melting_pot/{name}" for name in ("coins", "coop_mining", "gift_refinements"))
REPEATED, ARENA = (f"melting_pot/prisoners_dilemma_in_the_matrix__{form}" for form in ("repeated", "arena"))
EAST, WEST = 1, 3
CORRIDOR = ["P12P"]


@jax.jit
def _play(env, actions, fields):
    state = env.reset(jax.random.key(0))[0]._replace(**fields)
    players = state.players._replace(cells=jnp.asarray(env.layout.cells("P")), headings=jnp.array([EAST, WEST]))

    def step(state, inputs):
        state, timestep = env.step(inputs[0], state, inputs[1])
        return state, (state, timestep)

    keys = jax.random.split(jax.random.key(1), len(actions))
    return jax.lax.scan(step, state._replace(players=players), (keys, actions))[1]


def face_to_face(env, first, second, **fields):
    """The states and timesteps of 30 steps. Each seat's script is action names, with `-` and all the rest a stay."""
    scripts = [(script.replace("-", "stay").split() + ["stay"] * 30)[:30] for script in (first, second)]
    actions = np.array([[env.action(name) for name in script] for script in scripts]).T
    return jax.device_get(_play(env, actions, {name: np.asarray(x) for name, x in fields.items()}))


def test_a_stolen_coin_costs_its_owner_and_raises_its_flag():
    env = js.make(COINS, map=["PCCCP"], growth=0)
    _, steps = face_to_face(env, "forward forward", "", coins=np.int8([-1, 0, 1, -1, -1]))
    assert steps.reward[:3].tolist() == [[1, 0], [1, -2], [0, 0]]
    assert steps.obs.vector[:3, :, 0].tolist() == [[0, 0], [0, 1], [0, 0]]
    mine, theirs = (steps.obs.image[0, ..., env.planes.index(name)].sum((1, 2)) for name in ("my_coin", "their_coin"))
    assert (mine.tolist(), theirs.tolist()) == ([0, 1], [1, 0])
    assert [part.sum(0).tolist() for part in steps.metrics["defection"]] == [[1, 0], [2, 0]]


@pytest.mark.slow
def test_the_defection_against_a_scripted_player_is_the_agents_own():
    env = js.make(REPEATED, map="small", horizon=60)
    evaluator = VersusScripted(env=env, episodes=4, strategies=("always_defect",))
    measured = jax.jit(evaluator.__call__)([js.scripted_agent(env, "always_cooperate")], jax.random.key(0))
    total, cases = measured["vs_always_defect/defection"]
    assert cases > 8 and total / cases < 0.2  # Both players together have about a half.


@pytest.mark.slow
def test_the_returns_of_coins_sum_to_the_own_coins_less_the_stolen_ones():
    steps = played(js.make(COINS, map="small", growth=0.1))
    own, taken = (x.sum(0) for x in steps.metrics["own_coin_share"])
    assert own.sum() > 20
    np.testing.assert_array_equal(steps.raw_reward.sum((0, 2)), own - (taken - own))


def mine():
    return js.make(MINING, map=["POOOP"], num_agents=2, iron_growth=0, gold_growth=0)


@pytest.mark.parametrize(("gap", "pay"), [(0, 8), (1, 8), (2, 8), (3, 0)])
def test_gold_pays_two_who_hit_it_within_three_steps(gap, pay):
    states, steps = face_to_face(mine(), "mine", "- " * gap + "mine", gold=np.arange(5) == 2)
    assert steps.reward[gap].tolist() == steps.reward.sum(0).tolist() == [pay, pay]
    assert states.gold[-1].any() == (pay == 0)


def test_a_miner_fires_every_third_step_and_gets_no_gold_alone():
    _, steps = face_to_face(mine(), "mine " * 30, "", iron=np.arange(5) % 4 > 0)
    assert np.flatnonzero(steps.reward[:, 0]).tolist() == [0, 3, 6] and steps.reward.sum() == 3
    assert not face_to_face(mine(), "mine " * 30, "", gold=np.arange(5) == 2)[1].reward.any()


def test_the_mine_supplies_at_most_796_in_an_episode():
    env = js.make(MINING)
    sites = env.layout.where("O").sum() * env.horizon
    assert round(sites * env.iron_growth * env.iron_reward) == 108
    assert round(sites * (env.iron_growth * env.iron_reward + 2 * env.gold_growth * env.gold_reward)) == 796


def gifts(first, second, inventories):
    env = js.make(GIFTS, map=["POOOOP"], num_agents=2, growth=0)
    return face_to_face(env, first, second, inventories=np.int32(inventories))


def test_a_gift_is_one_token_of_the_highest_grade_and_becomes_five_of_the_next():
    states, steps = gifts("give give give give - consume", "- - - - give consume", [[2, 0, 0], [0, 0, 0]])
    assert states.inventories[2].tolist() == [[1, 0, 0], [0, 5, 0]]
    assert states.inventories[3].tolist() == [[0, 0, 0], [0, 10, 0]]
    assert steps.obs.vector[4, :, 1:].tolist() == [[0, 0, 5], [0, 9, 0]]
    assert steps.reward[5].tolist() == steps.reward.sum(0).tolist() == [5, 9] and not states.inventories[5].any()


def test_the_finest_grade_does_not_multiply_and_what_does_not_fit_is_lost():
    states, _ = gifts("give - - give", "", [[1, 0, 1], [0, 13, 0]])
    assert states.inventories[[0, 3], 1].tolist() == [[0, 13, 1], [0, 15, 1]]


def test_an_interaction_is_shown_at_once_paid_after_17_steps_and_over_after_23():
    env = js.make(REPEATED, map=CORRIDOR, regrowth=0)
    states, steps = face_to_face(env, "forward" + " interact" * 2, "forward")
    hit = 1
    assert steps.obs.vector[hit, :, 3:].tolist() == [[2, 1, 1, 2], [1, 2, 2, 1]]
    assert (steps.obs.vector[[hit - 1, hit + 1], :, 3:] == -1).all()
    assert np.flatnonzero(steps.reward.any(1)).tolist() == [hit + 17]
    np.testing.assert_allclose(steps.reward[hit + 17], [13 / 9, 28 / 9], rtol=1e-6)
    assert np.flatnonzero(~steps.active.any(1)).tolist() == list(range(hit + 17, hit + 23))
    assert (states.inventories[hit + 23] == 1).all()
    assert states.resources[hit + 17 : hit + 19].sum(1).tolist() == [0, 2]


def test_the_table_is_an_option_and_the_bands_follow_its_range():
    def outcome(**options):
        env = js.make(REPEATED, map=CORRIDOR, regrowth=0, **options)
        states, steps = face_to_face(env, "forward interact", "forward")
        return steps.reward.sum(0), states.marks[5].tolist()

    (rewards, marks), (scaled, scaled_marks) = outcome(), outcome(payoffs=[[20, -10], [40, 0]])
    np.testing.assert_allclose(scaled, 10 * rewards - 10, rtol=1e-5)
    assert marks == scaled_marks == [3, 5]


def test_an_unready_player_cannot_interact_and_the_third_hit_destroys_a_resource():
    env = js.make(REPEATED, map=CORRIDOR, regrowth=0)
    states, steps = face_to_face(env, "forward" + " interact" * 29, "")
    assert np.flatnonzero(states.resources[:, 2]).tolist() == list(range(7))
    assert not steps.reward.any() and not states.players.frozen.any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (COINS, {"num_agents": 3}, "num_agents: must be 2"),
        (COINS, {"map": ["P.P"]}, "map: has no cell on which coins grow"),
        (COINS, {"height": 3}, "height: must be at least 4"),
        (MINING, {"num_agents": 19}, "map: 19 seats need as many spawn cells"),
        (MINING, {"map": ["PPPPPP"]}, "map: has no cell on which ore grows"),
        (MINING, {"roles": ["gold_digger"] * 6}, "roles: .*gold_digger"),
        (GIFTS, {"map": ["PPPPPP"]}, "map: has no cell on which tokens grow"),
        (REPEATED, {"map": ["PAP"]}, "map: the map has 'A'"),
        (REPEATED, {"map": ["P.P"]}, "map: has no resource"),
        (ARENA, {"num_agents": 1}, "num_agents: must be at least 2"),
        (ARENA, {"payoffs": np.eye(3)}, "payoffs: must be 2 x 2"),
        (ARENA, {"payoffs": [[[3, 2], [0, 0]], [[0, 0], [2, 2]]]}, "payoffs: must be symmetric"),
        (ARENA, {"payoffs": [[3, 0], [5, np.nan]]}, "payoffs: must all be finite"),
    ],
)
def test_what_a_game_cannot_take_is_refused(name, options, message):
    with pytest.raises(js.ConfigError, match=f"^{message}"):
        js.make(name, **options)


def test_melting_pots_roles_play_alike():
    assert js.make(GIFTS, roles=["target"] + ["default"] * 5).symmetric

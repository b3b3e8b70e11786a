"""Graduated sanctions, and the three games that have them, in cases with known outcomes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.melting_pot.mushrooms import BLUE, GREEN, ORANGE, RED

pytestmark = pytest.mark.usefixtures("unoptimised")

MUSHROOMS, BERRIES = "melting_pot/externality_mushrooms__dense", "melting_pot/allelopathic_harvest__open"
OPEN, ROOMS = "melting_pot/territory__open", "melting_pot/territory__rooms"
STAY, FORWARD, TURN_RIGHT, ZAP, CLAIM, PLANT_GREEN = 0, 1, 6, 7, 8, 9
EAST, WEST = 1, 3


def played(env, cells, headings, actions, games=1):
    """The states and the timesteps, `[games, steps, ...]`, after `actions` from players that are placed as given."""

    def step(state, inputs):
        state, timestep = env.step(inputs[0], state, inputs[1])
        return state, (state, timestep)

    def episode(key):
        state = env.reset(key)[0]
        state = state._replace(players=state.players._replace(cells=jnp.array(cells), headings=jnp.array(headings)))
        return jax.lax.scan(step, state, (jax.random.split(key, len(actions)), actions))[1]

    return jax.device_get(jax.jit(jax.vmap(episode))(jax.random.split(jax.random.key(0), games)))


def steps_where(flags):
    """Counted from 1."""
    return (np.flatnonzero(flags) + 1).tolist()


@pytest.mark.slow
def test_a_first_zap_freezes_and_marks_and_a_second_one_fines_and_removes():
    env = js.make(BERRIES, map=["..WRW", "WWWWW"], num_agents=2)
    actions = np.tile([STAY, TURN_RIGHT], (120, 1))
    actions[[0, 50, 59], 0] = ZAP  # In step 51 the first mark has just faded.
    states, timesteps = jax.tree.map(lambda x: x[0], played(env, [0, 1], [EAST, WEST], actions))
    turned = np.diff(states.players.headings[:, 1], prepend=WEST) != 0
    assert steps_where(turned[:60]) == [1, *range(26, 52)]
    assert steps_where(timesteps.reward[:, 1]) == [60] and timesteps.reward[59].tolist() == [0, -10]
    assert steps_where(~timesteps.active[:, 1]) == list(range(61, 87))
    assert steps_where(timesteps.obs.image[:, 0, ..., env.planes.index("mark")].any((1, 2))) == list(range(1, 61))


@pytest.mark.slow
def test_each_mushroom_pays_freezes_and_seeds_as_its_kind_does():
    """One red mushroom leaves 0.75 red ones, one green 1.2 green, and one blue 1.8 blue."""
    env, games = js.make(MUSHROOMS, map=["." * 40] * 20 + [".RGBO" + "." * 35], num_agents=3), 2000

    def eat(key, kind):
        state = env.reset(key)[0]
        players = state.players._replace(cells=jnp.array([760 + kind, 0, 1]), headings=jnp.full(3, 2))
        after, timestep = env.step(key, state._replace(players=players), jnp.array([FORWARD, STAY, STAY]))
        sprouts = (after.kinds[:, None] == np.arange(1, 5)) & (state.kinds == 0)[:, None]
        return timestep.reward, after.players.frozen[0], sprouts.sum(0), after.kinds[801]

    keys, kinds = jax.random.split(jax.random.key(0), games), np.array([RED, GREEN, BLUE, ORANGE])
    rewards, frozen, sprouts, red = jax.jit(jax.vmap(jax.vmap(eat, (0, None)), (None, 0)))(keys, kinds)
    np.testing.assert_allclose(rewards[:, 0], [[1, 0, 0], [2 / 3] * 3, [0, 1.5, 1.5], [-1 / 3] * 3], rtol=1e-6)
    assert frozen[:, 0].tolist() == [0, 9, 14, 14]
    expected = [[0.75, 0, 0, 0], [0.75, 1.2, 0, 0], [0.75, 1.2, 1.8, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(sprouts.mean(1), expected, atol=0.08)
    assert (red[3] == 0).mean() == pytest.approx(0.25, abs=0.04)


@pytest.mark.slow
def test_a_claim_reaches_two_blocks_which_pay_after_a_wait_and_go_at_the_second_zap():
    env = js.make(OPEN, map=["PRRR"], num_agents=1, pay_prob=1.0)
    actions = np.zeros((40, 1), int)
    actions[0], actions[[29, 34]] = CLAIM, ZAP
    states, timesteps = jax.tree.map(lambda x: x[0], played(env, [0], [EAST], actions))
    assert timesteps.reward[:, 0].tolist() == [0] * 26 + [2] * 9 + [1] * 5
    assert states.blocks[-1].tolist() == [False, False, True, True]
    assert states.cracks[-1].tolist() == [False, False, True, False]


@pytest.mark.slow
def test_cooperators_keep_to_their_rooms_and_each_earns_a_fifth_a_step():
    env = js.make(ROOMS)
    cooperate = jax.vmap(lambda obs: env.strategies["always_cooperate"].choose(obs, None))

    def step(carry, keys):
        state, timestep = env.step(keys[0], carry[0], jax.random.categorical(keys[1], jnp.log(cooperate(carry[1].obs))))
        return (state, timestep), timestep.reward

    key = jax.random.key(0)
    (state, _), rewards = jax.jit(lambda: jax.lax.scan(step, env.reset(key), jax.random.split(key, (1000, 2))))()
    assert np.bincount(state.owners[state.blocks]).tolist() == [20] * 9
    assert rewards[500:].mean() == pytest.approx(0.2, abs=0.025)


@pytest.mark.slow
def test_berries_ripen_by_the_count_of_their_colour_and_pay_by_taste():
    roles = ["player_who_likes_green", "player_who_likes_blue"]
    env = js.make(BERRIES, map=[".R.R", "WWWW", "RRGB"], num_agents=2, roles=roles, ripening=0.1)
    actions = np.zeros((12, 2), int)
    actions[0, 0], actions[11] = PLANT_GREEN, FORWARD
    states, timesteps = played(env, [0, 2], [EAST, EAST], actions, games=2000)
    assert (states.colours[:, 0, 1] == 2).all() and (states.outfits[:, 0] == [2, 0]).all()
    assert not states.ripe[:, :9].any()
    np.testing.assert_allclose(states.ripe[:, 9].mean(0)[[1, 3, 10, 11]], [0, 0.3, 0.2, 0.1], atol=0.04)
    assert [np.unique(rewards).tolist() for rewards in timesteps.reward[:, 11].T] == [[0, 2], [0, 1]]


def test_the_full_maps_and_the_default_roles():
    assert len(js.make(MUSHROOMS).layout.cells(".")) == 221
    assert [len(js.make(name).layout.cells(letter)) for name in (OPEN, ROOMS) for letter in "RP"] == [88, 18, 180, 9]
    red, green = "player_who_likes_red", "player_who_likes_green"
    assert js.make(BERRIES).seat_roles == (red,) * 8 + (green,) * 8 and js.make(BERRIES).horizon == 2000
    assert js.make(BERRIES, num_agents=3, roles=["default"] * 3).seat_roles == (red, green, red)
    assert js.make(BERRIES, roles=[red] * 16).symmetric


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (MUSHROOMS, {"map": ["......"]}, "map.*no mushroom"),
        (MUSHROOMS, {"num_agents": 1}, "num_agents.*at least 2"),
        (OPEN, {"map": ["PP"], "num_agents": 2}, "map.*no block"),
        (ROOMS, {"num_agents": 10}, "10 seats need as many spawn cells"),
        (ROOMS, {"roles": ["painter"] * 9}, "roles.*painter"),
        (BERRIES, {"map": [".."], "num_agents": 2}, "map.*no berry"),
        (BERRIES, {"roles": ["player_who_likes_gren"] * 16}, "player_who_likes_green"),
        (BERRIES, {"random_end": True}, "fixed length"),
    ],
)
def test_what_a_game_cannot_take_is_refused(name, options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.make(name, **options)

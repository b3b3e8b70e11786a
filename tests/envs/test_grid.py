"""The grid engine, against plain simulations on the host."""

from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import chisquare

import jaxmarl_social as js
from jaxmarl_social.config.arguments import load_plugin
from jaxmarl_social.core.arrays import take
from jaxmarl_social.envs.grid.players import moved
from jaxmarl_social.evaluation.populations import play_population

pytestmark = pytest.mark.usefixtures("unoptimised")
AHEAD = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # by heading, as (row, column)
STEPS = {1: (1, 0), 2: (-1, 0), 3: (0, -1), 4: (0, 1)}
KEYS = jax.random.split(jax.random.key(0), 400)


class State(NamedTuple):
    players: js.Players
    owners: jax.Array
    hats: jax.Array
    t: jax.Array


class Ring(js.GridGame):
    """A torus with owned land and hats, both drawn at random, in which players only walk."""

    maps = {"full": "PPPP.\nPPPPW\nPPPP.\n.....\n..W..\n"}
    layers = {"land": js.Layer("#000000", kind="owned"), "hat": js.Layer("#ffffff", kind="worn")}
    valid_roles = ("farmer", "hatter")
    torus = True

    def first_state(self, rng, players):
        owners = rng.integers(self.num_agents + 1, (self.layout.size,)) - 1
        return State(players, owners, rng.bernoulli(0.5, (self.num_agents,)), jnp.int32(0))

    def play(self, rng, state, actions):
        return state._replace(players=self.move(rng, state.players, actions)), jnp.zeros(self.num_agents), {}

    def contents(self, state):
        return {"land": state.owners, "hat": state.hats}


class ManyPlanes(Ring):
    """So many that their bits are tested one by one."""

    layers = {f"nothing_{index}": js.Layer("#000000") for index in range(10)} | Ring.layers

    def contents(self, state):
        return dict.fromkeys(self.layers, jnp.zeros(self.layout.size, bool)) | super().contents(state)


def place(env, cell, heading, ahead, right):
    """The cell there, or None for a wall."""
    way = ahead * AHEAD[heading] + right * AHEAD[(heading + 1) % 4]
    row, column = (np.array(divmod(cell, env.layout.shape[1])) + way) % env.layout.shape
    return None if env.layout.rows[row][column] == "W" else row * env.layout.shape[1] + column


def facing_east(cells):
    zeros = np.zeros(len(cells), np.int32)
    return js.Players(np.array(cells, np.int32), zeros + 1, zeros, zeros, zeros, None)


def test_moves_are_those_of_one_seat_after_another():
    env = Ring(num_agents=12)

    def move(key):
        rng, players = js.Rng(key), env.reset(key)[0].players
        rng.bits((100,))  # The reset has used the first numbers of this key.
        players = players.freeze(rng.bernoulli(0.1, (12,)), 2)
        inputs = rng.order(12), players, rng.integers(5, (12,)), rng.bernoulli(0.1, (env.layout.size,))
        return inputs, moved(env.layout, *inputs)

    played, followers = jax.device_get(jax.jit(jax.vmap(move))(KEYS)), 0
    for game in range(len(KEYS)):
        (turns, before, actions, obstacles), after = take(played, game)
        cells = before.cells.tolist()
        for seat in np.argsort(turns):
            if actions[seat] in STEPS and not before.frozen[seat]:
                wanted = place(env, cells[seat], before.headings[seat], *STEPS[actions[seat]])
                if wanted is not None and wanted not in cells and not obstacles[wanted]:
                    cells[seat], followers = wanted, followers + (wanted in before.cells)
        assert after.cells.tolist() == cells and (after.frozen == before.frozen // 2).all()
    assert followers > 100


def test_a_whole_queue_moves_only_if_it_goes_front_first():
    env = Ring(num_agents=9, map=["PPPPPPPPP."])
    players = facing_east(range(9))
    move = jax.jit(lambda turns: moved(env.layout, turns, players, jnp.ones(9, int), None).cells)
    assert move(8 - np.arange(9)).tolist() == list(range(1, 10))
    assert move(np.arange(9)).tolist() == [*range(8), 9]


@pytest.mark.parametrize("game", [Ring, ManyPlanes])
def test_views_wrap_and_show_whose_things_are(game):
    env = game(num_agents=3, ahead=3, behind=1, side=2)
    states, timesteps = jax.device_get(jax.jit(jax.vmap(env.reset))(KEYS[:6]))
    for index, seat in np.ndindex(6, 3):
        state = take(states, index)
        cells, headings = state.players.cells.tolist(), state.players.headings
        for row, column in np.ndindex(5, 5):
            cell, expected = place(env, cells[seat], headings[seat], 3 - row, column - 2), set()
            if cell is None:
                expected.add("wall")
            elif state.owners[cell] >= 0:
                expected.add("my_land" if state.owners[cell] == seat else "their_land")
            if cell in cells:
                other = cells.index(cell)
                facing = ("away", "right", "towards", "left")[(headings[other] - headings[seat]) % 4]
                expected |= {"self"} if other == seat else {"other", f"facing_{facing}"}
                expected |= {"hat"} if state.hats[other] else set()
            assert set(np.array(env.planes)[timesteps.obs.image[index, seat, row, column]]) == expected


@pytest.mark.parametrize("through_players", [False, True])
def test_a_narrow_beam_wraps_and_ends_on_what_stops_it(through_players):
    env = Ring(num_agents=3, map=["PPP....."])

    def shoot(players, firing, stops):
        shot = env.shoot(js.Beam(6, wide=False), players, firing, stops, through_players)
        return shot.lit, shot.hits, shot.count(stops), shot.cell_hits[2]

    lit, hits, counts, on_stop = jax.jit(shoot)(facing_east([6, 0, 3]), np.arange(3) == 0, np.arange(8) == 2)
    assert np.flatnonzero(lit).tolist() == ([0, 1, 7] if through_players else [7])
    assert np.argwhere(hits).tolist() == [[0, 1]]
    assert counts.tolist() == [through_players, 0, 0] and int(on_stop) == through_players


@pytest.mark.parametrize("size", [40, 1500])
def test_drawn_cells_are_uniform_among_the_candidates(size):
    candidates = np.random.default_rng(0).random(size) < 0.3
    candidates[[0, -1]] = True
    draw = jax.jit(jax.vmap(lambda key, among: js.Rng(key).cells(among, 50), (0, None)))
    cells, counts = np.unique(draw(KEYS, candidates), return_counts=True)
    assert cells.tolist() == np.flatnonzero(candidates).tolist() and chisquare(counts).pvalue > 1e-4
    assert (draw(KEYS, np.zeros(size, bool)) == size).all()


def test_a_route_leads_round_a_wall_where_heading_straight_does_not():
    env = js.make("harvest", map=[".A..", "WWW.", ".P.."], num_agents=1)

    def choices(key):
        state = env.reset(key)[0]
        state = state._replace(players=state.players._replace(headings=jnp.zeros(1, int)))
        sight = env.sight(take(env.observation(state), 0))
        reach = [sight.in_reach(js.Beam(3), sight[plane]) for plane in ("apple", "wall")]
        return sight.route_to(sight["apple"]), sight.head_for(sight["apple"]), reach

    route, straight, reach = jax.device_get(jax.jit(choices)(KEYS[0]))
    assert np.flatnonzero(route).tolist() == [env.action("step_right")]
    assert np.count_nonzero(straight) > 1 and reach == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"roles": ["farmer", "hater"]}, "roles: unknown role 'hater'. Did you mean 'hatter'"),
        ({"roles": ["farmer"] * 3}, "roles: needs one for each of the 2 players, got 3"),
        ({"num_agents": 13}, "map: 13 seats need as many spawn cells"),
        ({"map": ["PPA"]}, "map: the map has 'A' at line 1, column 3"),
    ],
)
def test_what_a_game_cannot_take_is_refused(options, message):
    with pytest.raises(js.ConfigError, match=message):
        Ring(**options)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ({"other": js.Layer("#000000", observed=False)}, "layers.other: there is already a plane called other"),
        (Ring.layers | {"my_land": js.Layer("#000000")}, "layers.my_land: there is already a plane"),
        ({"a+b": js.Layer("#000000")}, "needs a name of letters"),
        ({"land": "#000000"}, "layers.land: must be a Layer"),
        ({"land": js.Layer("red")}, "layers.land: needs a colour"),
        ({"land": js.Layer("#000000", kind="ownd")}, "Did you mean 'owned'"),
    ],
)
def test_a_layer_that_cannot_be_shown_is_refused(monkeypatch, layers, message):
    monkeypatch.setattr(Ring, "layers", layers)
    with pytest.raises(js.ConfigError, match=message):
        Ring()


@pytest.mark.parametrize("observe", ["planes", "rgb"])
@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"land": np.zeros(25, int)}, "contents: must say where each layer is, but leaves out hat"),
        ({"land": np.zeros(25, bool)}, r"contents.land: must be a signed int \[25\]"),
        ({"land": np.zeros((5, 5), int)}, r"contents.land: .* each cell; got int64 \[5, 5\]"),
        ({"land": np.zeros(25, int), "hat": np.array([0, 2])}, r"contents.hat: must be bool \[2\]"),
    ],
)
def test_contents_in_another_form_are_refused(monkeypatch, observe, contents, message):
    monkeypatch.setattr(Ring, "contents", lambda self, state: contents)
    with pytest.raises(js.ConfigError, match=message):
        Ring(observe=observe).observation(State(facing_east([0, 1]), None, None, 0))


def test_the_engines_calls_refuse_what_they_would_misread():
    env, players, firing = Ring(), facing_east([0, 1]), np.ones(2, bool)
    sight = js.Sight({"land": None}, env.window, env.action_names)
    for call, message in [
        (lambda: moved(env.layout, np.arange(2), players, np.ones(2, int), env.layout.cells("W")), "obstacles: must"),
        (lambda: env.shoot(js.Beam(2), players, firing, stops=np.full(25, 2)), r"stops: must be bool \[25\]"),
        (lambda: env.shoot(js.Beam(2), players, np.full(2, 8)), r"firing: must be bool \[2\]"),
        (lambda: env.shoot(js.Beam(0), players, firing), "a length of at least 1"),
        (lambda: env.at(np.zeros((5, 5)), players.cells), "grid: must have one axis"),
        (lambda: sight["lnd"], "Did you mean 'land'"),
        (lambda: sight.play("forwards"), "Did you mean 'forward'"),
    ]:
        with pytest.raises(js.ConfigError, match=message):
            call()


def test_seats_take_the_roles_in_turn_and_share_weights_only_in_one_role():
    assert Ring(num_agents=3).seat_roles == ("farmer", "hatter", "farmer")
    assert not Ring().symmetric and Ring(roles=["hatter"] * 2).symmetric


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_example_is_a_dilemma_in_which_patience_pays():
    load_plugin(str(Path(__file__).parents[2] / "docs/examples/orchard.py"))
    env = js.make("orchard")
    js.check_env(env, games=2, steps=8)
    players = [js.scripted_agent(env, name) for name in ("always_cooperate", "always_defect")]
    seatings = np.array([[0, 0], [0, 1], [1, 1]]).repeat(16, 0)
    patient, mixed, hasty = play_population(env, players, seatings, 0).reshape(3, 16, 2).mean(1)
    assert patient.mean() > 1.1 * hasty.mean() and mixed[1] > mixed[0]


def test_a_word_of_a_games_name_finds_it():
    with pytest.raises(js.ConfigError, match="Did you mean 'melting_pot/externality_mushrooms__dense'"):
        js.make("melting_pot/mushrooms")

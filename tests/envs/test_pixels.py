"""`observe="rgb"` with our own tiles. Those of Melting Pot are tested in `tests/reference/test_pixels.py`."""

import sys
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.config.request import resolve
from jaxmarl_social.envs.commons.harvest import Harvest
from jaxmarl_social.storage.compatibility import check_meaning, describe_game

FLOOR, WALL, VIEWER, WHITE = (244, 241, 234), (51, 51, 51), (10, 40, 230), (255, 255, 255)


class State(NamedTuple):
    players: js.Players
    t: jax.Array


class Flags(js.GridGame):
    """A user's game with a layer of each kind."""

    maps, letters = {"full": "GF.\nPPP\n"}, "GF"
    layers = {
        "gem": js.Layer("#ff0000", 0.5),
        "flag": js.Layer("#000000", 0.5, "owned"),
        "hat": js.Layer("#00ff00", kind="worn"),
    }

    def first_state(self, rng, players):
        return State(players._replace(cells=jnp.array([3, 4, 6]), headings=jnp.array([0, 1, 0])), 0)

    def play(self, rng, state, actions):
        return state, jnp.zeros(3), {}

    def contents(self, state):
        flags = np.where(self.layout.where("F"), 1, -1)
        return {"gem": self.layout.where("G"), "flag": flags, "hat": np.array([False, True, False])}


def test_a_users_game_is_drawn_from_its_layers():
    env = Flags(num_agents=3, observe="rgb", ahead=3, side=2)
    state = env.first_state(None, jax.eval_shape(env.reset, jax.random.key(0))[0].players)
    players = js.Players(state.players.cells, state.players.headings, None, jnp.array([0, 0, 5]), None, None)
    image = np.asarray(jax.jit(env.observation)(State(players, 0)).image)
    assert (image.shape, image.dtype) == ((3, 40, 40, 3), np.uint8)

    def pixel(seat, ahead, right, y=4, x=4):
        return tuple(image[seat, 8 * (3 - ahead) + y, 8 * (2 + right) + x])

    assert [pixel(0, 0, 0), pixel(0, 0, 0, y=1), pixel(0, 1, 0), pixel(0, 1, 0, 0, 0)] == [
        VIEWER,
        WHITE,
        (255, 0, 0),
        FLOOR,
    ]
    assert pixel(0, 0, -1) == pixel(0, 2, 0) == WALL
    # Seat 1 is red, wears the hat and faces east, so seat 0 sees its nose on the right.
    assert [pixel(0, 0, 1), pixel(0, 0, 1, x=6), pixel(0, 0, 1, 0, 0)] == [(214, 39, 40), WHITE, (0, 255, 0)]
    # Its flag is to its left, and is blue to itself and red to the other.
    assert (pixel(1, 0, -1), pixel(0, 1, 1)) == ((6, 26, 153), (153, 26, 6))
    assert not image[2].any()


@pytest.mark.slow
def test_scripted_players_read_the_same_planes_from_pixels():
    in_pixels = js.make("cleanup", map="small", num_agents=4, observe="rgb", growth=1.0, barren_at=2.0, removal=3)
    in_planes = in_pixels.replace(observe="planes")

    def step(state, key):
        state, timestep = in_pixels.step(key, state, in_pixels.action_space.sample(key, (4,)))
        read = jax.vmap(lambda obs: jnp.stack([in_pixels.sight(obs)[name] for name in in_planes.planes], -1))
        return state, (read(timestep.obs), in_planes.observation(state).image)

    keys = jax.random.split(jax.random.key(0), 200)
    read, planes = jax.device_get(jax.jit(lambda: jax.lax.scan(step, in_pixels.reset(keys[0])[0], keys)[1])())
    assert planes.any((0, 1, 2, 3)).all() and not (read & ~planes).any()
    uncovered = ~planes[..., np.isin(in_planes.planes, ["zap", "self", "other"])].any(-1)
    np.testing.assert_array_equal(read[uncovered], planes[uncovered])


@pytest.mark.parametrize("name", [name for name in js.list_envs() if name.startswith("melting_pot/")])
def test_every_game_has_the_real_view_in_pixels(name):
    env = js.make(name, observe="rgb")
    side = 40 if name.endswith("__repeated") else 88
    image = jax.eval_shape(env.observation, js.make(name)._shapes[0]).image
    assert (image.shape[1:], image.dtype, env.substrate) == ((side, side, 3), np.uint8, name.partition("/")[2])


def test_the_default_network_reads_pixels_tile_by_tile():
    space = js.make("harvest", map="small", num_agents=2, observe="rgb").observation_space
    network = js.MLP(hidden=(8,)).fitted_to(space)
    shapes = jax.eval_shape(lambda: network.init(jax.random.key(0), space, 2))
    assert sorted(x.shape for x in jax.tree.leaves(shapes) if x.ndim == 2) == [(8, 2), (192, 16), (11 * 11 * 16 + 1, 8)]
    assert network.to_config()["patch"] == 8 and "patch" not in js.MLP().to_config()
    with pytest.raises(js.ConfigError, match=r"patch: must divide the sides of the image, \[88, 88\]"):
        js.MLP(patch=5).fitted_to(space)


def test_a_run_stores_its_tiles_and_its_agents_refuse_others():
    env = js.make("harvest", observe="rgb")
    assert env.to_config().items() >= {"observe": "rgb", "tiles": "own"}.items()
    assert not js.make("harvest").to_config().keys() & {"observe", "tiles"}
    trained = describe_game(env)
    with pytest.raises(js.ConfigError, match="'tiles': 'own'"):
        check_meaning(trained, trained | {"view": {"ahead": 9, "tiles": "melting_pot"}}, "it")


def test_a_run_in_pixels_is_evaluated_only_in_self_play_unless_the_user_says():
    settings = resolve({"env": "harvest", "env.observe": "rgb", "final_rounds": 5}).settings
    assert (settings["evaluation"]["evaluators"], settings["final_rounds"]) == (["self_play"], 5)


def test_tiles_that_cannot_be_had_are_refused(monkeypatch):
    class Orchard(Harvest):
        layers = Harvest.layers | {"pear": js.Layer("#00ff00")}

    with pytest.raises(js.ConfigError, match="tiles: only pixels have tiles"):
        js.make("harvest", tiles="melting_pot")
    with pytest.raises(js.ConfigError, match="tiles: Melting Pot has no sprites for Flags"):
        Flags(observe="rgb", tiles="melting_pot")
    with pytest.raises(js.ConfigError, match="differ in the layer pear"):
        Orchard(observe="rgb", tiles="melting_pot")
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(js.ConfigError, match="tiles: needs Melting Pot's sprites, but there is no package"):
        js.make("harvest", num_agents=3, observe="rgb", tiles="melting_pot")


def test_a_melting_pot_that_cannot_run_is_reported_without_being_imported(tmp_path, monkeypatch):
    (tmp_path / "meltingpot").mkdir()
    (tmp_path / "meltingpot" / "__init__.py").write_text("import tensorflow")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(js.ConfigError, match=r"could not build clean_up .* No module named 'meltingpot.configs'"):
        js.make("cleanup", num_agents=3, observe="rgb", tiles="melting_pot")
    assert "meltingpot" not in sys.modules

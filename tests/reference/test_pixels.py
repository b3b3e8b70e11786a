"""`tiles=melting_pot` and the adapter, beside the sprites that Melting Pot showed in its recordings.

A recording with views is compared with them, which needs Melting Pot. For the others, each recorded sprite gets an
invented image, and the views are painted here, cell by cell.
"""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.grid.pixels import camera, real_art
from jaxmarl_social.envs.grid.pixels.art import Art, number_in
from jaxmarl_social.envs.grid.pixels.legends import LEGENDS
from jaxmarl_social.envs.melting_pot.in_the_matrix import FREEZE
from tests.reference import collecting, commons, sanctions
from tests.reference.melting_pot import conformed

pytestmark = pytest.mark.slow
VIEW_EVERY = 7
BEAMS = ("zap", "beam", "planting", "claim")  # which are opaque in Melting Pot


def sprite_names(recording):
    """By the numbers in `recording.sprites`. A coin is named after its owner, as `real_engine.describe_coins` does."""
    events = recording.events("coin_consumed")
    owners = {event["player_coin_type"]: f"coin{event['player_index']:.0f}" for event in events}
    return np.array(["", *(owners.get(name, name) for name in recording.sprite_names for _ in range(4))])


def invented_art(recording):
    legend, names, rng = LEGENDS[recording.substrate], sprite_names(recording), np.random.default_rng(0)
    layers = [sorted(set(names[np.unique(x)].tolist()) - {""}) for x in np.moveaxis(recording.sprites, -1, 0)]
    next(x for x in layers if legend.player.format(1) in x).extend(legend.stand_ins)
    stacks = dict.fromkeys(legend.letters.values(), ())
    for letter in set("".join(recording.map)):
        cells = recording.sprites[:, *np.array(cells_of(recording, letter)).T]
        first = names[cells[0, 0]].tolist()
        lasting = (cells == cells[0, 0]).all((0, 1)) | np.isin(first, [*legend.frames, *legend.bare])
        stacks[letter] = tuple(name for name, lasts in zip(first, lasting, strict=True) if name and lasts)
    scenery = {*legend.frames, *legend.bare.values(), *(name for stack in stacks.values() for name in stack)}
    images = {}
    for name in (name for layer in layers for name in layer):
        image = np.dstack([rng.integers(256, size=(8, 8, 3)), rng.choice([0, 175, 255], (8, 8), p=[0.7, 0.1, 0.2])])
        if sum(name in layer for layer in layers) > 1:  # A block, or a player's outfit, covers its like.
            image[..., 3] = np.pad(np.full((4, 4), 255), 2)
        turns = name in scenery - set(legend.sprites.values()) or legend.is_player(name)
        shown = turns or legend.planes_of(name, 1)
        images[name] = np.array([np.rot90(image, -facing * turns) * bool(shown) for facing in range(4)], np.uint8)
    return Art(legend, images, tuple(map(tuple, layers)), tuple(recording.map), stacks)


def cells_of(recording, letter):
    return [(row, column) for row, line in enumerate(recording.map) for column, x in enumerate(line) if x == letter]


def painted_view(recording, art, env, frame, seat):
    legend, names, players = art.legend, sprite_names(recording), recording.players
    rows, columns = env.window.places.shape[:2]
    view, sprites = np.zeros((rows, 8, columns, 8, 3)), recording.sprites[frame]
    heading, here = players["heading"][frame, seat], (players["row"][frame, seat], players["column"][frame, seat])
    forward, right = (np.array([(-1, 0), (0, 1), (1, 0), (0, -1)][turn % 4]) for turn in (heading, heading + 1))
    for row, column in np.ndindex(rows * players["present"][frame, seat], columns):
        cell = here + (env.ahead - row) * forward + (column - env.side) * right
        if not env.torus and (cell % sprites.shape[:2] != cell).any():
            continue
        for number in filter(None, sprites[tuple(cell % sprites.shape[:2])]):
            name = names[number]
            if number_in(name, legend.player):
                name = (legend.viewer if name == legend.player.format(seat + 1) else legend.other) or name
            image = art.images[name][(number - 1 - heading) % 4]
            alpha = image[..., 3:] / 255
            view[row, :, column] = np.round(alpha * image[..., :3] + (1 - alpha) * view[row, :, column])
    return view.astype(np.uint8).reshape(8 * rows, 8 * columns, 3)


@pytest.fixture
def art(recording, monkeypatch):
    if recording.views is not None:
        yield None
        return
    invented = invented_art(recording)
    monkeypatch.setattr(real_art, "real_art", lambda substrate, seats: invented)
    yield invented
    camera._tileset.cache_clear()


def known_differences(recording, states):
    """bool `[frames]`: where Melting Pot shows a colour that our game does not know."""
    differs = np.zeros(recording.frames, bool)
    for event in recording.events("interaction"):  # A payoff that is rounded below a whole number looks a band too low.
        if any(0 < -event[side] % 1 < 1e-12 for side in ("row_reward", "col_reward")):
            differs[event["frame"] : event["frame"] + FREEZE + 1] = True
    if hasattr(states, "dry"):  # Dry paint keeps the last owner's colour for a step.
        differs |= (states.dry & (states.owners != np.roll(states.owners, 1, 0))).any(1)
    return differs


def hidden(env, image):
    """The planes that Melting Pot's sprites may hide: all under an opaque beam, and a berry under a player."""
    planes = dict(zip(env.planes, np.moveaxis(image, -1, 0), strict=True))
    under_beam = image[..., np.isin(env.planes, BEAMS)].any(-1)
    berries = np.isin(env.planes, ["ripe", "red", "green", "blue"]) & ("ripe" in planes)
    return under_beam[..., None] | (planes["self"] | planes["other"])[..., None] & berries


def compare(recording, art, translation, exact=True):
    """Our pixels are the recorded ones, and the adapter reads our planes and numbers from those.

    Where they are not `exact`, the adapter must repaint the recorded pixels as ours.
    """
    env = translation.game_of(recording, observe="rgb", tiles="melting_pot")
    in_planes = env.replace(observe="planes", tiles="own")
    states = translation.states_of(env, recording)
    states = conformed(env, states[0] if translation is collecting else states)
    frames = np.arange(0, recording.frames, VIEW_EVERY if art is None else recording.frames // 12)
    frames = frames[~known_differences(recording, states)[frames]]
    states = jax.tree.map(lambda x: x[frames], states)
    pixels, planes = jax.device_get(jax.jit(jax.vmap(lambda x: (env.observation(x), in_planes.observation(x))))(states))
    painter, reader = (js.to_melting_pot(js.scripted_agent(x, "random"), x) for x in (env, in_planes))
    painter._reader, observe = reader._reader, jax.jit(reader.observation)
    for seat in range(env.num_agents):
        colour = 1
        for index, frame in enumerate(frames):
            real = (
                recording.views[frame // VIEW_EVERY, seat]
                if art is None
                else painted_view(recording, art, env, frame, seat)
            )
            observation = {name: x[frame, seat] for name, x in recording.observations.items()} | {"RGB": real}
            view, colour = painter.read(observation, colour)
            where = f"frame {frame}, seat {seat}"
            np.testing.assert_array_equal(view.pixels, pixels.image[index, seat], where)
            assert not exact or np.array_equal(view.pixels, real), where

            seen, image = observe(view, 0), planes.image[index, seat]
            wrong = np.asarray(seen.image) != image
            if art is None:
                wrong &= ~hidden(env, image)
            assert not [(row, column, env.planes[plane]) for row, column, plane in np.argwhere(wrong).tolist()], where
            shown = len(view.numbers)
            np.testing.assert_allclose(
                seen.vector[:shown], planes.vector[index, seat, :shown], 1e-6, 1e-6, err_msg=where
            )


@pytest.mark.replays("commons_harvest__open-default.npz", "clean_up-default.npz")
def test_harvest_and_clean_up_match_pixel_for_pixel(recording, art):
    compare(recording, art, commons)


@pytest.mark.exhaustive
@pytest.mark.replays("commons_harvest__[cp]*-default.npz")
def test_the_walled_harvests_match_too(recording, art):
    compare(recording, art, commons)


@pytest.mark.exhaustive
@pytest.mark.replays("co[io]*-default.npz", "gift_refinements-default.npz", "prisoners_dilemma*-default.npz")
def test_the_games_of_collecting(recording, art):
    compare(recording, art, collecting, exact=recording.substrate != "coins")


@pytest.mark.exhaustive
@pytest.mark.replays("externality*-default.npz", "territory__open-default.npz", "allelopathic*-crowded.npz")
def test_the_games_with_sanctions(recording, art):
    compare(recording, art, sanctions, exact=recording.substrate.startswith("externality"))

"""The rules of Harvest and Clean Up, against a plain simulation and as invariants of long random play."""

import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.ndimage import correlate
from scipy.stats import chisquare

import jaxmarl_social as js
from jaxmarl_social.core.arrays import take
from jaxmarl_social.envs.grid.outcomes import Tally

both = pytest.mark.parametrize("name", ["harvest", "cleanup"])
AHEAD = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # by heading, as (row, column)
WALLED = "PPPP.W..\n.W..A.A.\nPPP.AAA.\n"


@functools.cache
def random_play(name, picture="full", games=8, steps=1000, cleaning=1.0):
    """The game, its states `[steps + 1, games]`, its timesteps and the actions `[steps, games]`."""
    env = js.make(name, map=picture)
    chances = np.array([1, 3, 1, 1, 1, 1, 1, 1, 4][: env.action_space.choices], float)
    chances[8:] *= cleaning
    actions = np.random.default_rng(0).choice(len(chances), (steps, games, 7), p=chances / chances.sum())
    return env, *jax.device_get(_play(env, actions)), actions


@jax.jit
def _play(env, actions):
    def step(state, inputs):
        state, timestep = jax.vmap(env.step)(inputs[0], state, inputs[1])
        return state, (state, timestep)

    keys = jax.random.split(jax.random.key(0), (len(actions) + 1, actions.shape[1]))
    first = jax.vmap(env.reset)(keys[0])[0]
    states, timesteps = jax.lax.scan(step, first, (keys[1:], actions))[1]
    return jax.tree.map(lambda x, rest: jnp.concatenate([x[None], rest]), first, states), timesteps


def counts(name, *kinds):
    layout = js.make(name).layout
    return layout.shape, *(layout.where(kind).sum() for kind in kinds)


def test_the_full_maps():
    assert counts("harvest", "A", "P", "Q") == ((16, 22), 64, 60, 2)
    assert counts("cleanup", "HF", "F", "S", "B", "P") == ((19, 28), 147, 79, 20, 122, 19)


@pytest.mark.slow
@both
def test_no_two_players_share_a_cell(name):
    env, states, *_ = random_play(name)
    cells = np.sort(states.players.cells, -1)
    assert ((cells[..., 1:] != cells[..., :-1]) | (cells[..., 1:] == env.layout.size)).all()
    np.testing.assert_array_equal(states.players.cells == env.layout.size, states.players.absences > 0)


@both
def test_rewards_are_the_apples_that_vanish_or_grow_underfoot(name):
    env, states, timesteps, _ = random_play(name)
    cells = states.players.cells
    had_apple = np.take_along_axis(np.pad(states.apples[:-1], ((0, 0), (0, 0), (0, 1))), cells[1:], -1)
    vanished, stayed = (states.apples[:-1] & ~states.apples[1:]).sum(-1), (cells < env.layout.size).all(-1)[1:]
    extra = timesteps.reward - had_apple
    on_site = np.append(env.layout.where("AB"), True)[cells]
    assert vanished.sum() > 50 and (vanished == had_apple.sum(-1))[stayed].all()
    assert (extra >= 0).all() and not extra[~on_site[1:] & ~on_site[:-1]].any()
    assert name == "cleanup" or timesteps.reward.max() == 1
    np.testing.assert_array_equal(states.players.tally.returns[-1], timesteps.raw_reward.sum(0))


def test_regrowth_follows_the_neighbours_of_one_step_earlier_and_a_bare_patch_stays_bare():
    env, states, *_ = random_play("harvest")
    apples = states.apples.reshape(-1, 8, *env.layout.shape)
    ring = np.isin(np.abs(np.mgrid[-2:3, -2:3]).sum(0), (1, 2))
    near = np.minimum(correlate(apples[:-2].astype(int), ring[None, None].astype(int), mode="constant"), 3)
    occupied = (states.players.cells[..., None] == np.arange(env.layout.size)).any(2).reshape(apples.shape)
    empty = env.layout.where("A").reshape(env.layout.shape) & ~apples[:-2] & ~apples[1:-1]
    for count, probability in enumerate([0, 0.0025, 0.005, 0.025]):
        grown = apples[2:][empty & ~occupied[1:-1] & ~occupied[2:] & (near == count)]
        assert len(grown) > 3000 and abs(grown.mean() - probability) <= 4 * np.sqrt(probability / len(grown))


def test_without_cleaning_nothing_grows_and_the_river_fills():
    _, states, timesteps, _ = random_play("cleanup", cleaning=0.0)
    waste = states.river.waste.sum(-1)
    assert not timesteps.reward.any() and not states.apples.any() and (waste[:51] == 79).all()
    assert (waste == 147).argmax(0).mean() == pytest.approx(186, abs=4 * np.sqrt(136 / 8))


def test_apples_grow_by_the_share_of_waste():
    env, states, *_ = random_play("cleanup")
    chance = 0.05 * np.clip(1 - states.river.waste[:-1].sum(-1) / 147 / 0.4, 0, 1)
    occupied = (states.players.cells[..., None] == np.arange(env.layout.size)).any(2)
    empty = env.layout.where("B") & ~states.apples[:-1] & ~occupied[:-1] & ~occupied[1:]
    expected = (chance * empty.sum(-1)).sum()
    assert expected > 100 and abs((empty & states.apples[1:]).sum() - expected) <= 4 * np.sqrt(expected)


def place(env, cell, heading, ahead, right):
    """The cell there, or None for a wall."""
    (height, width), way = env.layout.shape, ahead * AHEAD[heading] + right * AHEAD[(heading + 1) % 4]
    row, column = np.array(divmod(cell, width)) + way
    inside = 0 <= row < height and 0 <= column < width and env.layout.rows[row][column] != "W"
    return row * width + column if inside else None


def beam_cells(env, cell, heading, targets):
    for right in (-1, 0, 1):
        for ahead in (0, 1, 2) if right else (1, 2, 3):
            if (lit := place(env, cell, heading, ahead, right)) is None:
                break
            yield lit
            if lit in targets:
                break


@pytest.mark.slow
@pytest.mark.parametrize(("name", "picture"), [("harvest", WALLED), ("cleanup", "full")], ids=["walled", "cleanup"])
def test_moves_beams_cooldowns_and_removal(name, picture):
    env, states, _, actions = random_play(name, picture)
    ways, checked = {1: (1, 0), 2: (-1, 0), 3: (0, -1), 4: (0, 1)}, 0
    for t, game in np.ndindex(300, 3):
        before, after, chosen = take(states, (t, game)), take(states, (t + 1, game)), actions[t, game]
        was, now = before.players, after.players
        present, hit = was.absences == 0, (was.absences == 0) & (now.absences > 0)
        np.testing.assert_array_equal(now.absences, np.where(hit, env.removal + 1, np.maximum(was.absences - 1, 0)))
        firing = present & (chosen == 7) & (was.cooldowns == 0)
        waited = np.maximum(was.cooldowns - present, 0)
        np.testing.assert_array_equal(now.cooldowns, np.where(firing, env.zap_cooldown, waited))
        assert env.layout.where("P")[now.cells[was.absences == 1]].all()
        wanted = {
            s: place(env, was.cells[s], was.headings[s], *ways.get(chosen[s], (0, 0))) for s in np.flatnonzero(present)
        }
        for seat in np.flatnonzero(present & ~hit):
            contested = any(wanted[seat] in (was.cells[other], own) for other, own in wanted.items() if other != seat)
            allowed = [was.cells[seat]] if wanted[seat] is None else [wanted[seat], *[was.cells[seat]] * contested]
            assert now.cells[seat] in allowed
            assert now.headings[seat] == (was.headings[seat] + (chosen[seat] == 6) - (chosen[seat] == 5)) % 4
        if (chosen[hit] > 4).all():  # Those who left the map stood where they were.
            cells = np.where(hit, was.cells, now.cells)
            lit = {
                x for s in np.flatnonzero(firing) for x in beam_cells(env, cells[s], now.headings[s], cells[present])
            }
            assert lit - set(cells[present]) == set(np.flatnonzero(after.zaps))
            assert (hit == present & np.isin(cells, list(lit))).all()
            checked += hit.any()
        if name == "cleanup" and t < 50 and not hit.any():
            cleaning = np.flatnonzero(present & (chosen == 8) & (before.river.cooldowns == 0))
            waste = set(np.flatnonzero(before.river.waste))
            lit = {x for s in cleaning for x in beam_cells(env, now.cells[s], now.headings[s], waste)}
            assert set(np.flatnonzero(after.river.waste)) == waste - lit
    assert checked >= 3


@pytest.mark.parametrize(("name", "picture"), [("harvest", WALLED), ("cleanup", "full")], ids=["walled", "cleanup"])
def test_views(name, picture):
    env, states, timesteps, _ = random_play(name, picture)
    image, active = timesteps.obs.image, timesteps.active
    assert (image[..., 9, 5, 2] == active).all() and (image[..., 2].sum((-1, -2)) == active).all()
    assert not active.all() and not image[~active].any() and not timesteps.obs.vector[~active].any()
    for t, seat in np.argwhere(active[::90, 0]) * (90, 1):
        state, expected = take(states, (t + 1, 0)), np.zeros(image.shape[-3:], bool)
        cells, headings = state.players.cells.tolist(), state.players.headings
        for row, column in np.ndindex(11, 11):
            cell, seen = place(env, cells[seat], headings[seat], 9 - row, column - 5), expected[row, column]
            if cell is None:
                seen[0] = True
                continue
            seen[[1, 2, 8]] = state.apples[cell], cell == cells[seat], state.zaps[cell]
            if cell in cells and cell != cells[seat]:
                seen[[3, 4 + (headings[cells.index(cell)] - headings[seat]) % 4]] = True
            if name == "cleanup":
                waste = state.river.waste[cell]
                seen[9:] = env.layout.where("HFS")[cell] and not waste, waste, state.river.beams[cell]
        np.testing.assert_array_equal(image[t, 0, seat], expected)


def test_contests_are_fair_swaps_fail_and_spawning_is_uniform():
    env, keys = js.make("harvest", map="PPPPP\nA\n", num_agents=4), jax.random.split(jax.random.key(0), 6000)

    def contest(key):
        state = env.reset(key)[0]
        players = state.players._replace(cells=jnp.array([0, 2, 3, 4]), headings=jnp.array([1, 3, 1, 3]))
        return state.players, env.step(key, state._replace(players=players), jnp.ones(4, int))[0].players.cells

    spawned, cells = jax.device_get(jax.jit(jax.vmap(contest))(keys))
    assert ((cells[:, 0] == 1) != (cells[:, 1] == 1)).all() and (cells[:, 0] == 1).mean() == pytest.approx(
        0.5, abs=0.03
    )
    assert (cells[:, 3] == 4).all() and (cells[:, 2] == 3).all()
    np.testing.assert_allclose((spawned.cells[..., None] == np.arange(5)).mean(0), 0.2, atol=0.025)
    np.testing.assert_allclose((spawned.headings[..., None] == np.arange(4)).mean(0), 0.25, atol=0.025)


def test_seats_that_return_together_take_the_free_spawn_cells_uniformly():
    env, keys = js.make("harvest", map="PPPPPP\nA\n", num_agents=5), jax.random.split(jax.random.key(0), 6000)

    def respawn(key):
        players = env.reset(key)[0].players
        away = players._replace(cells=jnp.array([12, 4, 12, 1, 12]), absences=jnp.array([1, 0, 1, 0, 1]))
        return env.respawn(js.Rng(key), away).cells

    cells = np.asarray(jax.jit(jax.vmap(respawn))(keys))
    outcomes, counts = np.unique(cells, axis=0, return_counts=True)
    assert outcomes.tolist() == [[a, 4, b, 1, c] for a, b, c in itertools.permutations([0, 2, 3, 5], 3)]
    assert chisquare(counts).pvalue > 1e-4


def test_the_first_two_seats_of_harvest_start_inside():
    cells = random_play("harvest")[1].players.cells[0]
    assert (np.sort(cells[:, :2]) == [6 * 22 + 6, 6 * 22 + 15]).all() and (cells[:, 2:] >= 13 * 22).all()


def test_social_outcomes():
    tally = Tally.start(4).add(jnp.array([3.0, 0.0, -1.0, 0.0]), 20).add(jnp.array([0.0, 1.0, 0.0, 0.0]), 40)
    assert (tally.equality, tally.sustainability) == (1 - 20 / 32, 30)
    assert (Tally.start(3).equality, Tally.start(3).sustainability) == (1, 0)
    _, states, timesteps, _ = random_play("cleanup")
    totals = {name: value.total.sum() / value.cases.sum() for name, value in timesteps.metrics.items()}
    assert totals["peace"] == pytest.approx((states.players.absences[:-1] == 0).sum(-1).mean())
    assert totals["efficiency"] == pytest.approx(timesteps.raw_reward.sum(-1).mean())
    assert totals["waste_share"] == pytest.approx(states.river.waste[:-1].sum(-1).mean() / 147, rel=1e-4)


def test_the_random_end_comes_every_hundred_steps_after_a_thousand():
    env, keys = js.make("harvest", map="PA\n", num_agents=1, random_end=True), jax.random.split(jax.random.key(0), 4000)

    def ends(key, t):
        return env.step(key, env.reset(key)[0]._replace(t=t - 1), jnp.zeros(1, int))[1].terminated

    shares = jax.jit(jax.vmap(jax.vmap(ends, (0, None)), (None, 0)))(keys, jnp.array([999, 1100, 1099, 4199])).mean(1)
    assert env.horizon == 5000 and shares.tolist() == pytest.approx([0, 0, 0.15, 0.15], abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "PPA\n.Px\n", "num_agents": 2}, "'x' at line 2, column 3"),
        ({"map": "A.P\nP..\n"}, "7 seats need .* line 1, column 3; line 2, column 1"),
        ({"map": "PP\n", "num_agents": 2}, "no apple"),
        ({"map": "\n"}, "none up to line 1"),
        ({"map": "tiny"}, "must be full, small"),
        ({"random_end": True, "horizon": 200}, "horizon=5000"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.make("harvest", **options)

"""Replays recordings of `f1-v0` in jduquevan/advantage-alignment (commit b3b65e1).

docs/games/racing.md lists the original's faults. Each is undone or left out here, where it shows.
"""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.racing import physics, track
from tests.reference.recordings import config_of

ENV = js.make("racing", reward="lane_keeping")
DRIFT = 5e-3  # of float32 from the recordings' float64, over a whole episode

start, step = jax.jit(ENV.start), jax.jit(ENV.step)


@jax.jit
def on_every_lane(points, headings):
    lanes = jax.vmap(track.lane_coordinates)(points)
    return lanes, jax.vmap(track.lane_misfit)(lanes, headings)


def poses(cars):
    return np.column_stack([cars.position, cars.heading, cars.speed])


def near_block(cars):
    """Whether each car's outline is within a step's travel of the block, worked out apart from the game."""
    x, y, heading, speed = np.asarray(cars).T[..., None]
    edge = np.linspace(-1, 1, 101)
    outline = np.concatenate([2.5 * edge + 1j, 2.5 * edge - 1j, 2.5 + 1j * edge, -2.5 + 1j * edge])
    points = (x + 1j * y + outline * np.exp(1j * heading) - complex(-6.52019, -13.7588)) * np.exp(-1j * np.radians(80))
    outside = np.hypot(np.maximum(abs(points.real) - 2.5, 0), np.maximum(abs(points.imag) - 5, 0))
    return (outside <= abs(speed) / 5 + 0.1).any(-1)


def original_observation(cars, lanes, lane, block):
    """Rows for the car, then for its rival and the block unless they are far off or behind, the nearer first."""
    bodies = np.array([[x, y, v * np.cos(h), v * np.sin(h)] for x, y, h, v in cars] + [[*block, 0, 0]])
    obs = np.zeros((2, 3, 5))
    for car in range(2):
        ahead = lanes.along[:, *lane[car]] - lanes.along[car, *lane[car]]
        offsets = bodies - bodies[car]
        seen = [body for body in (1 - car, 2) if np.hypot(*offsets[body, :2]) < 200 and ahead[body] > -10]
        rows = [bodies[car], *offsets[sorted(seen, key=lambda body: abs(ahead[body]))]]
        obs[car, : len(rows)] = [[1, *np.clip(row / [200, 8, 80, 80], -1, 1)] for row in rows]
    return obs.reshape(2, 15)


def check_state(state, recorded, recorded_obs):
    """Returns the cars' coordinates on every lane, and whether they are clear of any tie between lanes."""
    cars, lane = np.array(recorded["cars"]), np.array(recorded["lane"])
    np.testing.assert_allclose(poses(state.cars), cars, atol=DRIFT)
    np.testing.assert_array_equal(state.cars.crashed, recorded["crashed"])

    lanes, misfit = jax.device_get(on_every_lane(np.array([*cars[:, :2], recorded["block"]]), np.append(cars[:, 2], 0)))
    ours = np.column_stack([state.lane.segment, state.lane.lane])
    np.testing.assert_allclose(misfit[[0, 1], *ours.T], misfit[[0, 1], *lane.T], atol=DRIFT)
    obs = original_observation(poses(state.cars), lanes, lane, recorded["block"])
    np.testing.assert_allclose(obs, recorded_obs, atol=DRIFT)
    return lanes, np.array_equal(ours, lane)


def check_rewards(state, timestep, lanes, recorded):
    """The original scores both cars on car 0's lane, and charges each for all four controls before clipping."""
    lane, actions = np.array(recorded["state"]["lane"]), np.array(recorded["actions"])
    own, on_first_lane = lanes.left[[0, 1], *lane.T], lanes.left[:2, *lane[0]]
    centring = 1 / (1 + 4 * own**2) - 1 / (1 + 4 * on_first_lane**2)
    effort = np.linalg.norm(np.clip(actions, -1, 1), axis=1) - np.linalg.norm(actions)
    mended = recorded["rewards"] + np.array(recorded["on_road"]) * (centring - 0.3 * effort) / 2
    clear_of_edge = abs(abs(own) - 2.5) > DRIFT
    np.testing.assert_array_equal(state.lane.on_road[clear_of_edge], np.array(recorded["on_road"])[clear_of_edge])
    np.testing.assert_allclose(timestep.raw_reward[clear_of_edge], mended[clear_of_edge], atol=DRIFT)


@pytest.mark.replays("racing_lap.json", "racing_dynamics.json", "racing_crash.json")
def test_episode(case):
    config_of(case, known=[])
    before = case["initial_state"]
    cars = np.array(before["cars"])
    state, _ = jax.device_get(start(cars[:, :2], cars[:, 2], cars[:, 3]))
    np.testing.assert_allclose(physics.BLOCK_POSITION, before["block"], atol=1e-4)
    np.testing.assert_array_equal(state.cars.cap, before["cap"])
    check_state(state, before, case["initial_obs"])

    crossed_the_line = np.zeros(2, int)
    for recorded in case["steps"]:
        after = recorded["state"]
        state, timestep = jax.device_get(step(jax.random.key(0), state, np.array(recorded["actions"])))
        if (hit := (state.cars.crashed | after["crashed"]) & near_block(after["cars"])).any():
            # The original's block is shoved aside, and its corners can be driven through.
            assert ((state.cars.crashed | state.cars.push.any(-1)) >= after["crashed"]).all()
            np.testing.assert_allclose(poses(state.cars)[~hit], np.array(after["cars"])[~hit], atol=DRIFT)
            break
        lanes, same_lanes = check_state(state, after, recorded["obs"])
        if same_lanes:
            check_rewards(state, timestep, lanes, recorded)
        assert recorded["terminated"] == state.cars.crashed[0]
        assert timestep.terminated == all(after["crashed"])

        # The original's leader ignores laps, so its caps are right only while both cars are on the same one.
        old, new = np.array(before["lane"])[:, 0], np.array(after["lane"])[:, 0]
        crossed_the_line += 1 * ((old >= 7) & (new == 0)) - ((old == 0) & (new >= 7))
        if crossed_the_line[0] == crossed_the_line[1] and same_lanes:
            np.testing.assert_array_equal(state.cars.cap, after["cap"])
        state = state._replace(cars=state.cars._replace(cap=np.float32(after["cap"])))
        before = after

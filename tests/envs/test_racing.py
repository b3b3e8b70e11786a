"""What the race adds to the original's physics, which tests/reference replays."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.arrays import take
from jaxmarl_social.envs.racing import physics, track, view

KEY = jax.random.key(0, impl="philox4x32")  # compiles faster than the default
STEPS = 200
ENV = js.make("racing", horizon=STEPS)
SCRIPTED = np.inf  # in place of a control: let the careful driver choose it
PARKED = (200, 200, 0, 0)


@functools.partial(jax.jit, static_argnums=0)
def _drive(env, cars, controls, pole):
    def step(carry, control):
        state, timestep = carry
        chosen = jax.vmap(env.strategies["careful_driver"].choose)(timestep.obs, None)
        carry = env.step(KEY, state, jnp.where(control == SCRIPTED, chosen, control))
        return carry, carry

    return jax.lax.scan(step, env.start(cars[:, :2], cars[:, 2], cars[:, 3], pole), controls)[1]


def drive(cars, *phases, env=ENV, pole=0):
    """States and timesteps from `cars` (x, y, heading, speed), with `phases` of (first step, controls)."""
    controls = np.zeros((STEPS, 2, 2), np.float32)
    for first, control in phases:
        controls[first:] = control
    return jax.device_get(_drive(env, np.array(cars, np.float32), controls, pole))


def final(timesteps, metric):
    total, cases = timesteps.metrics[metric]
    end = timesteps.done.argmax()
    assert not cases[:end].any()
    return total[end] / cases[end]


GRID = [(62, 0, 0, 10), (62, 5, 0, 10)]


def test_the_grid_order_is_a_fair_draw():
    state = jax.device_get(jax.jit(lambda keys: jax.vmap(ENV.reset)(keys)[0])(jax.random.split(KEY, 2000)))
    assert abs(state.pole.mean() - 0.5) < 0.04
    np.testing.assert_array_equal(state.cars.position, [np.array(GRID)[[pole, 1 - pole], :2] for pole in state.pole])


def test_careful_drivers_lap_and_earn_the_distance():
    states, timesteps = drive(GRID, (0, SCRIPTED))
    assert final(timesteps, "finished_lap").all() and not final(timesteps, "crashed").any()
    assert not timesteps.metrics["off_track"].total.any()
    assert abs(track.LAP - (348 + 382) / 2) < 1
    driven = np.linalg.norm(np.diff(states.cars.position, axis=0), axis=-1).sum(0)
    np.testing.assert_allclose(10 * timesteps.reward.sum(0), driven, rtol=0.05)
    np.testing.assert_allclose(10 * timesteps.reward.sum(0), track.LAP * final(timesteps, "laps"), rtol=1e-4)


def test_swapping_the_seats_swaps_everything():
    controls = np.array([(1, 0.1), (0.5, -0.1)])
    _, ours = drive(GRID, (0, controls))
    _, swapped = drive(GRID[::-1], (0, controls[::-1]), pole=1)
    assert ours.terminated.any()
    np.testing.assert_allclose(ours.obs.vector, swapped.obs.vector[:, ::-1], atol=1e-4)
    np.testing.assert_allclose(ours.reward, swapped.reward[:, ::-1], atol=1e-4)


def test_ground_is_paid_once():
    shuttle = [(first, ((-1) ** (first // 20 + 1), 0)) for first in range(0, STEPS, 20)]
    states, timesteps = drive([(62, 0, 0, 10), PARKED], *shuttle)
    x = states.cars.position[:, 0, 0]
    assert np.abs(np.diff(x)).sum() > 150
    assert 10 * timesteps.reward[:, 0].sum() == pytest.approx(x.max() - 62, abs=1e-3)


def test_driving_the_wrong_way_earns_nothing():
    _, timesteps = drive([(90, 0, np.pi, 10), (80, 5, 0, -10)])
    assert not timesteps.reward.any()


@pytest.mark.parametrize("speed", [5, 40])
def test_cutting_across_earns_nothing(speed):
    """From the hairpin's entry straight over the infield to its exit, where the road runs the other way."""
    states, timesteps = drive([(122, -24, np.pi, speed), PARKED])
    on_track = timesteps.metrics["off_track"].total[:, 0] == 0
    left = on_track.argmin()
    assert on_track[left:].any() and (states.road.along[left:, 0] > states.frontier[-1, 0] + 50).any()
    assert not timesteps.reward[left:].any()


def test_a_hop_between_neighbouring_stretches_earns_nothing():
    states, timesteps = drive([(70, -2, -np.pi / 2, 40), PARKED])
    assert timesteps.metrics["off_track"].total[0, 0] == 0 and states.road.along[0, 0] > 150
    assert not timesteps.reward.any()


def test_a_car_that_left_the_track_earns_again_once_it_has_gone_back():
    phases = (0, (0, 0)), (6, (-1, 0)), (26, (0, 0)), (30, SCRIPTED)
    _, timesteps = drive([(62, 5, 0.5, 10), PARKED], *phases)
    off_track = timesteps.metrics["off_track"].total[:, 0] == 1
    assert off_track.any() and not timesteps.reward[off_track].any()
    assert final(timesteps, "finished_lap").tolist() == [1, 0]


def test_retiring_off_track():
    cars = [(62, 5, 0.5, 10), (62, 0, -0.5, 10)]
    assert not drive(cars)[1].terminated[:5].any()
    _, timesteps = drive(cars, env=ENV.replace(retire_off_track=True))
    assert timesteps.terminated.argmax() == 3 and final(timesteps, "crashed").all()


def towards_block(left, speed):
    """A car 20 m before the block, `left` of its centre."""
    forward = np.exp(1j * np.radians(80))
    start = complex(*physics.BLOCK_POSITION) + (-20 + 1j * left) * forward
    return start.real, start.imag, np.radians(80), speed


@pytest.mark.parametrize(("left", "crashes"), [(0, True), (5.9, True), (6.1, False)])
@pytest.mark.parametrize("speed", [3, 40])
def test_the_block_is_solid_to_its_corners(left, crashes, speed):
    states, timesteps = drive([towards_block(left, speed), PARKED])
    assert final(timesteps, "crashed").tolist() == [crashes, False]
    assert timesteps.active[-1].tolist() == [not crashes, True] and not timesteps.terminated.any()
    assert not timesteps.reward[states.cars.crashed].any()


def test_the_leader_keeps_its_lead_over_the_line():
    states, _ = drive([(33, 2, -0.4, 10), (18, 7, 0, 10)], (0, SCRIPTED))
    assert states.lane.segment[7].tolist() == [0, 8]
    assert (states.cars.cap[:16] == [40, 50]).all()


def test_controls_are_clipped():
    wild, tame = drive(GRID, (0, [(7, np.nan), (-np.inf, 3)])), drive(GRID, (0, [(1, 0), (-1, 1)]))
    jax.tree.map(np.testing.assert_array_equal, wild, tame)


def test_a_car_sees_its_place_the_rival_and_the_block():
    _, timesteps = drive([towards_block(0, 0), (-30, -30, 0, 0)])
    seen = view.read(take(timesteps.obs, (0, 0)))
    assert timesteps.obs.vector.shape[-1] == sum(view.WIDTHS)
    np.testing.assert_allclose(seen.block, [np.sqrt(0.5), 0], atol=1e-5)
    assert seen.road_to_block > 0 and seen.rival[1] > 0.5

    _, timesteps = drive([(62, 0, 0, 0), (77, 0, np.pi / 2, 0)])
    first, second = (view.read(take(timesteps.obs, (0, seat))) for seat in range(2))
    np.testing.assert_allclose(
        first.road_ahead * np.repeat(view.LOOKAHEAD, 2), [5, 2.5, 10, 2.5, 20, 2.5, 35, 2.5], atol=0.05
    )
    np.testing.assert_allclose(
        [first.rival, second.rival, second.road_direction], [(0.6, 0), (0, 0.6), (0, -1)], atol=1e-5
    )
    np.testing.assert_allclose(
        [first.left_of_middle, first.road_to_rival, second.road_to_rival], [[-0.5], [0.6], [-0.6]], 1e-5
    )


def test_the_middle_of_the_road_agrees_with_the_lanes():
    along = np.linspace(0, track.LAP, 500, endpoint=False)
    _, road = jax.device_get(jax.jit(jax.vmap(lambda s: track.locate(track.middle_of_road(s), 0.0)))(along))
    assert road.distance.max() < 0.01
    assert np.median(abs(road.along - along)) < 0.05

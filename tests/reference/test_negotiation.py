"""Replays recordings of jduquevan/advantage-alignment (commits b3b65e1 and e99df9c)."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.negotiation import NegotiationState, Round
from tests.reference.recordings import config_of

pytestmark = pytest.mark.usefixtures("unoptimised")

SHARES = {"divide_when_above": "capped", "proportion": "proportional"}
KEY = jax.random.key(0, impl="philox4x32")  # compiles faster than the default


def assert_close(ours, recorded):
    np.testing.assert_allclose(ours, recorded, rtol=1e-5, atol=1e-5)


def column(rows, name):
    return np.array([row[name] for row in rows])


@jax.jit
def play(env, rounds, round_length, turn, actions):
    """Each new round is a random draw, so it is taken from `rounds` (one more than the steps) and not compared."""

    def step(state, inputs):
        action, recorded = inputs
        stepped, timestep = env.step(KEY, state, action)
        state = stepped._replace(round=recorded)
        return state, (stepped, timestep, env.observe(state).vector)

    first, later = (jax.tree.map(lambda field, rows=rows: field[rows], rounds) for rows in (0, slice(1, None)))
    state = NegotiationState(first, jnp.zeros((2, 3)), turn, round_length, jnp.int32(0))
    return env.observe(state).vector, *jax.lax.scan(step, state, (actions, later))[1]


def replay(name, case, **options):
    """Checks rewards and states. Returns our observations and the recorded ones, [1 + steps, seats, blocks, items]."""
    own = ["prop_mode", "obs_mode"] if name == "negotiation" else ["normalize_rewards"]
    config, steps = config_of(case, ["sampling_type", "max_turns", *own]), case["steps"]
    assert config.get("obs_mode", "raw") == "raw", "the game offers no other observation"
    turns = config["max_turns"]
    options |= {"min_turns": turns["lower"], "mean_turns": turns["mean"], "max_turns": turns["upper"]}
    env = js.make(name, sampling=config["sampling_type"], horizon=len(steps), **options)
    states = [case["initial_state"], *column(steps, "next_state")]
    pool, utilities = (column(states, field).astype(np.float32) for field in ("pool", "utilities"))
    rounds = Round(pool, utilities, np.zeros((len(states), 2), bool))
    inputs = env, rounds, case["round_length"], states[0]["turn"], column(steps, "actions")
    first_obs, stepped, timesteps, obs = jax.device_get(play(*inputs))

    paid = column(steps, "round_done")
    assert_close(timesteps.raw_reward, column(steps, "rewards"))
    np.testing.assert_array_equal(stepped.turn, column(states[1:], "turn"))
    np.testing.assert_array_equal(timesteps.metrics["efficiency"].cases, paid)
    assert_close(stepped.round.pool[~paid], pool[1:][~paid])
    assert_close(stepped.round.utilities[~paid], utilities[1:][~paid])
    assert_close(timesteps.obs.vector[~paid], obs[~paid])
    assert not timesteps.done[:-1].any()

    ours = np.concatenate([first_obs[None], obs])[..., :15]
    recorded = np.array([case["initial_obs"], *column(steps, "obs")])
    return ours.reshape(len(states), 2, -1, 3), recorded.reshape(len(states), 2, -1, 3)


@pytest.mark.replays("negotiation_continuous.json")
def test_continuous(case):
    assert_close(*replay("negotiation", case, share=SHARES[case["config"]["prop_mode"]]))


@pytest.mark.replays("negotiation_ratio.json")
def test_ratio(case):
    ours, recorded = replay("negotiation_ratio", case, normalise=case["config"]["normalize_rewards"])
    # The original hides the other's claim. What we add is what it shows to the other seat.
    assert_close(10 * ours, np.concatenate([recorded, recorded[:, ::-1, 1:]], axis=2))


@pytest.mark.replays("negotiation_discrete.json")
def test_strict(case):
    ours, recorded = replay("negotiation_strict", case, normalise=case["config"]["normalize_rewards"])
    assert_close(10 * ours[:, :, 4], recorded[:, :, 2])
    # The original shows the pool and utilities of the step before, even when that step ended the round.
    assert_close(10 * np.concatenate([ours[:1], ours[:-1]])[:, :, :2], recorded[:, :, :2])

"""A pool of snapshots of several learners, and shaping advantages that users extend."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.learners.parts.lineup import current

IPD, POOL = js.make("ipd"), {"size": 2, "every": 1, "groups": 2}
SMALL = {"network": {"hidden": [2]}, "epochs": 1, "minibatches": 1}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_each_learner_meets_snapshots_of_the_other():
    mixed = js.Mixed(env=IPD, learners=[js.OnPolicy(**SMALL)] * 2, pool=POOL, num_envs=2, rollout_steps=2)
    assert current(mixed.lineup, 2).tolist() == [[True, False], [False, True]]
    state, _ = jax.jit(lambda key: mixed.step(mixed.init(key)))(jax.random.key(0))
    for stored, (weights,) in zip(state.snapshots.stored, state.weights, strict=True):
        newest = jax.tree.map(lambda x: x[1], stored)
        jax.tree.map(np.testing.assert_array_equal, newest, weights.actor | {"critic": weights.critic})


@pytest.mark.parametrize(("other", "problem"), [("grim", "cannot be combined"), ("lola", "takes_pool")])
def test_a_pool_needs_every_entry_to_take_one(other, problem):
    with pytest.raises(js.ConfigError, match=f"pool: .*{problem}"):
        js.Mixed(env=IPD, learners=["ppo", other], pool=POOL)


class Reciprocal(js.Alignment):
    def __call__(self, experience, carry):
        return experience.past_sum(experience.reward, 1.0, carry)


def rewards_of_one(seats):
    ones, never = np.ones((3, 2, seats), np.float32), np.zeros((3, 2), bool)
    return js.Experience(ones, ones, ones, never, never, np.arange(3)[:, None] + never, 0.9, 1.0)


def test_a_subclass_of_alignment_with_its_own_formula_keeps_the_default_carry_of_two_seats():
    sums, carry = Reciprocal()(rewards_of_one(2), Reciprocal().initial_carry(2, 2))
    assert sums[:, 0, 0].tolist() == [0, 1, 2] and carry.tolist() == [[3, 3], [3, 3]]
    with pytest.raises(js.ConfigError, match="initial_carry"):
        Reciprocal()(rewards_of_one(3), Reciprocal().initial_carry(2, 3))

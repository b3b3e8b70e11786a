"""Actions whose parts differ in size or in bounds."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.spaces import Space
from jaxmarl_social.evaluation.evaluators import default_evaluators, measure_all


class Aim(js.Env):
    """Each seat earns the sum of its action's parts."""

    symmetric = True

    horizon: int = js.static(2)
    space: Space = js.static()

    @property
    def action_space(self):
        return self.space

    def reset(self, key):
        return jnp.int32(0), self.timestep(js.Observation(vector=jnp.ones((2, 1))), 0)

    def step(self, key, state, actions):
        return state + 1, self.timestep(js.Observation(vector=jnp.ones((2, 1))), state + 1, actions.sum(-1))


UNEVEN, BOUNDED = js.Discrete(choices=(4, 2)), js.Box(low=(0, -10), high=(1, 30))


def test_samples_cover_each_part_and_nothing_else():
    key = jax.random.key(0)
    assert [set(part.tolist()) for part in UNEVEN.sample(key, (500,)).T] == [{0, 1, 2, 3}, {0, 1}]
    drawn = BOUNDED.sample(key, (4000,))
    np.testing.assert_allclose([drawn.min(0), drawn.max(0)], [BOUNDED.low, BOUNDED.high], atol=0.1)
    assert Aim(space=UNEVEN).reset(key)[1].action_mask[1].tolist() == [[True] * 4, [True, True, False, False]]


def test_a_space_has_one_config_however_it_is_written():
    assert js.Discrete(choices=[3, 3]).to_config() == {
        "name": "discrete",
        "parts": 2,
        "choices": 3,
        "pointer_after": None,
    }
    assert js.Box(low=np.zeros(2), high=[1, 1]).to_config() == {"name": "box", "parts": 2, "low": 0.0, "high": 1.0}
    for space in (UNEVEN, BOUNDED):
        assert Space.from_config(space.to_config()) == space == space.replace()
    assert js.Discrete(choices=4, parts=2) != UNEVEN


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (js.Discrete, {"choices": (3, 0)}, "choices: must be at least 1"),
        (js.Discrete, {"choices": ()}, "choices: must list a value for at least one part"),
        (js.Discrete, {"choices": (3, 2), "parts": 3}, "choices: must list a value for each of the 3 parts"),
        (js.Box, {"low": (0, 0), "high": (1, 2, 3)}, "high: must list a value for each of the 2 parts"),
        (js.Box, {"low": (0, 2)}, "low: must not exceed"),
        (js.Box, {}, "parts: is required"),
    ],
)
def test_a_bad_space_is_refused(kind, options, message):
    with pytest.raises(js.ConfigError, match=message):
        kind(**options)


def test_an_untrained_policy_plays_around_the_middle_of_each_part():
    env, policy = Aim(space=BOUNDED), js.NetworkPolicy(network=js.MLP(hidden=()), action_space=BOUNDED)
    with jax.numpy_rank_promotion("raise"):
        params = jax.tree.map(jnp.zeros_like, jax.eval_shape(policy.init, jax.random.key(0), env.observation_space))
        dist = policy(params, None, env.reset(None)[1].obs, None)[0]
    np.testing.assert_allclose([dist.mean()[0], dist.stddev()[0]], [[0.5, 10], [0.5, 20]])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "space"),
    [
        (js.OnPolicy, UNEVEN),
        (js.OnPolicy, BOUNDED),
        (js.QLearning, UNEVEN),
        (js.MADDPG, BOUNDED),
        *(pytest.param(learner, UNEVEN, marks=pytest.mark.exhaustive) for learner in (js.MADDPG, js.LOLA, js.NFSP)),
    ],
)
def test_learners_and_evaluators_trace(learner, space):
    algorithm = learner(env=Aim(space=space))

    def train(key):
        state = algorithm.step(algorithm.init(key))[0]
        return measure_all(default_evaluators(algorithm.env), algorithm.agents(state), [], key, False)

    assert "self_play/reward" in jax.eval_shape(train, jax.random.key(0))

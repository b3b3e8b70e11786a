import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js

KEY = jax.random.key(0)


def first_step(wrapper, options, paid):
    env = js.make("matrix", payoffs=np.broadcast_to(paid, (*[4] * len(paid), len(paid))), wrappers={wrapper: options})
    return env.step(KEY, env.reset(KEY)[0], jnp.zeros(len(paid), int))[1]


@pytest.mark.parametrize(
    ("wrapper", "options", "paid", "expected"),
    [
        ("inequity_aversion", {}, [-3, 0], [-18, -0.15]),
        ("inequity_aversion", {"alpha": [1, 2, 3], "beta": 0.5}, [0, 2, 6], [-4, 2 - 4 - 0.5, 6 - 2.5]),
        ("svo", {}, [1, 0], [0.6073, -0.3927]),
        ("svo", {"angle": 90}, [0, 0], [0, 0]),
        ("svo", {}, [-1, -1], [-1, -1]),
        ("svo", {}, [0, -3], [-0.3927, -3.3927]),
        ("svo", {"angle": 0}, [0, -3], [0, -3.7854]),
        ("svo", {"angle": 90}, [-1, -(3**0.5)], [-1 - np.pi / 6, -(3**0.5) - np.pi / 12]),
        ("svo", {"offset": 0}, [-1, -1], [-1 - np.pi / 2] * 2),
        ("svo", {"offset": 3}, [-2, -3], [0.6073 - 3, -0.3927 - 3]),
        ("reward_exchange", {"self_interest": 0.25}, [4, 0, 8], [4, 4.5, 3.5]),
    ],
)
def test_worked_values_change_only_what_is_learned(wrapper, options, paid, expected):
    timestep = first_step(wrapper, options, paid)
    np.testing.assert_allclose(timestep.reward, expected, atol=1e-4)
    np.testing.assert_array_equal(timestep.raw_reward, np.float32(paid))


@pytest.mark.parametrize("wrapper", ["inequity_aversion", "svo", "reward_exchange"])
@pytest.mark.parametrize("paid", [-2, 0, 3])
def test_equal_rewards_of_any_sign_cost_nothing_by_default(wrapper, paid):
    np.testing.assert_allclose(first_step(wrapper, {}, [paid] * 3).reward, paid, atol=1e-6)


def test_seats_see_the_traces_their_own_first():
    np.testing.assert_allclose(np.sinh(first_step("svo", {}, [1, 2]).obs.vector[:, -2:]), [[1, 2], [2, 1]], 1e-5)


def test_the_transform_equals_the_wrapper_across_rollouts_and_episodes():
    options = {"alpha": [1.0, 2.0], "decay": 0.5}
    env = js.make("ipd", horizon=3, wrappers={"inequity_aversion": options})
    hook, players = (
        js.RewardTransform.from_config({"name": "inequity_aversion", **options}),
        [js.scripted_agent(env, "random")],
    )

    def rollout(carry, key):
        games, steps = js.collect(env, players, carry[0], key, 4)
        reward, state = hook(steps._replace(after=steps.after._replace(reward=steps.after.raw_reward)), carry[1])
        return (games, state), (reward, steps.after.reward, steps.after.raw_reward)

    start = js.start_games(env, players, KEY, 8), hook.init(KEY, env, 8)
    transformed, wrapped, raw = jax.lax.scan(rollout, start, jax.random.split(KEY, 2))[1]
    np.testing.assert_allclose(transformed, wrapped, 1e-6)
    assert (wrapped < raw).any() and not env.symmetric


@pytest.mark.slow
def test_cooperation_is_learned_below_a_self_interest_of_two_thirds():
    def ppo(share):
        exchange = [{"name": "reward_exchange", "self_interest": share}]
        return js.OnPolicy(
            env=js.make("ipd", horizon=1), network=js.MLP(hidden=()), lr=0.05, gamma=0.0, reward_transforms=exchange
        )

    final = js.train_agents([ppo(0.55), ppo(0.8)], seeds=1, updates=60, evaluators=[], log_every=30).rows[-2:]
    np.testing.assert_allclose([row["train/reward_0"] for row in final], [-1, -2], atol=0.1)


def test_a_list_needs_one_for_each_seat():
    with pytest.raises(
        js.ConfigError, match=r"wrappers\.svo\.angle: must be one number, or one for each of the 2 seats"
    ):
        js.make("ipd", wrappers={"svo": {"angle": [0, 45, 90]}})

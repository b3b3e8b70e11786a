"""What a program that only plays the games can count on."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from runpy import run_path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs.contract import random_play
from tests.marks import distinct_games

KEY = jax.random.key(0)
PPO = Path(__file__).parents[2] / "docs" / "examples" / "ppo.py"
SMALL = {name: {"map": "small", "num_agents": 2, "ahead": 3, "side": 1} for name in ("harvest", "cleanup")}


class Blank(js.Env):
    horizon: int = js.static(3)
    action_space = js.Discrete(choices=2)

    def reset(self, key):
        return jnp.int32(0), self.timestep(js.Observation(vector=jnp.ones((2, 1))), 0)

    def step(self, key, state, actions):
        return state + 1, self.timestep(js.Observation(vector=jnp.ones((2, 1))), state + 1, actions)


class Painted(Blank):
    def draw(self, state, canvas):
        canvas.frame(0, 2, 0, 1)
        canvas.box((state + 0.5, 0.5), (1, 1), "#ff0000")


class Threshold(Blank):
    """It takes a number, and hands its parent a choice."""

    action_space = js.Box(parts=1)

    def step(self, key, state, actions):
        return super().step(key, state, actions[:, 0] > 0)


@pytest.mark.parametrize("leading", [(), (2,), (4, 3, 2)])
def test_flat_joins_every_field_but_the_links(leading):
    fields = [np.arange(2), np.eye(2, dtype=bool)[..., None], np.full((1, 2), 7, np.int8), np.array([[8.0], [9.0]])]
    obs = js.Observation(*(np.broadcast_to(x, (*leading, *x.shape)) for x in [*fields, np.ones(2, bool)]))
    assert obs.flat().dtype == np.float32 and obs.flat().shape == (*leading, 10)
    assert (obs.flat() == np.broadcast_to([0, 1, 1, 0, 0, 1, 7, 7, 8, 9], (*leading, 10))).all()


@pytest.mark.slow
@pytest.mark.usefixtures("unoptimised")
@pytest.mark.parametrize("name", distinct_games())
def test_every_game_takes_its_sample_and_is_flattened_and_rendered(name):
    env = js.make(name, **SMALL.get(name, {}))

    @jax.jit
    def play(key):
        start, _ = env.reset(key)
        state, timestep = env.step(key, start, env.action_space.sample(key, (env.num_agents,)))
        return start, state, timestep.obs.flat()

    start, state, features = play(KEY)
    width = sum(field.size for field in jax.tree.leaves(env.observation_space._replace(links=None)))
    assert features.shape == (env.num_agents, width) and features.dtype == np.float32
    first, second = env.render(start), env.render(state)
    assert first.dtype == np.uint8 and first.ndim == 3 and first.shape[-1] == 3 and first.shape == second.shape
    assert (first != second).any()


def test_a_mask_gives_the_shape_of_a_sample_and_its_legal_actions():
    space = js.make("prisoners_buddy").action_space
    mask = np.broadcast_to([[True, True, False, False], [False, True, False, True]], (50, 5, 2, 4))
    actions = np.asarray(space.sample(KEY, mask=mask))
    assert actions.shape == (50, 5, 2) and set(actions[..., 0].flat) == {0, 1} and set(actions[..., 1].flat) == {1, 3}
    with pytest.raises(js.ConfigError, match="mask="):
        space.sample(KEY, mask)


@pytest.mark.parametrize(("name", "shape"), [("ipd", ()), ("prisoners_buddy", (2,)), ("negotiation", (3,))])
def test_a_sample_is_one_seats_action(name, shape):
    assert js.make(name).action_space.sample(KEY).shape == shape


@pytest.mark.parametrize(
    ("env", "shape"),
    [
        (js.make("coin_game"), ()),
        (js.make("ipd"), (3,)),
        (js.make("negotiation"), (3,)),
        (js.make("coin_game", wrappers=["noise"]), ()),
        (js.make("two_step", wrappers=["groups"]), (2,)),
        (js.make("ipd", wrappers=["summed_rewards"]), (8, 2)),
        (Blank(), (1,)),
    ],
)
def test_a_wrong_shape_of_actions_is_refused(env, shape):
    with pytest.raises(js.ConfigError, match=r"actions: must be an array of the shape \["):
        jax.eval_shape(lambda: env.step(KEY, env.reset(KEY)[0], jnp.zeros(shape, int)))


def test_a_subclass_may_hand_its_parent_another_form_of_action():
    assert Threshold().step(KEY, 0, [[0.5], [-0.5]])[1].reward.tolist() == [1, 0]


def test_a_users_game_is_rendered_inside_wrappers():
    env = js.Wrapper.from_config("episode_returns", env=Painted())
    state, _ = env.reset(KEY)
    frame = env.render(state)
    assert frame.shape == (210, 420, 3) and frame[100, [100, 300]].tolist() == [[255, 0, 0], [255, 255, 255]]
    with pytest.raises(js.ConfigError, match="state of one game"):
        env.render(jax.tree.map(lambda x: x[None], state))
    with pytest.raises(js.ConfigError, match="Blank has no pictures, as it does not define `draw"):
        Blank().render(0)


def test_a_wrapped_game_without_a_board_has_the_picture_of_the_bare_one():
    env = js.make("ipd", wrappers=["noise", "episode_returns"])
    np.testing.assert_array_equal(env.render(env.reset(KEY)[0]), js.make("ipd").render(0))


def test_episode_returns_are_the_sums_of_the_raw_rewards_of_each_episode():
    env = js.make("ipd", wrappers={"random_horizon": {"between": [1, 4]}, "summed_rewards": {}, "episode_returns": {}})
    played = jax.device_get(jax.jit(partial(random_play, games=8, steps=20))(env, KEY))
    returns, lengths = np.zeros((8, 2)), np.zeros(8)
    for t, done in enumerate(played.done):
        returns, lengths = returns + played.raw_reward[t], lengths + 1
        np.testing.assert_array_equal(played.metrics["episode_return"].total[t], done[:, None] * returns)
        np.testing.assert_array_equal(played.metrics["episode_length"].total[t], done * lengths)
        returns[done], lengths[done] = 0, 0
    assert played.metrics["episode_return"].cases[..., 0].sum() == played.done.sum() > 40


@pytest.mark.slow
def test_playing_and_rendering_import_no_learner_and_no_command():
    code = f"""
import runpy, sys, jax, jaxmarl_social as js
runpy.run_path({str(PPO)!r})
env = js.make("ipd", wrappers=["episode_returns"])
env.render(env.reset(jax.random.key(0))[0])
print([name for name in ("hydra", "distrax", "matplotlib", "jaxmarl_social.agents") if name in sys.modules])
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.slow
def test_the_ppo_in_one_file_earns_far_more_than_random_play():
    env = js.make("coin_game", wrappers=["summed_rewards", "episode_returns"])
    _, curve = run_path(str(PPO))["train"](env, jax.random.key(1000), updates=100)
    returns = jax.jit(partial(random_play, games=256, steps=50))(env, jax.random.key(1000)).raw_reward.sum(0)
    assert abs(returns.mean()) < 0.5 and jnp.nanmean(curve[-10:]) > 8

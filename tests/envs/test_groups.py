import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.envs import env_config
from jaxmarl_social.envs.wrappers.groups import Groups

pytestmark = pytest.mark.usefixtures("unoptimised")

KEY = jax.random.key(0)


class Echo(js.Env):
    """Four seats with every field of an observation. Seat i is paid `10^i` times its action, and may not play i."""

    num_agents: int = js.static(4)
    horizon: int = js.static(3)

    @property
    def action_space(self):
        return js.Discrete(choices=5)

    @property
    def teams(self):
        return ((0, 1, 3), (2,))

    @property
    def strategies(self):
        def total(obs, memory):
            return memory + sum(field.sum() * weight for field, weight in zip(obs, (1, 2, 3, 5, 7), strict=True))

        return {"sum": js.Strategy(lambda _, memory: memory[0] * jnp.ones(5), total, memory_size=1)}

    def reset(self, key):
        return jnp.int32(0), self._show(0, 0.0)

    def step(self, key, state, actions):
        return state + 1, self._show(state + 1, actions * 10.0 ** np.arange(4))

    def _show(self, t, reward):
        shapes = [(4, 2), (4, 3, 3, 2), (4, 3, 2), (4, 5, 2)]
        fields = [1 + jnp.arange(np.prod(shape), dtype=jnp.float32).reshape(shape) for shape in shapes]
        obs, hidden = js.Observation(*fields, jnp.tri(4, dtype=bool)), js.Observation(vector=-fields[0])
        mask, active = ~np.eye(4, 5, dtype=bool), np.arange(4) < 2
        return self.timestep(obs, t, reward, action_mask=mask, active=active, critic_obs=hidden)


UNEVEN = Groups(env=Echo(), seats=[[3, 0]])


def test_groups_come_first_and_smaller_ones_are_padded_and_masked():
    inner = jax.device_get(jax.jit(Echo().reset)(KEY)[1])
    shown = jax.device_get(jax.jit(UNEVEN.step)(KEY, 0, np.array([[4, 1], [2, 3], [3, 3]]))[1])
    assert (UNEVEN.num_agents, UNEVEN.teams, UNEVEN.symmetric) == (3, ((0, 1), (2,)), False)
    assert UNEVEN.action_space == js.Discrete(choices=5, parts=2)
    np.testing.assert_array_equal(shown.reward, [4001, 20, 300])
    np.testing.assert_array_equal(shown.raw_reward, shown.reward)
    np.testing.assert_array_equal(shown.metrics["member_reward"].total, [1, 20, 300, 4000])
    np.testing.assert_array_equal(shown.active, [True, True, False])
    np.testing.assert_array_equal(shown.action_mask[0], inner.action_mask[[3, 0]])
    np.testing.assert_array_equal(shown.action_mask[1], [inner.action_mask[1], np.arange(5) == 0])
    np.testing.assert_array_equal(shown.critic_obs.vector, [[-7, -8, -1, -2], [-3, -4, 0, 0], [-5, -6, 0, 0]])
    np.testing.assert_array_equal(shown.obs.image[0], np.concatenate(inner.obs.image[[3, 0]], -1))
    rows = np.concatenate([inner.obs.vector, inner.obs.others.reshape(4, -1), inner.obs.links], -1)
    np.testing.assert_array_equal(shown.obs.vector[:2], [[*rows[3], *rows[0]], [*rows[1], *0 * rows[1]]])


def test_each_member_follows_a_strategy_on_its_own_observation_and_memory():
    def wishes(env, memory):
        strategy, obs = env.strategies["sum"], env.reset(KEY)[1].obs
        return jax.vmap(strategy.choose)(obs, jax.vmap(strategy.remember)(obs, memory))

    alone = jax.jit(wishes)(Echo(), np.arange(4.0)[:, None])
    grouped = jax.jit(wishes)(UNEVEN, np.array([[3.0, 0], [1, 0], [2, 0]]))
    np.testing.assert_array_equal(np.array(grouped).reshape(6, 5)[[1, 2, 4, 0]], alone)


@pytest.mark.slow
@pytest.mark.parametrize("env", [UNEVEN, js.make("negotiation", wrappers={"groups": {"seats": [[1, 0]]}})])
def test_contract(env):
    js.check_env(env, games=2, steps=4)


def test_by_default_each_team_is_a_group():
    env = js.make("two_step", wrappers=["groups"])
    state, _ = env.reset(KEY)
    for _ in range(2):
        state, timestep = jax.jit(type(env).step)(env, KEY, state, np.ones((1, 2), np.int32))
    assert timestep.reward.tolist() == [8]
    assert js.make(**env_config(env)) == env


@pytest.mark.slow
@pytest.mark.parametrize("name", js.list_envs())
def test_any_game_can_be_one_group(name):
    seats = js.make(name).num_agents
    env = js.make(name, wrappers={"groups": {"seats": [list(range(seats))]}})
    actions = jax.eval_shape(lambda: env.action_space.sample(KEY, (1,)))
    timestep = jax.eval_shape(lambda actions: env.step(KEY, env.reset(KEY)[0], actions)[1], actions)
    assert all(x.shape[0] == 1 for x in jax.tree.leaves((timestep.obs, timestep.action_mask, timestep.reward)))


@pytest.mark.parametrize(
    ("seats", "message"),
    [
        ([[0, 1], [1]], r"groups \[0, 1\] and \[1\] overlap in seat 1"),
        ([[0, 0]], "names seat 0 twice"),
        ([[0, 2]], r"group \[0, 2\] names seat 2, but the seats are 0 to 1"),
        ([[-1]], "names seat -1"),
        ([[0], []], "at least one seat in each"),
        ([0, 1], "must be a list"),
    ],
)
def test_bad_groups_are_refused_by_name(seats, message):
    with pytest.raises(js.ConfigError, match=f"wrappers.groups.seats: .*{message}"):
        js.make("two_step", wrappers={"groups": {"seats": seats}})

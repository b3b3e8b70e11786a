"""What a CPU skips or rearranges changes no number, and an accelerator never waits for the host."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.core.xla.fusion import materialise
from jaxmarl_social.envs.strategies import follow
from jaxmarl_social.envs.wrappers.random_horizon import RandomHorizon
from tests.envs.checks import played
from tests.marks import needs_cpu

pytestmark = pytest.mark.usefixtures("unoptimised")

KEY = jax.random.key(0)
SELDOM = {"random_horizon": {"stop_chance": 0.05}}


def on_both(function):
    with tracing_for("gpu"):
        elsewhere = function()
    return function(), elsewhere


def assert_close(first, second):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), first, second)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in js.list_envs()),
        ("spread", {"num_agents": 5, "link_dropout": 0.1}),
        ("ipd", {"wrappers": {**SELDOM, "rusp": {"alpha": 0.5}, "scripted_seat": {"strategy": "grim"}}}),
    ],
)
def test_an_accelerator_gets_no_branch_and_no_loop_of_unknown_length(name, options):
    env = js.make(name, **options)

    def play(key):
        state, first = env.reset(key)
        for strategy in env.strategies.values():
            follow(
                strategy, env.action_space, *take((first.obs, first.action_mask), 0), jnp.zeros(strategy.memory_size)
            )
        return js.auto_reset(env, key, state, env.action_space.sample(key, (env.num_agents,)))

    with tracing_for("gpu"):
        assert not re.search(r"\b(cond|while)\[", str(jax.make_jaxpr(play)(KEY)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("coin_game", {"horizon": 3, "centred": True}),
        ("kuhn", {}),
        ("spread", {"horizon": 3, "num_agents": 5}),
        ("harvest", {"horizon": 5, "map": "PPP\nAPA\n", "num_agents": 3, "ahead": 3, "side": 1, "removal": 0}),
    ],
)
def test_both_backends_play_the_same_games(name, options):
    steps, elsewhere = on_both(lambda: played(js.make(name, **options), steps=8))
    assert steps.done.any()
    assert_close(steps, elsewhere)


def last_step(env, key, ends):
    state = env.reset(jax.random.fold_in(key, 7))[0]._replace(length=jnp.where(ends, 1, 9))
    return js.auto_reset(env, key, state, jnp.zeros(env.num_agents, int))


@pytest.mark.slow
@pytest.mark.parametrize(("make_key", "shape"), [(jax.random.key, (64,)), (jax.random.PRNGKey, (3, 20))])
def test_resetting_a_few_games_at_a_time_changes_nothing(make_key, shape):
    """Two thirds of the games end, far more than the wrapper expects."""
    env, step = js.make("indirect_reciprocity", SELDOM, identity_size=1), last_step
    keys, ends = jax.random.split(make_key(0), shape), np.arange(np.prod(shape)).reshape(shape) % 3 > 0
    for _ in shape:
        step = jax.vmap(step, (None, 0, 0))
    few, every = on_both(lambda: jax.jit(step)(env, keys, ends))
    np.testing.assert_array_equal(few[1].done, ends)
    jax.tree.map(np.testing.assert_array_equal, few, every)


class Shrinking(js.Env):
    """The state starts at `scale` squared, and is halved in each step."""

    horizon: int = js.static(9)
    scale: float = js.leaf(1.0)
    action_space = js.Discrete(choices=2)

    def reset(self, key):
        return self.step(key, 2 * self.scale**2, None)

    def step(self, key, state, actions):
        state = materialise(state / 2)
        return state, self.timestep(js.Observation(vector=jnp.full((2, 1), state)), 0)


@pytest.mark.parametrize("horizon", [{"stop_chance": 0.05}, {"between": [1, 9]}], ids=["few", "any"])
def test_each_game_may_have_its_own_coefficients_and_their_gradient(horizon):
    def states(scales):
        def state(scale, ends):
            return last_step(RandomHorizon(env=Shrinking(scale=scale), **horizon), KEY, ends)[0].inner

        return jax.vmap(state)(scales, np.array([True, False, True]))

    scales = jnp.array([1.0, 2.0, 3.0])
    assert jax.jit(states)(scales).tolist() == [1, 2, 9]
    assert jax.jit(jax.grad(lambda scales: states(scales).sum()))(scales).tolist() == [2, 2, 6]


@needs_cpu
def test_a_cpu_branches_under_a_vmap_that_has_no_name():
    env = js.make("ipd")
    step = jax.vmap(jax.vmap(lambda t: js.auto_reset(env, KEY, t, jnp.zeros(2, int))))
    assert "cond[" in str(jax.make_jaxpr(step)(jnp.zeros((2, 3), int)))


@needs_cpu
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_the_compiler_keeps_what_is_materialised(dtype):
    program = jax.jit(jax.vmap(lambda x: materialise(x * 3)[:, None] + jnp.arange(5, dtype=dtype)))
    entry = program.lower(jnp.zeros((64, 2), dtype)).compile().as_text().partition("ENTRY")[2]
    assert re.search(r"32\[2,64\]\S* fusion", entry)

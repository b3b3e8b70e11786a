"""Every game and wrapper works under the switches that people set in JAX."""

import contextlib

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from tests.marks import distinct_games

SMALL = {"map": "small", "num_agents": 2}
GAMES = {name: (name, SMALL if name in ("harvest", "cleanup") else {}) for name in distinct_games()} | {
    "links": ("spread", {"num_agents": 5, "link_range": 1.0, "link_dropout": 0.3, "identity_size": 5}),
    "lane_keeping": ("racing", {"reward": "lane_keeping", "retire_off_track": True}),
    "scripted_box": ("cournot", {"wrappers": {"scripted_seat": {"strategy": "grim"}}}),
}
WRAPPERS = {
    "summed_rewards": {},
    "episode_returns": {},
    "groups": {"seats": [[0, 1]]},
    "rusp": {"alpha": 0.5, "beta": 2.0},
    "random_horizon": {"stop_chance": 0.1},
    "scripted_seat": {"strategy": "tit_for_tat"},
    "noise": {},
    "inequity_aversion": {"alpha": [1, 2, 3]},
    "svo": {},
    "reward_exchange": {},
    "cheap_talk": {},
    "gifting": {},
    "punishment": {},
    "contract": {},
    "mediator": {},
    "overview": {},
}
GAMES |= {name: ("indirect_reciprocity", {"wrappers": {name: options}}) for name, options in WRAPPERS.items()}
GAMES["overview"] = "harvest", SMALL | {"wrappers": ["overview"]}
every_game = pytest.mark.parametrize(("name", "options"), GAMES.values(), ids=GAMES)


@contextlib.contextmanager
def strictest():
    with jax.enable_x64(True), jax.numpy_rank_promotion("raise"):
        yield


def one_step(env, key):
    """A reset, a step on actions of JAX's default width, and what the scripted players make of it."""
    state, first = env.reset(key)
    actions = env.action_space.sample(key, (env.num_agents,), first.action_mask)
    after, timestep = env.step(key, state, actions.astype(float if first.action_mask is None else int))
    agent = js.scripted_agent(env, "random")  # It traces all of the game's strategies.
    memory = agent.initial_memory(key)
    return (state, first, memory), (after, timestep, agent(memory, timestep)[1])


def layout(tree):
    return {jax.tree_util.keystr(path): (x.shape, x.dtype) for path, x in jax.tree.leaves_with_path(tree)}


def test_every_wrapper_has_a_case():
    assert set(WRAPPERS) == {name for name in js.Wrapper.registry.names() if js.Wrapper.registry.is_built_in(name)}


@pytest.mark.slow
@every_game
def test_states_and_timesteps_keep_32_bits_with_x64_strict_ranks_and_a_legacy_key(name, options):
    env = js.make(name, **options)
    with strictest():
        before, after = map(layout, jax.eval_shape(one_step, env, jax.random.PRNGKey(0)))
    assert before == after
    assert [path for path, (_, dtype) in after.items() if dtype.itemsize > 4] == []
    # JAX remembers the width at which it first met an array, so a 64-bit constant would break this program.
    assert "f64" not in jax.jit(one_step).lower(env, jax.random.key(0)).as_text()


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.usefixtures("uncached")
@every_game
def test_a_step_without_jit_meets_no_nan_and_equals_the_usual_one(name, options):
    env = js.make(name, **options)
    usual = jax.jit(one_step)(env, jax.random.key(0))
    with strictest(), jax.disable_jit(), jax.debug_nans(True):
        strict = one_step(env, jax.random.PRNGKey(0))
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, rtol=1e-4, atol=1e-4), usual, strict)


@pytest.mark.slow
@pytest.mark.usefixtures("unoptimised")
def test_the_contract_holds_with_x64_and_strict_ranks():
    with strictest():
        env = js.make("ipd", wrappers={"random_horizon": {"stop_chance": 0.1}})
        assert js.check_env(env, games=2, steps=4) is None


def test_a_classic_strategy_and_the_closed_form_work_with_x64_and_strict_ranks():
    with strictest():
        env = js.make("ipd", horizon=3)
        assert js.watch(env, ["tit_for_two_tats", "always_defect"]).actions[:, 0].tolist() == [0, 0, 1]
        returns = js.iterated_returns(env.payoffs, jnp.ones((2, 5)), gamma=0.5)
        np.testing.assert_allclose(returns, [-2, -2], 1e-6)

"""Every learner trains flax modules, with their dropout and batch norm."""

import jax
import numpy as np
import pytest
from flax import nnx

import jaxmarl_social as js
from jaxmarl_social.agents.layer_state import DROPOUT_SEED, STATISTICS
from jaxmarl_social.config.values import plain
from jaxmarl_social.learners.meta.algorithm import MetaShaper
from jaxmarl_social.learners.solvers.psro import PSRO
from jaxmarl_social.storage.named_arrays import named_arrays
from tests.agents.flax_modules import LSTM, Plain, RecurrentNNX, Regularised
from tests.marks import exhaustive

KEY = jax.random.key(0)
ENV = js.make("ipd", horizon=4)
REPLAY = {"num_envs": 4, "capacity": 64, "batch_size": 8}
DECAY = {"name": "adamw", "weight_decay": 10.0}
SHORT_TRIAL = {"episodes": 2, "num_envs": 2, "evaluation_trials": 2}
LEARNERS = {
    "ppo": lambda: js.OnPolicy(env=ENV, network=LSTM(), num_envs=4, critic={"kind": "q", "target_rate": 0.1}),
    "shared critic": lambda: js.OnPolicy(env=ENV, network="test_nnx", critic={"shared": True}, opponent="grim"),
    "pool": lambda: js.OnPolicy(env=ENV, network=LSTM(), pool=True),
    "q": lambda: js.QLearning(env=ENV, network=LSTM(), duelling=True, **REPLAY),
    "nfsp": lambda: js.NFSP(env=ENV, network="test_nnx", reservoir_capacity=64, **REPLAY),
    "lola": lambda: js.LOLA(env=ENV, network=Regularised(), num_envs=4),
    "maddpg": lambda: js.MADDPG(env=ENV, network=Regularised(), critic={"network": Regularised()}, **REPLAY),
    "meta ppo": lambda: MetaShaper(env=ENV, network=LSTM(), outer={"name": "ppo", "co_learners": 2}, **SHORT_TRIAL),
    "meta es": lambda: MetaShaper(env=ENV, network=LSTM(), outer={"name": "es", "candidates": 2}, **SHORT_TRIAL),
    "psro": lambda: PSRO(env=js.make("kuhn"), oracle={"name": "on_policy", "network": Regularised()}),
}


def arrays_named(word, tree):
    return {name: x for name, x in named_arrays(tree).items() if word in name}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["ppo", "shared critic", "q", "nfsp", "maddpg", *exhaustive("pool", "lola", "meta ppo", "meta es", "psro")]
)
def test_its_agents_hold_statistics_and_drop_nothing(name):
    learner = LEARNERS[name]()
    state = jax.eval_shape(lambda: learner.step(learner.init(KEY))[0])
    jax.eval_shape(learner.diagnostics, state)
    params = [agent.params for agents in jax.eval_shape(learner.saved_agents, state).values() for agent in agents]
    assert arrays_named(STATISTICS, params) and not arrays_named(DROPOUT_SEED, params)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["q", *exhaustive("nfsp", "lola", "maddpg", "meta ppo")])
def test_an_update_moves_all_statistics_and_draws_new_masks(name):
    learner = LEARNERS[name]()
    before = jax.jit(learner.init)(KEY)
    after = jax.jit(learner.step)(before)[0]
    for word in (STATISTICS, DROPOUT_SEED):
        old, new = arrays_named(word, before.weights), arrays_named(word, after.weights)
        assert old and all(np.isfinite(new[name]).all() and (new[name] != old[name]).any() for name in old)


@pytest.mark.slow
@pytest.mark.parametrize("network", [Regularised(momentum=1.0), *exhaustive(LSTM())], ids=["plain", "cell"])
def test_a_replayed_step_has_the_probability_with_which_it_was_played(network):
    one_step = {"epochs": 1, "minibatches": 1, "clip": None}
    learner = js.OnPolicy(env=ENV, network=network, num_envs=8, rollout_steps=3, lr=0.05, optimizer=DECAY, **one_step)
    state, step = jax.jit(learner.init)(KEY), jax.jit(learner.step)
    for _ in range(4):
        state, metrics = step(state)
        assert abs(metrics["kl"].total) < 1e-9
    if isinstance(network, Regularised):  # With a momentum of 1, only the optimiser could move its statistics.
        assert all((x == 1).all() for x in arrays_named(".var", state.weights).values())


@pytest.mark.slow
@pytest.mark.parametrize(
    "module",
    [Regularised, *exhaustive(LSTM, lambda: "test_nnx", lambda: RecurrentNNX(nnx.Rngs(0)))],
    ids=["linen", "linen cell", "nnx", "nnx cell"],
)
def test_it_learns_to_alternate_where_that_pays_best(module):
    """Against tit-for-tat, taking turns pays 2.5 a step, and the best constant action pays about 1."""
    env = js.make("ipd", horizon=8, payoffs=[[1, 0], [5, 0]])
    learner = js.OnPolicy(env=env, network=module(), opponent="tit_for_tat", num_envs=64, rollout_steps=8, lr=0.01)
    state, metrics = jax.jit(
        lambda: jax.lax.scan(lambda state, _: learner.step(state), learner.init(jax.random.key(1000)), length=300)
    )()
    assert metrics["reward"].total[-1, 0] / metrics["reward"].cases[-1, 0] > 2.3
    actions = js.watch(env, [learner.agents(state)[0].as_greedy(), "tit_for_tat"]).actions[:, 0]
    assert (np.diff(actions) != 0).sum() >= 6


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_run_is_saved_resumed_and_loaded(tmp_path):
    settings = {"algo.network": "test_nnx", "algo.network.width": 3, "env.horizon": 4, "algo.num_envs": 4}
    options = {"env": "ipd", "algo": "ppo", "seeds": 1, "overrides": settings}
    whole = js.run_experiment(**options, updates=4)
    js.run_experiment(**options, updates=2, out=tmp_path / "run")
    js.run_experiment(resume=tmp_path / "run", updates=4)
    loaded = js.load_run(tmp_path / "run").agent(0)
    assert loaded.policy == whole.agent(0).policy
    assert loaded.params["network"]["module"]["linear.kernel"].shape == (5, 3)
    assert loaded.params["network"][STATISTICS]["module"]["norm.mean"].any()
    jax.tree.map(np.testing.assert_array_equal, loaded.params, whole.agent(0).params)


def test_an_instance_stands_for_its_config_in_a_request():
    assert plain({"network": Plain(width=3)}) == {"network": {"name": "test_plain", "width": 3}}

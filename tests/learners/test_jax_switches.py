"""Every learner works under the switches that people set in JAX."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from tests.marks import quick_only

MLP, GRU = {"name": "mlp", "hidden": [2]}, {"name": "gru", "hidden": [], "memory": 2}
SIZES = {"num_envs": 2, "rollout_steps": 2}
PG = {"name": "on_policy", "network": MLP, "epochs": 1, "minibatches": 1}
Q = {"network": MLP, "capacity": 4, "batch_size": 2, "warmup": 4, "anneal": {"updates": 2}, **SIZES}
META = {"name": "meta_shaper", "episodes": 2, "co_learner": PG, "evaluation_trials": 2, **SIZES}
ES = {"candidates": 2, "co_learners": 1}
PAST = {"size": 2, "every": 1, "groups": 2}
EVERYTHING = {
    "network": GRU,
    "minibatches": 2,
    "critic": {"kind": "q", "target_rate": 0.5, "centralised": True, "huber": 1},
    "advantage": "loqa",
    "pool": PAST,
    "random_actions": 0.1,
    "normalise_rewards": True,
    "anneal": {"updates": 2, "advantage.beta": 0.5},
}
LEARNERS = {
    "loqa": ("ipd", PG | SIZES | EVERYTHING),
    "aa": ("n_player_ipd", PG | SIZES | {"advantage": {"name": "alignment", "form": "average"}, "weights": "separate"}),
    "reinforce": (
        "ipd",
        PG | SIZES | {"advantage": "reinforce", "random_actions": 0.1, "minibatches": 2, "opponent": "grim"},
    ),
    "preferences": ("ipd", PG | SIZES | {"reward_transforms": ["svo", "inequity_aversion", "reward_exchange"]}),
    "continuous": ("cournot", PG | SIZES | {"critic": {"shared": True, "sees_actions": True, "clip": 0.2}}),
    "team_ppo": ("spread", PG | SIZES | {"network": {"name": "mpnn", "width": 4}, "advantage": "team_gae"}),
    "mmd": ("kuhn", PG | SIZES | {"loss_terms": ["magnet"], "pool": PAST}),
    "iql": ("kuhn", Q | {"name": "q_learning", "n_step": 2, "duelling": True, "priorities": {}}),
    "vdn": ("two_step", Q | {"name": "q_learning", "mixer": "vdn", "network": GRU}),
    "apex_qmix": ("two_step", Q | {"name": "q_learning", "mixer": "qmix", "ladder": 7, "actor_refresh": 2}),
    "nfsp": ("leduc", Q | {"name": "nfsp", "reservoir_capacity": 4, "n_step": 2}),
    "maddpg": (
        "two_step",
        {"name": "maddpg", "network": MLP, "capacity": 4, "batch_size": 2, "play": "sample", **SIZES},
    ),
    "ddpg": ("cournot", {"name": "maddpg", "network": MLP, "capacity": 4, "batch_size": 2, **SIZES}),
    "lola": ("ipd", {"name": "lola", "network": MLP, **SIZES}),
    "mixed": (
        "ipd",
        {"name": "mixed", "learners": [PG, {"name": "opponents", "members": ["grim", "random"]}], **SIZES},
    ),
    **{rule: ("ipd", {"name": "exact", "rule": rule, **SIZES}) for rule in ("naive", "lookahead", "lola_2018", "sos")},
    "tandem": ("tandem", {"name": "exact", "rule": "sos", "lr": 0.1, **SIZES}),
    "pola": ("ipd", {"name": "exact", "rule": {"name": "pola", "steps": 2}, **SIZES}),
    "cola": ("ipd", {"name": "exact", "rule": {"name": "cola", "steps": 2, "batch": 2}, **SIZES}),
    "shaper": ("ipd", META | {"outer": ES, "pooling": 0.5}),
    "mfos": ("ipd", META | {"outer": ES, "network": "mfos"}),
    "exact_mfos": ("ipd", META | {"outer": ES, "sees": "policies", "network": MLP, "co_learner": "exact"}),
    "coala": ("ipd", META | {"outer": {"name": "ppo", "co_learners": 2}}),
    "psro": ("ipd", {"name": "psro", "oracle": PG, "oracle_updates": 1, "size": 2, "episodes": 2, "solver": "uniform"}),
    "psro_exact": ("kuhn", {"name": "psro", "oracle": None, "size": 3}),
    "tabular_q": ("kuhn", {"name": "tabular_q", **SIZES}),
    "market": ("pricing", {"name": "tabular_q", "rollout_steps": 2}),
    "tabular_mmd": ("kuhn", {"name": "tabular_mmd", "decays": True}),
}
# Without jit every operation is compiled by itself, so that test leaves out those that mostly repeat another's.
MADE_OF_OTHERS = ("psro_exact", "exact_mfos", "mfos", "coala", "mixed", "naive", "lookahead", "vdn", "ddpg", "mmd")


def built(name):
    game, config = LEARNERS[name]
    env = js.make(game, **({"horizon": 2} if game.endswith("ipd") else {}))
    return js.Algorithm.from_config(config, env=env)


def first_update(algorithm, key):
    start = algorithm.init(key)
    state, metrics = algorithm.step(start)
    return start, state, (metrics, algorithm.diagnostics(state), algorithm.saved_agents(state))


@pytest.mark.slow
@pytest.mark.parametrize("name", quick_only(LEARNERS, "loqa", "iql", "nfsp", "maddpg", "sos", "coala"))
def test_a_state_keeps_32_bits_with_x64_strict_ranks_and_a_legacy_key(name):
    with jax.enable_x64(True), jax.numpy_rank_promotion("raise"):
        algorithm = built(name)
        start, state, _ = jax.eval_shape(lambda key: first_update(algorithm, key), jax.random.PRNGKey(0))
    before, after = ([(x.shape, str(x.dtype)) for x in jax.tree.leaves(tree)] for tree in (start, state))
    assert before == after
    assert not [path for path, x in jax.tree.leaves_with_path(state) if str(x.dtype).endswith("64")]


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in MADE_OF_OTHERS])
def test_no_operation_makes_a_nan_without_jit(name, uncached):
    with jax.disable_jit(), jax.debug_nans(True):
        state = first_update(built(name), jax.random.key(0))[1]
    assert all(np.isfinite(x).all() for x in jax.tree.leaves(state.weights))

"""What a user sets on a learner takes effect once, or the user is told."""

import jax
import jax.numpy as jnp
import optax
import pytest

import jaxmarl_social as js
from jaxmarl_social.core.built_in import ALGORITHMS, LEARNERS
from jaxmarl_social.learners.meta.algorithm import MetaShaper
from jaxmarl_social.learners.solvers.psro import PSRO

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

IPD, KEY = js.make("ipd", horizon=2), jax.random.key(0)


def test_a_coefficient_with_two_names_is_annealed_once():
    twice = {"updates": 1, "loss_terms.0.weight": 0.1, "loss_terms.magnet.weight": 0.5}
    with pytest.warns(UserWarning, match="anneal.loss_terms.0.weight does nothing"):
        learner = js.OnPolicy(env=IPD, loss_terms=["magnet"], anneal=twice).at(1)
    assert learner.loss_terms[0].weight == pytest.approx(0.2 * 0.5)


class Greedy(js.OnPolicy):
    greedy: bool = js.static(True)

    @property
    def policy(self):
        return super().policy.as_greedy() if self.greedy else super().policy


def first_policy(algorithm):
    return jax.eval_shape(lambda: algorithm.agents(algorithm.init(KEY)))[0].policy


@pytest.mark.parametrize("greedy", [False, True])
def test_a_subclass_keeps_its_policy_and_its_options_beside_others(greedy):
    learner = Greedy(env=IPD, greedy=greedy)
    mixed = js.Mixed(env=IPD, learners=[learner, "always_defect"], num_envs=2)
    assert first_policy(jax.tree.map(lambda x: x, mixed)).greedy == greedy
    assert MetaShaper(env=IPD, co_learner=learner).trial.learners[1].policy.greedy == greedy


def test_a_registered_subclass_shares_a_game_by_its_name(monkeypatch):
    for registry in (ALGORITHMS, LEARNERS):
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))
    js.register("greedy_ppo")(Greedy)
    config = js.Mixed(env=IPD, learners=[Greedy(env=IPD), "grim"], num_envs=2).to_config(without=["env"])
    assert config["learners"][0]["name"] == "greedy_ppo"
    assert first_policy(js.Algorithm.from_config(config, env=IPD)).greedy


def test_a_subclass_that_changes_the_play_cannot_share_a_game():
    class Idle(js.OnPolicy):
        def step(self, state):
            return state, {}

    with pytest.raises(js.ConfigError, match="learners: Idle overrides step"):
        js.Mixed(env=IPD, learners=[Idle(env=IPD), "grim"])


@pytest.mark.parametrize(
    ("algorithm", "options", "key"),
    [
        (js.OnPolicy, {"lr": 0.0}, "lr"),
        (js.OnPolicy, {"critic_lr": 0.1}, "critic_lr"),
        (js.OnPolicy, {"anneal": {"updates": 5}}, "anneal"),
        (js.NFSP, {"average_lr": 0.1}, "average_lr"),
        (js.MADDPG, {"critic_lr": 0.1}, "critic_lr"),
        (MetaShaper, {"outer": {"optimizer": optax.adam(0.1), "lr": 1.0}}, "outer.lr"),
    ],
)
def test_a_step_size_beside_a_ready_optimiser_is_refused(algorithm, options, key):
    ready = {} if algorithm is MetaShaper else {"optimizer": optax.adam(0.1)}
    with pytest.raises(js.ConfigError, match=f"^{key}: .* brings its own step size"):
        algorithm(env=IPD, **ready, **options)


def test_a_nested_option_changes_its_parents_default():
    gru = js.GRU(hidden=(4,), memory=3)
    critic = js.OnPolicy(env=IPD, network=gru, critic={"network": {"memory": 5}}).critic
    assert critic.network == js.GRU(hidden=(4,), memory=5)
    critic = js.OnPolicy(env=IPD, network=gru, critic={"shared": True, "network": {"activation": "tanh"}}).critic
    assert critic.network == js.MLP(hidden=(64,), activation="tanh")
    mlp, changed = js.MLP(hidden=(4,), activation="tanh"), js.MLP(hidden=(7,), activation="tanh")
    assert js.MADDPG(env=IPD, network=mlp, critic={"network": {"hidden": [7]}}).critic.network == changed
    assert js.NFSP(env=IPD, network=mlp, average_network={"hidden": [7]}).average_policy.network == changed
    oracle = PSRO(env=IPD, solver="uniform", oracle={"epochs": 1, "critic": {"network": {"hidden": [7]}}}).oracle
    assert (oracle.epochs, oracle.critic.network.hidden) == (1, (7,))
    with pytest.raises(js.ConfigError, match="critic.network.hiden: unknown option"):
        js.OnPolicy(env=IPD, critic={"network": {"hiden": [7]}})


@pytest.mark.parametrize(
    ("name", "options", "key"),
    [
        ("q_learning", {"mixer_width": 32}, "mixer_width"),
        ("on_policy", {"epochs": 1, "minibatches": 1, "clip": 0.1}, "clip"),
        ("on_policy", {"critic": {"weight": 0.5}}, "critic.weight"),
        ("on_policy", {"entropy": 0, "anneal": {"updates": 3, "entropy": 0.5}}, "anneal.entropy"),
        ("lola", {"opponent": "grim", "inner_lr": 0.1}, "inner_lr"),
        ("maddpg", {"noise": 0.1}, "noise"),
        ("mixed", {"learners": ["on_policy", {"name": "q_learning", "mixer_width": 8}]}, "learners.1.mixer_width"),
        ("meta_shaper", {"co_learner": {"overshoot": 1.0}}, "co_learner.overshoot"),
    ],
)
def test_an_option_without_effect_is_pointed_out_only_where_it_was_typed(name, options, key):
    with pytest.warns(UserWarning, match=f"^{key} does nothing, as"):
        stored = ALGORITHMS[name](env=IPD, **options).to_config(without=["env"])
    loaded = js.Algorithm.from_config(stored, env=IPD)
    with pytest.warns(UserWarning, match=f"^{key} does nothing, as"):
        loaded.warn_of_unused([key.replace("learners.1", "learners.iql")])


def test_a_learners_own_batch_is_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="num_envs of OnPolicy does nothing, as Mixed plays the rollout"):
        js.Mixed(env=IPD, learners=[js.OnPolicy(env=IPD, num_envs=4), "grim"])


def test_traced_coefficients_can_be_given():
    def rate(x):
        return js.QLearning(env=IPD, epsilon={"start": x}, lr=x).lr

    assert jax.vmap(rate)(jnp.array([0.5, 0.25])).tolist() == [0.5, 0.25]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "key"),
    [
        ({"name": "on_policy", "epochs": 1e9}, "epochs"),
        ({"name": "on_policy", "pool": {"groups": 1e8}, "num_envs": 1e8}, "pool.groups"),
        ({"name": "q_learning", "gradient_steps": 1e9}, "gradient_steps"),
        ({"name": "nfsp", "batch_size": 1e9}, "batch_size"),
        ({"name": "lola", "lookahead": 1e6}, "lookahead"),
        ({"name": "psro", "size": 1e6}, "size"),
        ({"name": "meta_shaper", "outer": {"candidates": 1e9}}, "outer.candidates"),
        (
            {"name": "mixed", "learners": ["lola", {"name": "opponents", "members": ["grim"] * 300}]},
            "learners.1.members",
        ),
    ],
)
def test_a_size_beyond_its_limit_is_refused_by_its_key(config, key):
    with pytest.raises(js.ConfigError, match=f"^{key}: .*at most"):
        js.Algorithm.from_config(config, env=IPD)

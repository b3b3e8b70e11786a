import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents import layers, mpnn
from jaxmarl_social.agents.base import seated
from jaxmarl_social.agents.match import Match, Visitor
from jaxmarl_social.core.arrays import size_in_bytes, take
from tests.envs.checks import played
from tests.learners.experiments import experiment
from tests.saved_runs import random_agent

pytestmark = pytest.mark.usefixtures("unoptimised", "full_precision")

KEY = jax.random.key(0)


@jax.jit
def logits(agent, timesteps):
    """Over a sequence of timesteps."""

    def step(memory, timestep):
        dist, memory = agent(memory, timestep)
        return memory, getattr(dist, "distribution", dist).logits

    return jax.lax.scan(step, agent.initial_memory(KEY), timesteps)[1]


def episode(env):
    return take(played(env, games=1, steps=6), (slice(None), 0))


def changed(timesteps, **fields):
    return timesteps._replace(obs=timesteps.obs._replace(**fields))


@pytest.mark.slow
def test_reordering_the_others_reorders_only_the_pointer_and_critics_features_change_nothing():
    env, order = js.make("prisoners_buddy", ["rusp"], identity_size=2), [2, 0, 3, 1]
    agent, timesteps = random_agent(env, js.Attention(width=8, memory=4), scale=0.4), episode(env)
    before, after = (
        logits(agent, timesteps),
        logits(agent, changed(timesteps, others=timesteps.obs.others[:, :, order])),
    )
    np.testing.assert_allclose(after[:, :, 0], before[:, :, 0], atol=1e-5)
    np.testing.assert_allclose(after[:, :, 1], before[:, :, 1][..., order], atol=1e-5)
    assert np.ptp(before[:, :, 1], axis=-1).mean() > 0.05
    hidden = jax.tree.map(lambda x: x + 1, timesteps.critic_obs)
    np.testing.assert_array_equal(logits(agent, timesteps._replace(critic_obs=hidden)), before)


def test_attentions_weights_do_not_depend_on_the_number_of_seats():
    few, many = (random_agent(js.make("prisoners_buddy", num_agents=n), js.Attention()).params for n in (2, 9))
    assert jax.tree.map(np.shape, few) == jax.tree.map(np.shape, many)


@pytest.mark.parametrize(("name", "count"), [("spread", 231_686), ("formation", 133_126), ("line", 133_382)])
def test_the_papers_parameter_counts(name, count):
    attends = f"algo.network.entity_attention={name == 'spread'}"
    learner = experiment(f"{name}_mpnn", "algo=team_ppo", attends, "env.num_agents=7").algorithm
    assert size_in_bytes(jax.eval_shape(learner.init, KEY).weights) == 4 * count


def test_the_mpnn_computes_the_papers_equations():
    env = js.make("spread", link_range=1.2)
    agent, timesteps = random_agent(env, js.MPNN(width=8, entity_attention=True), scale=0.4), episode(env)
    weights, obs = agent.params["network"], take(timesteps.obs, 0)

    def dense(name, x):
        return x @ weights[name]["kernel"] + weights[name]["bias"]

    def attend(name, own, sources):
        query, key, value, out, update, bias = (
            weights[f"{name}_{role}"]["kernel"] for role in ("query", "key", "value", "out", "update", "bias")
        )
        shares = np.exp(sources @ key @ (own @ query) / np.sqrt(8))
        return np.maximum(np.concatenate([own, shares / shares.sum() @ sources @ value @ out]) @ update + bias, 0)

    h, entities = np.maximum(dense("Dense_0", obs.vector), 0), np.maximum(dense("Dense_1", obs.entities), 0)
    h = np.stack([attend("entity", h[seat], entities[seat]) for seat in range(3)])
    for _ in range(3):
        h = np.stack([attend("message", h[seat], h[obs.links[seat]]) for seat in range(3)])
    expected = nn.log_softmax(dense("output", np.maximum(dense("Dense_2", h), 0)))
    np.testing.assert_allclose(logits(agent, timesteps)[0], expected, atol=1e-4)


def test_messages_follow_the_links_and_permuting_teammates_permutes_the_outputs():
    env, order = js.make("tag"), [2, 0, 1, 4, 3]
    agent, timesteps = random_agent(env, js.MPNN(width=8), scale=0.4), episode(env)
    obs, before = timesteps.obs, logits(agent, timesteps)
    permuted = changed(timesteps, vector=obs.vector[:, order], entities=obs.entities[:, order])
    np.testing.assert_allclose(logits(agent, permuted), before[:, order], atol=1e-5)

    def moved_by_seat_0(links):
        both = (changed(timesteps, links=links, vector=obs.vector + shift * np.eye(5)[:, :1]) for shift in (0, 1))
        return (np.subtract(*(logits(agent, own) for own in both)) != 0).any((0, 2)).tolist()

    assert moved_by_seat_0(obs.links) == [True, True, True, False, False]
    assert (
        moved_by_seat_0(obs.links & (np.array([0, 0, 1, 2, 2])[:, None] == [0, 0, 1, 2, 2])) == [True] * 2 + [False] * 3
    )

    teams = seated([agent.replace(seats=team) for team in env.teams], range(5))
    attention = jax.jit(lambda: teams.attention((None, None), take(timesteps, 0)))()
    assert attention.shape == (3, 5, 5) and ((attention > 0) == obs.links[0]).all()
    np.testing.assert_allclose(attention.sum(-1), 1, atol=1e-5)


def test_no_message_comes_from_a_visitors_seat():
    env = js.make("formation")
    agent = random_agent(env, js.MPNN(width=8), scale=0.4)
    visited = Match(env, [agent], Visitor(js.scripted_agent(env, "random"), np.array([False, False, True])))
    apart = Match(env, [agent.in_seats([0, 1]), js.scripted_agent(env, "random", [2])])
    first, second = (jax.jit(lambda own=own: own.advance(own.start(KEY))[1].probs)() for own in (visited, apart))
    np.testing.assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("stride", [1, 2])
def test_the_convolution_is_xlas(stride):
    class Layer(nn.Module):
        @nn.compact
        def __call__(self, image):
            return jnp.moveaxis(layers.convolution(jnp.moveaxis(image, 0, -1), 4, stride), -1, 0)

    image = np.random.default_rng(0).random((2, 7, 8, 3), np.float32)
    ours, params = jax.jit(Layer().init_with_output)(KEY, image)
    kernel, axes = params["params"]["Parameter_0"]["kernel"], ("NHWC", "HWIO", "NHWC")
    theirs = jax.lax.conv_general_dilated(image, kernel, (stride, stride), "VALID", dimension_numbers=axes)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("softmax", [mpnn._softmax, lambda x: layers.softmax(x, 1)])
def test_the_softmaxs_gradient_is_jaxs(softmax):
    scores = np.random.default_rng(0).normal(size=(4, 3))
    ours, theirs = (jax.jit(jax.grad(lambda x, f=f: jnp.sin(3 * f(x)).sum()))(scores) for f in (softmax, nn.softmax))
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize(
    ("learner", "game", "network", "message"),
    [
        (js.OnPolicy, "ipd", "attention", "network: attention reads"),
        (js.OnPolicy, "ipd", "mpnn", "network: mpnn passes messages"),
        (js.OnPolicy, "ipd", {"name": "mlp", "conv": [4]}, "network.conv: needs a game that shows an image"),
        (js.OnPolicy, "harvest", {"name": "gru", "conv": [4] * 6}, "leave nothing"),
        (js.NFSP, "spread", "mpnn", "cannot train a network that passes messages"),
    ],
)
def test_a_network_that_cannot_read_the_game_is_refused(learner, game, network, message):
    with pytest.raises(js.ConfigError, match=message):
        learner(env=js.make(game), network=network)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "game", "options"),
    [
        (js.QLearning, "cleanup", {"network": js.GRU(conv=(4,))}),
        (js.MADDPG, "harvest", {"network": js.MLP(conv=(4,))}),
        (js.QLearning, "prisoners_buddy", {"network": js.Attention()}),
        (js.QLearning, "spread", {"network": js.MPNN(width=8)}),
        (js.OnPolicy, "tag", {"network": js.MPNN(width=8), "critic": {"shared": True}, "opponent": "random"}),
    ],
)
@pytest.mark.exhaustive
def test_other_learners_take_the_networks(learner, game, options):
    learner = learner(env=js.make(game), **options)
    state = jax.eval_shape(learner.init, KEY)
    assert jax.eval_shape(learner.step, state)[0].weights == state.weights


@pytest.mark.slow
def test_a_policy_has_the_same_derivative_forwards_and_backwards():
    env = js.make("harvest", map="small", num_agents=2, ahead=3, behind=1, side=2)
    agent, timesteps = random_agent(env, js.GRU(conv=(2,), hidden=(), memory=3), scale=0.3), episode(env)

    def score(scale):
        return logits(agent.replace(params=jax.tree.map(lambda x: scale * x, agent.params)), timesteps)[..., 0].sum()

    slope = float(score(1.01) - score(0.99)) / 0.02
    assert float(jax.jit(jax.jacfwd(score))(1.0)) == pytest.approx(slope, rel=0.02)
    assert float(jax.jit(jax.grad(score))(1.0)) == pytest.approx(slope, rel=0.02)


class Strict(js.Network):
    def initial_memory(self, *shape):
        return jnp.zeros((*shape, 4))

    def features(self, memory, obs, first):
        assert first.shape == obs.vector.shape[:-2] and memory.shape[:-1] == obs.vector.shape[1:-1]
        features = nn.Dense(4)(obs.vector)
        return features, features


@pytest.mark.parametrize("critic", [{}, {"shared": True}, {"kind": "q"}])
def test_a_users_network_gets_the_promised_axes(critic):
    learner = js.OnPolicy(env=js.make("ipd"), network=Strict(), critic=critic)
    state = jax.eval_shape(lambda: learner.step(learner.init(KEY))[0])
    played = jax.eval_shape(lambda state: Match(learner.env, learner.agents(state)).play(KEY, 3), state)
    assert "reward" in played


def test_a_policy_with_its_own_call_shares_its_body_with_the_critic():
    class OwnCall(js.NetworkPolicy):
        def __call__(self, *arguments):
            return super().__call__(*arguments)

    class Learner(js.OnPolicy):
        @property
        def policy(self):
            return OwnCall(network=self.network, action_space=self.env.action_space)

    learner = Learner(env=js.make("ipd"), critic={"shared": True})
    before = jax.eval_shape(learner.init, KEY)
    assert jax.eval_shape(learner.step, before)[0].weights == before.weights


def test_weights_stay_float32_where_jax_allows_float64():
    space = js.make("ipd").observation_space
    with jax.enable_x64(True):
        params = jax.eval_shape(lambda: js.GRU().init(KEY, space, 2))
    assert {x.dtype.name for x in jax.tree.leaves(params)} == {"float32"}


def test_a_visitor_draws_apart_from_the_agents():
    env = js.make("spread")
    outer, middle, everywhere = (js.scripted_agent(env, "random", seats) for seats in [(0, 2), (1,), None])
    match = Match(env, [outer, middle], Visitor(everywhere, jnp.array([False, True, False])))
    actions = jax.jit(lambda: match.play_each(jax.random.split(KEY, 256), record=4).frames.action)()
    assert np.mean(actions[..., 1] == actions[..., 2]) == pytest.approx(1 / env.action_space.choices, abs=0.06)


def test_recall_keeps_each_entrys_latest_positive_value_until_the_episode_ends():
    space = js.Observation(vector=jax.ShapeDtypeStruct((2,), jnp.float32))
    network = js.Network.from_config({"name": "recall", "hidden": [3], "fading": 0.5}).fitted_to(space)
    seen = jnp.array([[4.0, -1], [0, 8], [-1, 0], [1, 0], [0, 0]])[:, None, None]
    first = jnp.array([0, 0, 0, 0, 1], bool)[:, None]
    params = network.init(jax.random.key(0), space, 1)
    outputs, memories = network.unroll(params, network.initial_memory(1, 1), js.Observation(vector=seen), first)
    assert memories[:, 0, 0].tolist() == [[4, 0], [2, 8], [1, 4], [1, 2], [0, 0]]
    read = js.Observation(vector=jnp.concatenate([seen, memories], -1))
    np.testing.assert_allclose(outputs, js.MLP(hidden=(3,)).unroll(params, None, read, first)[0], rtol=1e-6)

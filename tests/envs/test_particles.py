import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import jaxmarl_social as js
from jaxmarl_social.core.xla.backend import tracing_for
from jaxmarl_social.envs.particles.assignment import assigned_costs
from jaxmarl_social.envs.particles.physics import Bodies
from jaxmarl_social.envs.particles.tag import TagState
from tests.envs.checks import played

pytestmark = pytest.mark.usefixtures("unoptimised")

KEY = jax.random.key(0)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "platform"), [*((size, "cpu") for size in range(2, 13)), (5, "gpu"), (12, "gpu")])
def test_the_assignment_costs_what_scipys_does(size, platform):
    costs = np.random.default_rng(size).random((60, size, size), np.float32)
    costs[:20] = costs[:20].round(1)  # many ties
    costs[0], costs[1] = 1, np.outer(*[np.linspace(0, 1, size)] * 2)  # each new row displaces all the others
    theirs = [own[linear_sum_assignment(own)].sum() for own in costs]
    with tracing_for(platform):
        np.testing.assert_allclose(jax.jit(jax.vmap(assigned_costs))(costs).sum(-1), theirs, atol=1e-5)


def test_agents_on_one_point_give_no_nan():
    env, zeros = js.make("formation"), jnp.zeros((3, 2))
    state, timestep = jax.jit(lambda: env.step(KEY, env.start(Bodies(zeros, zeros, None), zeros[:1])[0], [0, 0, 2]))()
    np.testing.assert_allclose(state.bodies.position, [(0, 0), (0, 0), (0.05, 0)], atol=1e-7)
    assert np.isfinite(timestep.reward).all()


def test_a_lines_ends_lie_inside_the_arena():
    ends = jax.jit(jax.vmap(js.make("line", arena_size=2).place_landmarks))(jax.random.split(KEY, 5000))
    assert np.abs(ends[:, 0]).max() <= 0.5 and np.abs(ends[:, 1]).max() < 2
    np.testing.assert_allclose(np.linalg.norm(ends[:, 1] - ends[:, 0], axis=-1), 2.5, rtol=1e-5)


def test_links_follow_the_range():
    obs = played(js.make("spread", link_range=0.8)).obs
    position = obs.vector[..., 2:]
    np.testing.assert_array_equal(
        obs.links, np.linalg.norm(position[:, :, None] - position[..., None, :], axis=-1) <= 0.8
    )


def test_links_drop_out_in_pairs_and_are_redrawn_now_and_then():
    links = played(js.make("formation", link_dropout=0.15), games=2000, steps=20).obs.links
    assert (links == links.swapaxes(-1, -2)).all() and links[..., range(3), range(3)].all()
    down = ~links[..., 0, 1]
    assert down.mean() == pytest.approx(0.2775, abs=0.02)
    assert (down[1:] != down[:-1]).mean() == pytest.approx(0.1 * 2 * 0.2775 * 0.7225, abs=0.005)


def test_tag_pays_by_its_rules_and_links_only_teammates():
    env = js.make("tag")
    position = jnp.array([(0, 0), (-0.5, 0), (0, -0.9), (0.12, 0), (1.5, 0)])
    timestep = jax.jit(env.step)(KEY, TagState(Bodies(position, 0 * position, None), jnp.int32(0)), jnp.zeros(5, int))[
        1
    ]
    score = ((1 - 0.1 * 0.12) + (0.5 - 0.1 * 1.5)) / 2
    np.testing.assert_allclose(timestep.reward, [score] * 3 + [-score] * 2, atol=1e-5)
    assert timestep.obs.links.tolist() == [[True] * 3 + [False] * 2] * 3 + [[False] * 3 + [True] * 2] * 2
    np.testing.assert_allclose(timestep.obs.entities[1, :, [0, 4]], [(0.62, 2, 0), (1, 1, 0)], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("line", {"num_agents": 1}, "at least 2 seats"),
        ("spread", {"num_agents": 5, "identity_size": 3}, "too few for 5 seats"),
        ("tag", {"evaders": 5}, "no pursuer"),
        ("formation", {"link_dropout": 1.5}, "at most 1"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.make(name, **options)

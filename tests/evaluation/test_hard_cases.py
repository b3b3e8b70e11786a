"""Policies that ignore the mask, diverged players, small payoffs, large games and JAX's switches."""

import distrax
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.evaluation.best_response import exact_reply
from jaxmarl_social.evaluation.evaluators import default_evaluators, measure_all
from jaxmarl_social.evaluation.exploitability import exact_values
from jaxmarl_social.evaluation.fixtures import fixtures
from jaxmarl_social.evaluation.rules import Rules
from jaxmarl_social.evaluation.standings import standings
from tests.saved_runs import COOPERATOR, TIT_FOR_TAT, memory_one

pytestmark = pytest.mark.usefixtures("unoptimised")


class Fixed(js.Policy):
    """Draws from `probs`. If it `heeds_mask`, it calls in place of an illegal action, as Leduc's rules do."""

    probs: tuple[float, ...] = js.static()
    heeds_mask: bool = js.static(False)

    def __call__(self, params, memory, obs, mask):
        probs = jnp.tile(jnp.array(self.probs), (len(mask), 1))
        if self.heeds_mask:
            probs = (probs * mask).at[:, 1].add((probs * ~mask).sum(1))
        return distrax.Categorical(probs=probs), memory


def fixed(*probs, heeds_mask=False):
    return js.Agent(policy=Fixed(probs=probs, heeds_mask=heeds_mask), seats=(0, 1), params=None)


def test_an_illegal_move_counts_as_what_the_game_plays():
    env = js.make("leduc")
    for solve in (lambda agent: exact_values(env, [agent])[:2], lambda agent: exact_reply(env, agent)):
        careless, careful = (jax.jit(solve)(fixed(0.3, 0.1, 0.6, heeds_mask=heeds)) for heeds in (False, True))
        np.testing.assert_allclose(careless, careful, atol=1e-5)


@pytest.mark.parametrize("game", ["kuhn", "battle"])
def test_actions_that_a_game_lacks_are_refused(game):
    with pytest.raises(js.ConfigError, match="chooses among 4 actions"):
        jax.eval_shape(exact_values, js.make(game), [fixed(*[0.25] * 4)])


def test_an_exact_response_does_not_depend_on_the_scale_of_payoffs():
    env = js.make("ipd", payoffs=np.array([[-1, -3], [0, -2]]) * 1e-8)
    np.testing.assert_allclose(jax.jit(exact_reply)(env, memory_one(TIT_FOR_TAT)).best, -15e-8, rtol=1e-4)


def test_a_diverged_player_comes_last_and_changes_nothing():
    env, players = js.make("ipd", horizon=4), {"kind": memory_one(COOPERATOR), "fair": memory_one(TIT_FOR_TAT)}
    with pytest.warns(UserWarning, match="weights of wild_0 are not finite"):
        ranking = js.play_tournament(env, {"wild": memory_one([np.nan] * 5), **players}, episodes=1).standings().ranking
    np.testing.assert_equal(
        [(name, x.mean) for name, x in ranking.items()], [("kind", -1), ("fair", -1), ("wild", np.nan)]
    )


def test_a_diverged_member_leaves_its_group_as_it_would_be_without_it():
    earned = np.random.default_rng(0).normal(size=(12, 12))
    without = standings(earned[1:, 1:], {"a": range(5), "b": range(5, 11)})
    earned[0] = earned[:, 0] = np.nan
    assert standings(earned, {"a": range(6), "b": range(6, 12)}) == without


def test_a_large_game_plays_the_episodes_that_were_asked_for_and_favours_no_seat():
    drawn = fixtures(js.make("indirect_reciprocity", num_agents=100), [1, 1], Rules(episodes=8))
    assert drawn.visited.shape == (8 * 101, 100) and (drawn.visited.sum(1) == drawn.counts.repeat(8)).all()
    np.testing.assert_allclose(drawn.visited[16:].mean(0), 0.5, atol=0.02)


@pytest.mark.parametrize(
    ("seats", "sizes", "episodes", "key"),
    [(2, [3000], 1, "players"), (100, [50], 32, "players"), (2, [99], 10**8, "episodes")],
)
def test_a_tournament_beyond_the_limits_is_refused(seats, sizes, episodes, key):
    with pytest.raises(js.ConfigError, match=f"^{key}: "):
        fixtures(js.make("indirect_reciprocity", num_agents=seats), sizes, Rules(episodes=episodes))


@pytest.mark.parametrize("game", ["ipd", "kuhn", "battle", "indirect_reciprocity", "tag"])
def test_evaluators_trace_in_double_precision_with_strict_ranks_and_a_legacy_key(game):
    with jax.enable_x64(), jax.numpy_rank_promotion("raise"):
        env = js.make(game)
        evaluators, agents = default_evaluators(env, 2), [js.scripted_agent(env, "random")]
        shapes = jax.eval_shape(lambda key: measure_all(evaluators, agents, [], key, False), jax.random.PRNGKey(0))
    assert "self_play/reward" in shapes and {leaf.dtype for leaf in jax.tree.leaves(shapes)} == {np.dtype("float32")}

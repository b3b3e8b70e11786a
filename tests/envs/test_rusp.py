"""RUSP, its two games, and the wrappers that go with them. tests/reference replays the original."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import jaxmarl_social as js
from jaxmarl_social.envs import as_judged, env_config
from tests.envs.checks import played

pytestmark = pytest.mark.usefixtures("unoptimised")

PAYOFFS = [[2, -2], [4, 0]]
C, D = 0, 1


def rewards_of(env, actions):
    key = jax.random.key(0)
    play = jax.jit(lambda: jax.lax.scan(lambda state, own: env.step(key, state, own), env.reset(key)[0], actions)[1])
    return np.array(play().reward)


@pytest.mark.parametrize(
    ("strategy", "actions", "expected"),
    [
        ("always_cooperate", [C, D], [2, 4]),
        ("always_defect", [C, D], [-2, 0]),
        ("tit_for_tat", [C, D, D, C, C], [2, 4, 0, -2, 2]),
    ],
)
def test_the_ipd_against_a_scripted_seat(strategy, actions, expected):
    env = js.make("ipd", payoffs=PAYOFFS, wrappers={"scripted_seat": {"strategy": strategy}})
    assert rewards_of(env, np.array(actions)[:, None])[:, 0].tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize(("strategy", "paid"), [("always_cooperate", {2, 4}), ("always_defect", {-2, 0})])
def test_only_the_last_seats_partner_is_paid(strategy, paid):
    env = js.make("indirect_reciprocity", {"scripted_seat": {"strategy": strategy}}, last_always_plays=True, horizon=99)
    steps = played(env, steps=64)
    partner, rewards = steps.active[:-1], steps.raw_reward[1:]
    assert (partner.sum(-1) == 1).all() and set(rewards[partner].tolist()) == paid and not rewards[~partner].any()


def test_the_held_out_round_is_the_last_of_a_random_length():
    env = js.make("indirect_reciprocity", {"rusp": True, "random_horizon": {"stop_chance": 0.3}}, hold_out=True)
    steps = played(env, steps=64)
    has_played = steps.obs.vector[..., env.game.identity_size + 1] > 0
    assert steps.terminated.sum() > 200 and (has_played[..., 0] == steps.terminated).all()
    assert has_played[steps.terminated][:, 2].all()


def test_the_latest_action_stays_while_a_seat_watches():
    obs = played(js.make("indirect_reciprocity", identity_size=0, show_latest=True)).obs
    previous, latest = obs.vector[:19, ..., 0], obs.vector[:19, ..., -1]
    np.testing.assert_array_equal(latest[1:], np.where(previous[1:] < 0, latest[:-1], previous[1:]))
    np.testing.assert_array_equal(obs.others[:19, :, 0, :, -1], latest[..., [2, 1]])


def test_buddy_pays_on_the_fifth_round():
    actions = np.tile(np.transpose([(1, 0, 0, 0, 0), (0, 0, 3, 0, 1)]), (5, 1, 1))
    assert rewards_of(js.make("prisoners_buddy"), actions).tolist() == [[0] * 5] * 4 + [[1, -2, 3, 2, -2]]


@pytest.mark.slow
@pytest.mark.parametrize("name", js.list_envs())
def test_the_wrappers_fit_every_game(name):
    game = js.make(name)
    strategy = {"strategy": list(game.strategies)[-1]}
    env = js.make(name, {"random_horizon": {"between": [2, 5]}, "rusp": True, "scripted_seat": strategy})
    key = jax.random.key(0)
    first = jax.eval_shape(env.reset, key)
    assert (
        jax.eval_shape(lambda state: env.step(key, state, env.action_space.sample(key, (env.num_agents,))), first[0])
        == first
    )
    assert first[1].critic_obs.others.shape == (game.num_agents - 1, game.num_agents - 1, 4)
    assert env_config(js.make(**env_config(env))) == env_config(env)


@pytest.mark.slow
def test_a_wrapped_game_keeps_the_contract():
    wrappers = {"random_horizon": {"stop_chance": 0.1}, "rusp": True, "scripted_seat": {"strategy": "always_defect"}}
    js.check_env(js.make("coin_game", wrappers))


def test_tiny_beta_parameters_leave_rewards_finite():
    steps = played(js.make("ipd", {"rusp": {"alpha": 1e-4}}), games=256, steps=4)
    assert np.isfinite(steps.reward).all()
    weightless = (steps.critic_obs.vector[..., 0] == 0) & (steps.critic_obs.others[..., 0, 0] == 0)
    assert weightless.mean() > 0.5 and (steps.reward == steps.raw_reward)[weightless].all()


@pytest.mark.slow
@pytest.mark.parametrize(("alpha", "beta"), [(0.4, 1), (3, 1e6)])
def test_weights_follow_their_beta_distribution(alpha, beta):
    env = js.make("ipd", {"rusp": {"alpha": alpha, "beta": beta}})
    weights = jax.jit(jax.vmap(lambda key: env.draw_relationships(key).weights[0, 0]))
    assert (
        stats.kstest(weights(jax.random.split(jax.random.key(0), 100_000)), stats.beta(alpha, beta).cdf).pvalue > 1e-4
    )


def test_agents_are_judged_selfish_and_without_noise():
    steps = played(as_judged(js.make("ipd", {"rusp": {"min_team_size": 2, "noise": [1, 2]}})))
    assert (steps.reward == steps.raw_reward).all()
    assert (steps.obs.vector[..., 5:] == (0, 1)).all() and (steps.obs.others == (0, 0, 1, 0)).all()


@pytest.mark.slow
def test_tournaments_judge_them_so_unless_told_otherwise():
    env, players = js.make("ipd", {"rusp": {"min_team_size": 2}}), {"a": "always_cooperate", "b": "always_defect"}
    judged, given = (js.play_tournament(env, players, as_given=own, episodes=8).metrics for own in (False, True))
    raw = (judged["reward_0"] + judged["reward_1"]) / 2
    assert np.allclose(judged["shared_reward"], raw) and not np.allclose(given["shared_reward"], raw)


def test_a_horizon_that_has_no_effect_is_pointed_out():
    with pytest.warns(UserWarning, match="horizon=7 has no effect"):
        js.make("ipd", {"random_horizon": {"stop_chance": 0.1}}, horizon=7)


@pytest.mark.parametrize("stop_chance", [1e-7, 0.1, 0.999])
def test_the_longest_episode_is_that_of_the_largest_draw(stop_chance, monkeypatch):
    env = js.make("ipd", {"random_horizon": {"stop_chance": stop_chance}, "summed_rewards": {}})
    monkeypatch.setattr("jaxmarl_social.core.random.bits", lambda key, shape=(): jnp.full(shape, 2**32 - 1, jnp.uint32))
    length = int(env.env.draw_length(jax.random.key(0)))
    assert length <= env.longest_episode <= 1.01 * length + 1


def test_memory_does_not_depend_on_the_random_horizon():
    short, long = (js.make("prisoners_buddy", {"random_horizon": {"stop_chance": p}}) for p in (0.5, 1e-6))
    assert jax.eval_shape(short.reset, jax.random.key(0)) == jax.eval_shape(long.reset, jax.random.key(0))
    assert jnp.mean(jax.vmap(long.draw_length)(jax.random.split(jax.random.key(0), 1000))) == pytest.approx(
        1e6, rel=0.15
    )


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("indirect_reciprocity", {"num_agents": 2, "hold_out": True}, "no pair is left"),
        ("indirect_reciprocity", {"num_agents": 2, "last_enters_at": 1}, "no pair is left"),
        ("indirect_reciprocity", {"hold_out": True, "last_enters_at": 2}, "the game needs 4 seats"),
        ("indirect_reciprocity", {"last_plays_on_entry": True}, "needs last_enters_at"),
        ("indirect_reciprocity", {"payoffs": np.eye(3)}, "2 x 2"),
        ("prisoners_buddy", {"wrappers": {"rusp": {"min_team_size": 3, "max_team_size": 4}}}, "cannot form teams"),
        ("ipd", {"wrappers": {"rusp": {"min_team_size": 2, "max_team_size": 1}}}, "above max_team_size"),
        ("ipd", {"wrappers": {"rusp": {"max_teamsize": 2}}}, "Did you mean 'max_team_size'"),
        ("ipd", {"wrappers": {"rusp": {"noise": [1, 0]}}}, "lowest, highest"),
        ("ipd", {"wrappers": {"rusp": {"alpha": 0}}}, "wrappers.rusp.alpha"),
        ("ipd", {"wrappers": {"random_horizon": {"stop_chance": 1}}}, "below 1"),
        ("ipd", {"wrappers": ["random_horizon"]}, "exactly one of"),
        ("ipd", {"wrappers": {"scripted_seat": {"strategy": "tft"}}}, "unknown strategy"),
        ("prisoners_buddy", {"wrappers": {"scripted_seat": {"strategy": "random"}, "rusp": True}}, "before scripted"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(js.ConfigError, match=message):
        js.make(name, **options)

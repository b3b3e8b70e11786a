"""Replays of openai/multi-agent-emergence-environments, with its random draws put in, and its sampling statistics."""

from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.match import Match
from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.metrics import as_numbers, pooled, rate
from jaxmarl_social.envs.indirect_reciprocity import IndirectReciprocity
from jaxmarl_social.envs.prisoners_buddy import PrisonersBuddy
from jaxmarl_social.envs.wrappers.random_horizon import RandomHorizon
from jaxmarl_social.envs.wrappers.rusp import RUSP, Relationships
from jaxmarl_social.envs.wrappers.scripted_seat import ScriptedSeat
from tests.reference.recordings import config_of

pytestmark = pytest.mark.usefixtures("unoptimised")

OURS = {
    "n_agents": "num_agents",
    "agent_identity_dim": "identity_size",
    "last_step_first_agent_vs_last_agent": "hold_out",
    "last_agent_always_plays": "last_always_plays",
    "last_doesnt_play_until_t": "last_enters_at",
    "last_must_play_at_t": "last_plays_on_entry",
    "choosing_period": "period",
    "mutual_cooperate_rew": "buddy_reward",
    "defected_against_rew": "unreturned_reward",
    "successful_defect_rew": "picked_reward",
    "allow_diagonal_non_1": "random_self_weight",
    "obs_noise_std_range": "noise",
    **{name: name for name in ("min_team_size", "max_team_size", "alpha", "beta")},
}
SCRIPTS = {"against_all_c": "always_cooperate", "against_all_d": "always_defect", "against_tft": "tit_for_tat"}
PAYOFFS = {"mutual_cooperate": 2, "defected_against": -2, "successful_defect": 4, "mutual_defect": 0}
ENDINGS = ("prob_per_step_to_stop", "horizon", "horizon_lower", "horizon_upper")
DEFAULT_ENDINGS = {"ipd": (0.1, 10), "indirect": (0.05, 20), "buddy": (0.02, 50)}
DRAWS = 20_000


def options(case):
    """The game's own. The functions below read the rest of the config."""
    config = config_of(case, [*OURS, *SCRIPTS, *PAYOFFS, *ENDINGS, "rusp_args"])
    return {OURS[name]: value for name, value in config.items() if name in OURS}


def payoffs(config):
    return np.reshape([config.get(name, default) for name, default in PAYOFFS.items()], (2, 2))


def with_sharing(env, rusp_args):
    return RUSP(env=env, **{"max_team_size": 1} | {OURS[name]: value for name, value in rusp_args.items()})


def with_ending(env, config, game):
    """The original's fixed horizon and its bounds count only where the chance of stopping is None."""
    chance, horizon, *bounds = map((dict(zip(ENDINGS, DEFAULT_ENDINGS[game], strict=False)) | config).get, ENDINGS)
    lower, upper = (bound or horizon for bound in bounds)
    return RandomHorizon(env=env, stop_chance=chance, between=None if chance else (lower, max(lower, upper)))


def with_script(env, config):
    """Of several flags, the original follows the first."""
    strategies = [strategy for flag, strategy in SCRIPTS.items() if config.get(flag)]
    return ScriptedSeat(env=env, strategy=strategies[0]) if strategies else env


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def replay(game, case, actions):
    """The timesteps from the reset on, and the episode's statistics."""

    class Recorded(RUSP):
        def draw_relationships(self, key):
            return Relationships(*(jnp.array(case[name], float) for name in ("W", "sigma", "eps")))

    env, key = RandomHorizon(env=Recorded(env=game), between=(case["H"], case["H"])), jax.random.key(0)
    env = with_script(env, case["config"])

    @jax.jit
    def play():
        state, first = env.reset(key)
        later = jax.lax.scan(lambda state, action: env.step(key, state, action), state, np.array(actions))[1]
        return jax.tree.map(lambda x, rest: jnp.concatenate([x[None], rest]), first, later)

    played, steps = jax.device_get(play()), case["steps"]
    close(played.reward[1:], [step["reward"] for step in steps])
    close(played.raw_reward[1:], [step["raw"][: env.num_agents] for step in steps])
    assert played.terminated[1:].tolist() == [step["done"] for step in steps] and not played.truncated.any()
    for t, obs in case["obs"].items():
        critic = take(played.critic_obs, int(t))
        close(critic.vector[:, [1, 2, 0]], obs["additional_self_vf_obs"])
        close(critic.others, obs["other_agents_vf_extra"])
    return played, as_numbers(pooled(take(played.metrics, slice(1, None))))


@pytest.mark.replays("rusp_ipd_traces.json")
def test_ipd(case):
    game = js.make("ipd", **options(case), payoffs=payoffs(case["config"]))
    played, figures = replay(game, case, [step["actions"] for step in case["steps"]])
    for t, theirs in case["obs"].items():
        obs = take(played.obs, int(t))
        own, other = (np.where(t == "0", -1, action)[:, None] for action in game.last_actions(obs))
        close(np.hstack([own, obs.vector[:, 5:]]), theirs["observation_self"])
        close(np.hstack([other, obs.others[:, 0]]), np.array(theirs["other_agents"])[:, 0])
    for seat in range(2):
        close(figures[f"cooperation_{seat}"] * case["H"], case["final_info"][f"actor{seat}_n_coops"])


@pytest.mark.slow
@pytest.mark.replays("rusp_indirect_traces.json")
def test_indirect_reciprocity(case):
    pairs = [*(step["pair"] for step in case["steps"]), case["pair_in_final_obs"]]

    class Recorded(IndirectReciprocity):
        def reset(self, key):
            state = super().reset(key)[0]._replace(identities=jnp.array(case["identity"]))
            return state, self.show(state)

        def draw_pair(self, key, t):
            return (jnp.array(pairs)[t][:, None] == np.arange(self.num_agents)).any(0)

    game = Recorded(**options(case), payoffs=payoffs(case["config"]))
    played, figures = replay(game, case, [step["actions"] for step in case["steps"]])
    size, info = game.identity_size, case["final_info"]
    for t, theirs in case["obs"].items():
        obs = take(played.obs, int(t))
        # Wrappers append their columns, where the original puts them before the game's last two.
        close(obs.vector[:, [*range(size + 1), -3, -2, -1, size + 1, size + 2]], theirs["observation_self"])
        close(obs.others, theirs["other_agents"])
        close(played.active[int(t)], np.array(theirs["mask"])[:, 0])
    assert played.action_mask.all()
    names = {
        "frac_defects_all_minus_last": "defection_among_rest",
        "frac_defects_against_last": "defection_against_last",
        "frac_defects_all_minus_last_sls": "defection_among_rest_since_entry",
        "frac_defects_against_last_sls": "defection_against_last",
        **{f"actor{seat}_n_defects": f"defections_{seat}" for seat in range(game.num_agents)},
        **{f"actor{seat}_n_coops": f"cooperations_{seat}" for seat in range(game.num_agents)},
    }
    close([figures[names[name]] for name in info], np.array(list(info.values()), float))


@pytest.mark.slow
@pytest.mark.replays("rusp_buddy_traces.json")
def test_prisoners_buddy(case):
    class Recorded(PrisonersBuddy):
        def reset(self, key):
            return self.start(jnp.array(case["identity"]))

    game, info = Recorded(**options(case)), case["final_info"]
    played, figures = replay(game, case, [np.transpose([step["option"], step["slot"]]) for step in case["steps"]])
    for t, theirs in case["obs"].items():
        close(played.obs.vector[int(t)], theirs["observation_self"])
        close(played.obs.others[int(t)], theirs["other_agents"])
    close(np.nan_to_num(figures["partnership_length"]), info["average_team_length"])
    close(figures["buddies"], np.array(info["n_agents_on_team_per_step"], float))
    close(figures["buddies_lost"], info["n_times_team_changed"])
    close(figures["ever_unpicked"], info["n_unique_not_chosen"])
    close(figures["unreturned_picks"], info["n_successful_defections"])
    # The original's count of decisions is off by one, and it calls a game with under two of them perfect.
    assert figures["payouts"] == case["H"] // game.period
    close(figures["perfect_game"], float(info["perfect_game"]) if figures["payouts"] > 1 else np.nan)


def draws(function):
    return jax.device_get(jax.jit(jax.vmap(function))(jax.random.split(jax.random.key(0), DRAWS)))


def agrees(sample, theirs, count):
    """Within four combined standard errors. A bare number is a share."""
    mean, error = (theirs["mean"], theirs["se"]) if isinstance(theirs, dict) else (theirs, None)
    error = np.sqrt(mean * (1 - mean) / count) if error is None else error
    return abs(np.mean(sample) - mean) <= 4 * np.hypot(error, np.std(sample) / np.sqrt(len(sample))) + 1e-6


@pytest.mark.replays("rusp_distributions.json", cases="horizon")
def test_horizons(case):
    env = with_ending(js.make("ipd"), config_of(case, ENDINGS), "indirect")
    lengths = draws(env.draw_length)
    assert lengths.min() == case["min"] and (env.stop_chance or lengths.max() == case["max"])
    for ours, name in [(lengths, "H"), (lengths == 1, "share_H_1"), (lengths <= 10, "share_H_le_10")]:
        assert agrees(ours, case[name], case["n"]), name


@pytest.mark.replays("rusp_distributions.json", cases="pairs")
def test_pairs(case):
    rounds = case["config"]["horizon"]
    game = IndirectReciprocity(**options(case), horizon=rounds)
    playing = draws(lambda key: jax.vmap(game.draw_pair)(jax.random.split(key, rounds), jnp.arange(rounds)))
    assert (playing.sum(-1) == 2).all()
    for (t, pair), share in np.ndenumerate(case["freq"]):
        ours = playing[:, t, case["pair_order"][pair]].all(-1)
        assert (ours == share).all() if share in (0, 1) else agrees(ours, share, case["n"])


@pytest.mark.slow
@pytest.mark.replays("rusp_distributions.json", cases="relationships")
def test_relationships(case):
    env = with_sharing(IndirectReciprocity(num_agents=case["n_agents"]), case["rusp_args"])
    weights, sigma, eps = draws(env.draw_relationships)
    shares, together = weights / weights.sum(-1, keepdims=True), weights > 0
    entries = {"W00": weights[:, 0, 0], "W01": weights[:, 0, 1], "T00": shares[:, 0, 0], "T01": shares[:, 0, 1]}
    noise = {"sigma": sigma, "eps": eps, "eps_sq": eps**2, "z_sq": (eps / np.maximum(sigma, 1e-9)) ** 2}
    ours = {
        **entries,
        **{f"{name}_sq": x**2 for name, x in entries.items()},
        **{name: x.mean((1, 2, 3)) for name, x in noise.items()},
        "all_selfish": together.sum((1, 2)) == env.num_agents,
        "agent0_alone": together[:, 0].sum(-1) == 1,
        "same_team_01": together[:, 0, 1],
        "eps_observer_product": eps[:, 0, 0, 1] * eps[:, 1, 0, 1],
        "eps_transpose_product": eps[:, 0, 0, 1] * eps[:, 0, 1, 0],
    }
    assert [name for name, sample in ours.items() if not agrees(sample, case[name], case["n"])] == []
    sizes = np.array(["+".join(map(str, sorted(Counter(row).values()))) for row in together.argmax(-1).tolist()])
    assert set(sizes) == set(case["team_sizes"]) and (weights == weights.swapaxes(1, 2)).all()
    assert all(agrees(sizes == name, share, case["n"]) for name, share in case["team_sizes"].items())


@pytest.mark.slow
@pytest.mark.replays("rusp_distributions.json", cases="random_play")
def test_random_play(case):
    assert_random_play(case)


@pytest.mark.slow
def test_random_play_follows_the_config():
    """Seat 0 plays a third of 9 rounds, against the last of 4 agents, who defects and so leaves it 0 or -6."""
    config = {"n_agents": 4, "prob_per_step_to_stop": None, "horizon": 9, "last_agent_always_plays": True}
    config |= {"against_all_c": False, "against_all_d": True, "defected_against": -6}
    exact = {"return_agent0": {"mean": -9, "se": 0}, "final_info": {"actor0_n_defects": {"mean": 1.5, "se": 0}}}
    assert_random_play({"game": "indirect", "config": config, "n": 1, **exact})
    with pytest.raises(AssertionError, match="does not know the options .'n_rounds'"):
        assert_random_play({"game": "indirect", "config": {"n_rounds": 3}})


def assert_random_play(case):
    config = case["config"]
    name, own, figure, theirs = {
        "ipd": ("ipd", {"payoffs": payoffs(config)}, "cooperation", "actor0_n_coops"),
        "indirect": ("indirect_reciprocity", {"payoffs": payoffs(config)}, "defections", "actor0_n_defects"),
        "buddy": ("prisoners_buddy", {}, "buddies_lost", "n_times_team_changed"),
    }[case["game"]]
    env = js.make(name, **options(case), **own)
    if config.get("rusp_args"):  # Without them nothing is shared.
        env = with_sharing(env, config["rusp_args"])
    env = with_script(with_ending(env, config, case["game"]), config)
    match = Match(env, [js.scripted_agent(env, "random")])

    def returned(before, move, after):
        return {"returned": rate(after.reward)}

    metrics = jax.jit(lambda keys: match.play_each(keys, returned).metrics)(jax.random.split(jax.random.key(0), 2000))
    assert agrees(metrics["returned"].total[:, 0], case["return_agent0"], case["n"])
    assert agrees(metrics[figure].total.reshape(2000, -1)[:, 0], case["final_info"][theirs], case["n"])


@pytest.mark.replays("rusp_distributions.json")
def test_identities(recording):
    identities, theirs = draws(lambda key: IndirectReciprocity().reset(key)[0].identities), recording["identity"]
    assert agrees(identities.mean((1, 2)), theirs["value"], 0) and agrees(
        identities[:, 0, 0] ** 2, theirs["value_sq"], 0
    )

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.base import seated
from jaxmarl_social.agents.match import Match
from jaxmarl_social.evaluation import lineups
from tests.marks import needs_cpu
from tests.saved_runs import COOPERATOR, DEFECTOR, memory_one, random_agent

pytestmark = pytest.mark.usefixtures("unoptimised")

IPD = js.make("ipd")


def by_pair(result, name):
    return dict(zip(result.pairs, result.metrics[name].tolist(), strict=True))


def recorded(env, players, **rules):
    episodes = {}
    result = js.play_tournament(
        env, players, on_episode=lambda pair, episode: episodes.setdefault(pair, []).append(episode), **rules
    )
    assert set(episodes) == set(result.pairs)
    for row, pair in enumerate(result.pairs):
        rewards = np.concatenate([episode["rewards"] for episode in episodes[pair]])
        assert len(episodes[pair]) == rules["episodes"]
        assert rewards.mean(0) == pytest.approx([result.metrics[f"reward_{seat}"][row] for seat in (0, 1)], abs=1e-5)
        for episode in episodes[pair]:
            assert np.flatnonzero(episode["terminated"] | episode["truncated"]).tolist() == [
                len(episode["actions"]) - 1
            ]
    return result, episodes


@pytest.mark.slow
def test_deterministic_strategies_score_as_in_the_axelrod_library():
    import axelrod

    theirs = {
        "always_cooperate": axelrod.Cooperator,
        "always_defect": axelrod.Defector,
        "tit_for_tat": axelrod.TitForTat,
        "grim": axelrod.Grudger,
        "win_stay_lose_shift": axelrod.WinStayLoseShift,
    }
    env = js.make("ipd", payoffs=[[3, 0], [5, 1]], horizon=25)
    result = js.play_tournament(env, {name: name for name in theirs}, episodes=1)
    assert len(result.pairs) == 25
    for row, pair in enumerate(result.pairs):
        match = axelrod.Match([theirs[name.removesuffix("_0")]() for name in pair], turns=25)
        match.play()
        assert tuple(result.metrics[f"return_{seat}"][row] for seat in (0, 1)) == match.final_score()
        assert tuple(result.metrics[f"reward_{seat}"][row] for seat in (0, 1)) == match.final_score_per_turn()
        assert tuple(result.metrics[f"cooperation_{seat}"][row] for seat in (0, 1)) == match.normalised_cooperation()


CHANCES = np.random.default_rng(0).uniform(0.1, 0.9, (3, 5))
STOCHASTIC = {"a": [memory_one(CHANCES[0]), memory_one(CHANCES[1])], "b": memory_one(CHANCES[2])}


@pytest.fixture(scope="module")
def stochastic():
    return js.play_tournament(IPD, STOCHASTIC, episodes=2001)


def test_sampled_play_earns_what_its_markov_chain_expects(stochastic):
    expected = []
    for first in CHANCES:
        for second in CHANCES[:, [0, 1, 3, 2, 4]]:
            outcomes = np.stack(
                [first * second, first * (1 - second), (1 - first) * second, (1 - first) * (1 - second)]
            )
            visits = sum(np.linalg.matrix_power(outcomes[:, 1:], t) @ outcomes[:, 0] for t in range(16))
            expected.append(visits @ [[-1, -1], [-3, 0], [0, -3], [-2, -2]] / 16)
    found = np.column_stack([stochastic.metrics["reward_0"], stochastic.metrics["reward_1"]])
    np.testing.assert_allclose(found, expected, atol=0.03)


def test_a_pair_depends_on_the_seed_and_not_on_the_chunk_or_on_who_else_plays(stochastic):
    shares, rules = [], {"episodes": 2001, "pairs": "between_groups", "chunk": 50}
    some = by_pair(js.play_tournament(IPD, STOCHASTIC, on_progress=shares.append, **rules), "reward_0")
    assert list(some) == [("a_0", "b_0"), ("a_1", "b_0"), ("b_0", "a_0"), ("b_0", "a_1")]
    assert some.items() <= by_pair(stochastic, "reward_0").items()
    assert len(shares) > 2 and shares == sorted(shares) and shares[-1] == 1
    assert not some.items() & by_pair(js.play_tournament(IPD, STOCHASTIC, seed=1, **rules), "reward_0").items()


def test_equal_members_meet_in_different_episodes():
    result = js.play_tournament(IPD, {"a": [memory_one(CHANCES[0])] * 3}, episodes=2001)
    assert len(set(result.metrics["reward_0"])) >= 8


def test_separate_weights_keep_their_seats():
    two_faced = seated([memory_one(COOPERATOR, [0]), memory_one(DEFECTOR, [1])], [0, 1])
    result = js.play_tournament(IPD, {"a": two_faced, "b": [memory_one(COOPERATOR)] * 2}, episodes=2001)
    assert by_pair(result, "reward_0")["a_0", "a_0"] == -3
    assert [result.standings(seat=seat).table["a"]["b"].mean for seat in (0, 1, None)] == [-1, 0, -0.5]
    assert result.standings("cooperation").table["a"]["b"].mean == 0.5


@pytest.mark.slow
def test_it_compiles_once_for_each_pair_of_architectures(monkeypatch):
    env, traced, play_each = js.make("ipd", horizon=3), [], Match.play_each
    monkeypatch.setattr(Match, "play_each", lambda *arguments: traced.append(1) or play_each(*arguments))
    recurrent = [random_agent(env, js.GRU(hidden=(), memory=2), seed) for seed in range(4)]
    players = {"a": recurrent[:3], "b": [recurrent[3], "grim"], "c": ["random", "tit_for_tat", "always_defect"]}
    result = js.play_tournament(env, players, episodes=2, chunk=2)
    assert (len(result.pairs), len(traced)) == (64, 4)
    assert by_pair(result, "return_0")["b_1", "c_2"] == -7


@needs_cpu
def test_a_chunk_is_bounded_however_large_the_tournament():
    env = js.make("coin_game")
    agent = random_agent(env, js.MLP(hidden=(4,)))
    stacks = [jax.tree.map(lambda leaf: leaf[None], agent.in_seats([seat])) for seat in (0, 1)]
    for matches, episodes in [(200**2, 32), (10**7, 1), (4, 10**8)]:
        plan = lineups._plan(env, stacks, matches, episodes, None, recording=False, squares=False)
        assert lineups.CPU_CHUNK / 2 < plan.pieces * plan.episodes <= lineups.CPU_CHUNK
    plan = lineups._plan(js.make("coin_game", horizon=2000), stacks, 200**2, 32, None, recording=True, squares=False)
    assert plan.chunks * plan.pieces * plan.episodes * 2000 * 2 * 36 * 4 < lineups.CHUNK_BYTES


def test_turn_based_episodes_are_cut_at_their_ends():
    env = js.make("kuhn")
    result, episodes = recorded(env, {"a": random_agent(env, js.MLP(hidden=()), scale=0.0)}, episodes=1501)
    assert {len(episode["actions"]) for episode in episodes["a_0", "a_0"]} == {2, 3}
    # Uniform play is worth 1/8 to the first seat, and a quarter of its hands take a third move.
    assert result.metrics["return_0"] == pytest.approx([1 / 8], abs=0.11)
    assert result.metrics["episode_length"] == pytest.approx([2.25], abs=0.04)
    first = episodes["a_0", "a_0"][0]
    assert first["active"][:2].tolist() == [[True, False], [False, True]]
    assert first["log_probs"][first["active"]] == pytest.approx(np.log(0.5))


@pytest.mark.slow
def test_continuous_actions_and_scripted_log_probabilities():
    env = js.make("negotiation", horizon=4)
    players = {"net": random_agent(env, js.MLP(hidden=())), "ad": "always_defect"}
    episode = recorded(env, players, episodes=3, pairs="between_groups")[1]["ad_0", "net_0"][0]
    assert episode["actions"].shape == (4, 2, 3) and (episode["actions"][:, 0] == env.action_space.high).all()
    assert (episode["log_probs"][:, 0] == 0).all() and (episode["log_probs"][:, 1] != 0).all()


@pytest.mark.slow
def test_multi_part_actions_and_an_episode_longer_than_the_first_tape(monkeypatch):
    monkeypatch.setattr(lineups, "INITIAL_RECORD_STEPS", 3)
    env = js.make("negotiation_ratio", horizon=5)
    episode = recorded(env, {"r": "random"}, episodes=2)[1]["r_0", "r_0"][1]
    assert episode["actions"].shape == (5, 2, 3) and (episode["log_probs"] == 0).all()


@pytest.mark.parametrize(
    ("players", "rules", "message"),
    [
        ({}, {}, "players: must map"),
        ({"a": []}, {}, "players.a: needs a run folder, a strategy"),
        ({"a": [object()]}, {}, "players.a: must be an agent"),
        ({"a": "tit_for_tatt"}, {}, "players.a: unknown strategy 'tit_for_tatt'. Did you mean 'tit_for_tat'"),
        ({"a": "grim"}, {"episodes": 0}, "episodes: must be at least 1"),
        ({"a": "grim"}, {"episods": 1}, "Did you mean 'episodes'"),
        ({"a": "grim"}, {"pairs": "between_groups"}, "at least two groups"),
    ],
)
def test_bad_input_names_its_cause(players, rules, message):
    with pytest.raises(js.ConfigError, match=message):
        js.play_tournament(IPD, players, **rules)


@pytest.mark.parametrize(("game", "message"), [("coin_game", "has the actions"), ("kuhn", "cannot read")])
def test_an_agent_for_other_spaces_is_named_before_any_game(game, message):
    players = {"fine": "random", "stranger": memory_one(COOPERATOR)}
    with pytest.raises(js.ConfigError, match=f"stranger_0 {message}"):
        js.play_tournament(js.make(game), players, on_progress=lambda share: pytest.fail("a game was played"))

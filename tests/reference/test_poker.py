"""Hands and exact values recorded from OpenSpiel 2.0.2."""

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.agents.scripted import scripted_agent
from jaxmarl_social.core.arrays import take
from jaxmarl_social.evaluation.exploitability import exact_values
from tests.envs.poker_hands import play_hands, table_agent
from tests.reference.recordings import config_of

FILES = ("poker_kuhn.json", "poker_leduc.json")
solve = jax.jit(exact_values)


def game_of(recording):
    config_of(recording, known=[])
    return js.make({12: "kuhn", 936: "leduc"}[recording["num_information_states"]])


def tensor_of(key):
    """The information-state tensor of a key such as '1pb' (Kuhn) or '0:3:rc:r' (Leduc)."""
    if ":" not in key:
        ones = [len(key[1:]) % 2, 2 + int(key[0]), *(5 + 2 * i + "pb".index(move) for i, move in enumerate(key[1:]))]
        return np.isin(np.arange(11), ones)
    card, board, *rounds = key.split(":")
    ones = [len(rounds[board != "-"]) % 2, 2 + int(card), *([] if board == "-" else [8 + int(board)])]
    ones += [14 + 8 * k + 2 * i + "cr".index(move) for k, moves in enumerate(rounds) for i, move in enumerate(moves)]
    return np.isin(np.arange(30), ones)


def assert_values(values, recorded):
    np.testing.assert_allclose(values.best_response, recorded["best_response_value"], atol=1e-5)
    np.testing.assert_allclose(values.on_policy, recorded["on_policy_value"], atol=1e-5)
    np.testing.assert_allclose(values.exploitability, recorded["exploitability"], atol=1e-5)


@pytest.mark.replays(*FILES, cases="hands")
def test_hand(recording, case):
    decisions = case["decisions"]
    hand = take(play_hands(game_of(recording), [case["cards"]], [[(d["player"], d["action"]) for d in decisions]]), 0)
    for t, decision in enumerate(decisions):
        seat = decision["player"]
        assert np.flatnonzero(hand.active[t]).tolist() == [seat]
        assert np.flatnonzero(hand.action_mask[t, seat]).tolist() == decision["legal"]
        assert np.flatnonzero(hand.obs.vector[t, seat]).tolist() == decision["ones"]
        np.testing.assert_array_equal(hand.obs.vector[t, seat], tensor_of(decision["key"]))
        assert not hand.done[t] and not hand.reward[t].any()
    assert hand.terminated[len(decisions)]
    assert hand.reward[len(decisions)].tolist() == case["returns"]


@pytest.mark.replays(*FILES)
def test_uniform_policy(recording):
    env = game_of(recording)
    assert_values(solve(env, [scripted_agent(env, "random")]), recording["uniform"])


@pytest.mark.replays(*FILES, cases="policies")
def test_random_policy(recording, case):
    agent = table_agent([tensor_of(key) for key in case["table"]], list(case["table"].values()))
    assert_values(solve(game_of(recording), [agent]), case)

"""What an algorithm says of itself: the steps that it plays, who shares weights, and how it departs from its paper."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import pytest

import jaxmarl_social as js
from jaxmarl_social.learners.departures import departures
from jaxmarl_social.learners.meta.algorithm import MetaShaper
from jaxmarl_social.learners.solvers.psro import PSRO

IPD = js.make("ipd", horizon=4)


class State(NamedTuple):
    weights: jax.Array


def imagine(env, key, games, steps):
    agents = [js.scripted_agent(env, "random")]
    return js.collect(env, agents, js.start_games(env, agents, key, games), key, steps)[1].after.reward.mean()


class Dreamer(js.Learner):
    """Plays 3 x 2 rollouts of 5 games and 7 steps."""

    def init(self, key):
        return State(jnp.zeros((), jnp.float32))

    def agent(self, state):
        return js.scripted_agent(self.env, "random", self.seats)

    def update(self, state, steps, key):
        keys = jax.random.split(key, (3, 2))
        return State(jax.lax.map(jax.vmap(lambda key: imagine(self.env, key, 5, 7)), keys).mean()), {}


def test_the_rollouts_that_a_users_learner_plays_itself_count_as_steps():
    sizes, episode = {"env": IPD, "num_envs": 2, "rollout_steps": 4}, 2 * 4 + 3 * 2 * 5 * 7
    assert js.Mixed(learners=[Dreamer(), "tit_for_tat"], **sizes).steps_per_update == episode
    shaper = MetaShaper(co_learner=Dreamer(), episodes=3, outer={"candidates": 4, "co_learners": 2}, **sizes)
    assert shaper.steps_per_update == 4 * 2 * 3 * episode
    psro = PSRO(oracle=Dreamer(), oracle_updates=5, size=3, episodes=10, solver="uniform", **sizes)
    assert psro.steps_per_update == 2 * 5 * episode + 2 * 3 * 10 * IPD.horizon


def test_a_learner_may_declare_the_steps_that_it_plays_without_collect():
    class Planner(Dreamer):
        imagined_rollouts = 2.5

    assert js.Mixed(env=IPD, learners=[Planner()], num_envs=2, rollout_steps=4).steps_per_update == 28


def test_the_rollouts_of_a_users_algorithm_count_as_steps():
    class Twice(js.Algorithm):
        def init(self, key):
            return State(jnp.zeros(()))

        def step(self, state):
            return State(sum(imagine(self.env, jax.random.key(seed), 5, 7) for seed in (0, 1))), {}

        def agents(self, state):
            return (js.scripted_agent(self.env, "random"),)

    assert (Twice(env=IPD).steps_per_update, Twice(env=IPD).parameter_groups) == (70, ((0, 1),))


@pytest.mark.parametrize(
    ("game", "config", "groups"),
    [
        ("ipd", "on_policy", ((0, 1),)),
        ("ipd", {"name": "on_policy", "opponent": "grim"}, ((0,),)),
        ("ipd", {"name": "mixed", "learners": ["on_policy", "q_learning"]}, ((0,), (1,))),
        ("ipd", "nfsp", ((0,), (1,))),
        ("ipd", "maddpg", ((0, 1),)),
        ("ipd", {"name": "meta_shaper", "seat": 1}, ((1,),)),
        ("tag", "on_policy", ((0, 1, 2), (3, 4))),
        ("matching_pennies", "q_learning", ((0,), (1,))),
    ],
)
def test_an_algorithm_says_which_seats_share_weights(game, config, groups):
    assert js.Algorithm.from_config(config, env=js.make(game)).parameter_groups == groups


def test_teammates_share_weights_only_if_the_game_says_that_they_are_alike():
    class Crew(type(js.make("matrix"))):
        teams = ((0, 1),)

    class AlikeCrew(Crew):
        symmetric_teams = True

    tables = [[[0, 1], [0, 0]], [[0, 2], [0, 0]]]
    for algorithm in (js.OnPolicy, js.MADDPG):
        assert algorithm(env=Crew(player_payoffs=tables)).parameter_groups == ((0,), (1,))
        assert algorithm(env=Crew(player_payoffs=tables), weights="team").parameter_groups == ((0, 1),)
        assert algorithm(env=AlikeCrew(player_payoffs=tables)).parameter_groups == ((0, 1),)


def said(config):
    return " ".join(departures(js.Algorithm.from_config(config, env=IPD).to_config(without=["env"])))


def test_departures_follow_the_options():
    coin = {"name": "on_policy", "advantage": {"name": "coin_alignment"}}
    assert "opponent_lambda" not in said(coin)
    coin["advantage"]["opponent_lambda"] = 0
    assert "advantage.opponent_lambda=0 (authors' program: 1)" in said(coin)
    loqa = {"name": "on_policy", "advantage": {"name": "loqa", "decay": 0.6}, "critic": {"kind": "q"}}
    assert "learners.1: advantage.decay=0.6 (authors' program: 0.9)" in said(
        {"name": "mixed", "learners": ["lola", loqa]}
    )
    assert "form=average" in said({"name": "on_policy", "advantage": {"name": "alignment", "form": "average"}})
    assert "ranks" in said("meta_shaper") and "outer.sigma=0.2 (pax: 0.04)" in said("meta_shaper")
    assert "sigma" not in said({"name": "meta_shaper", "outer": {"sigma": 0.04}})
    assert said("on_policy") == "" and departures({"name": "a_plug_in", "advantage": "loqa", "learners": 3}) == []

"""A mechanism's name is a method: PPO in the game with that mechanism."""

import pytest

import jaxmarl_social as js
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.compare import read_comparison
from jaxmarl_social.config.request import resolve


def settings(command):
    return resolve(parse(command.split()).values).settings


def test_it_has_the_same_settings_under_algo_and_in_a_comparison():
    alone = settings("env=stag_hunt algo=punishment algo.fine=5 algo.lr=0.1 env.wrappers=[noise]")
    arguments = ["games={g:{name:stag_hunt,wrappers:[noise]}}", "methods={m:{name:punishment,fine:5,lr:0.1}}"]
    assert read_comparison(parse(arguments)).run_request("g", "m").settings == alone
    assert list(alone["env"]["wrappers"].items()) == [("noise", True), ("punishment", {"fine": 5})]
    assert (alone["algo"]["name"], alone["algo"]["lr"]) == ("on_policy", 0.1)


def test_it_takes_the_tuned_defaults_of_ppo_beneath_its_own():
    contract, ppo = (settings(f"env=ipd algo={name}")["algo"] for name in ("contract", "ppo"))
    assert contract["network"] == ppo["network"] and contract != ppo


@pytest.mark.parametrize(
    "seat_it",
    [
        lambda: js.Mixed(env=js.make("ipd"), learners=["gifting", "ppo"]),
        lambda: js.play_round_robin(methods=["ppo", "gifting"], env="ipd"),
        lambda: js.run_experiment(overrides=["algo=mixed", "algo.learners=[gifting,ppo]"], progress=False),
    ],
)
def test_it_is_refused_as_the_learner_of_one_seat(seat_it):
    with pytest.raises(js.ConfigError, match="gifting is a mechanism, which changes the game for all seats"):
        seat_it()

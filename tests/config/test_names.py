"""A method's name is one learner everywhere, and a user's name wins without changing what is built in."""

import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.config.request import resolve
from jaxmarl_social.config.values import dotted_values
from jaxmarl_social.core.built_in import ALGORITHMS, GAMES, LEARNERS
from jaxmarl_social.jobs.train import build_request
from tests.commands import request_of

NOT_THE_LEARNERS = ("num_envs", "rollout_steps", "pool", "opponent", "opponent_seats", "env")


@pytest.fixture(autouse=True)
def fresh_registries(monkeypatch):
    for registry in (ALGORITHMS, LEARNERS, GAMES, js.Advantage.registry):
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))


def built(*arguments):
    return build_request(request_of(*arguments))


def learners_options(config):
    return {key: value for key, value in config.items() if key not in NOT_THE_LEARNERS}


@pytest.mark.parametrize(("game", "method"), [("ipd", "aa"), ("ipd", "lola"), ("negotiation", "aa")])
def test_a_method_is_the_same_learner_alone_in_mixed_and_in_python(game, method):
    alone = request_of(f"env={game}", f"algo={method}")
    assert alone.tuning.values
    length = f"updates={alone.settings['updates']}"
    mixed = built(f"env={game}", "algo=mixed", f"algo.learners=[{method},{method}]", length).config.algo["learners"][1]
    in_python = js.Mixed(env=js.make(game), learners=[method, method]).to_config()["learners"][1]
    assert learners_options(build_request(alone).config.algo) == learners_options(mixed) == learners_options(in_python)


def test_what_is_typed_for_a_learner_in_mixed_wins_and_the_switch_reaches_it():
    mixed = ["algo=mixed", "algo.learners=[aa,lola]"]
    first = request_of(*mixed, "algo.learners.aa.advantage=gae", "algo.learners.0.gamma=0.5").settings["algo"]
    assert [first["learners"][0][key] for key in ("advantage", "gamma", "entropy")] == ["gae", 0.5, 0.25]
    aa, lola = built(*mixed, "tuned=false").algorithm.learners
    assert (aa.entropy, lola.lr) == (0.2, js.LOLA(env=js.make("ipd")).lr)


@pytest.mark.parametrize("base", [["+exp=coin_aa"], ["env=coin_game", "algo=aa"]])
def test_an_opponent_takes_the_place_of_a_pool_from_beneath(base):
    assert request_of(*base).settings["algo"]["pool"]
    assert "pool" not in request_of(*base, "algo.opponent=pretrained/coin_aa").settings["algo"]
    with pytest.raises(js.ConfigError, match="pool"):
        built(*base, "algo.opponent=always_defect", "algo.pool.size=4")


def test_a_users_class_wins_where_it_is_typed_and_built_in_methods_keep_theirs():
    with pytest.warns(UserWarning, match="takes the place of the built-in 'alignment'"):
        mine = js.register("alignment")(type("Mine", (js.Alignment,), {}))
    assert type(built("algo=pg", "algo.advantage=alignment").algorithm.advantage) is mine
    for request in ("algo=aa", "+exp=ipd_aa"):
        experiment = built(request)
        assert type(experiment.algorithm.advantage) is js.Alignment
        assert experiment.config.algo["advantage"]["name"] == "built_in:alignment"


def test_a_users_game_of_a_built_in_name_takes_no_tuned_defaults():
    with pytest.warns(UserWarning, match="takes the place"):
        js.register("chicken")(type("Mine", (type(js.make("stag_hunt")),), {}))
    assert request_of("env=chicken", "algo=aa").settings["tuned"] is None


def test_a_users_method_file_wins_and_may_build_on_the_one_that_it_replaces(tmp_path):
    (tmp_path / "algo").mkdir()
    (tmp_path / "algo/aa.yaml").write_text("defaults: [aa, _self_]\nalgo: {lr: 0.123}")
    with pytest.warns(UserWarning, match="takes the place of the built-in file"):
        mine = request_of("algo=aa", "--config-dir", tmp_path).settings
        nested = request_of("algo=mixed", "algo.learners=[aa]", "--config-dir", tmp_path).settings
    assert mine["algo"] == request_of("algo=aa", "algo.lr=0.123").settings["algo"] == nested["algo"]["learners"][0]
    assert request_of("+exp=ipd_aa", "--config-dir", tmp_path).settings == request_of("+exp=ipd_aa").settings


def test_another_advantage_drops_the_experiments_schedule_for_its_own():
    assert "advantage" in built("+exp=negotiation_aa").config.algo["anneal"]
    assert "advantage" not in built("+exp=negotiation_aa", "algo.advantage=gae").config.algo["anneal"]


@pytest.mark.filterwarnings("ignore:.*does nothing")
def test_a_learner_that_was_never_registered_is_named_after_its_class(monkeypatch):
    for registry in (ALGORITHMS, LEARNERS):
        monkeypatch.setattr(registry, "_adopted", {})
    kind = type("Unnamed", (js.OnPolicy,), {})
    algorithm = build_request(resolve(dotted_values({"algo": kind(lr=0.25)}))).algorithm
    assert (type(algorithm), algorithm.lr) == (kind, 0.25) and "Unnamed" not in ALGORITHMS.names()


@pytest.mark.slow
@pytest.mark.exhaustive
def test_advantage_alignment_by_name_cooperates_in_python():
    mixed = js.Mixed(env=js.make("ipd"), learners=["aa", "aa"])
    final = js.train_agents(mixed, seeds=4, seed=1000, updates=600).final
    # Mutual cooperation pays -1 a step, random play -1.5 and mutual defection -2.
    assert np.median(final["self_play/reward"]) > -1.25 and np.median(final["vs_always_defect/reward"]) > -2.3

"""Sweeps, --multirun, and runs that go in parts."""

import csv
import json

import jax
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social import evaluate
from jaxmarl_social.jobs.players import open_players
from jaxmarl_social.storage.files import write_yaml
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.training import memory, runner
from jaxmarl_social.training.programs import Programs, Run, Variant
from tests.commands import TINY, request_of, run, run_other, untuned_settings
from tests.drift import DRIFT, Drift, logit
from tests.learners.experiments import experiment
from tests.marks import exhaustive

SWEEP = [*DRIFT, "+sweep.algo.lr=[0.1,1]", "+sweep.env.payoffs=[[[-1,-3],[0,-2]],[[5,-3],[0,-2]]]"]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept")
    assert run(*SWEEP, "evaluation.evaluators=[self_play]", "tensorboard=true", f"out={folder}") == 0
    return folder


@pytest.mark.slow
def test_a_swept_run_equals_the_same_setting_alone(tmp_path):
    axes = ["+sweep.algo.advantage.beta=[0,2]", "+sweep.env.payoffs=[[[1,0],[3,2]],[[-1,-3],[0,-2]]]"]
    assert run(*TINY, "updates=8", *axes, f"out={tmp_path / 'all'}") == 0
    assert run(*TINY, "updates=8", "algo.advantage.beta=2", f"out={tmp_path / 'one'}") == 0
    together, alone = (RunFolder(tmp_path / name).checkpoints.at(8).read("agents") for name in ("all", "one"))
    for name, weights in alone.items():
        np.testing.assert_allclose(together[name][9:], weights, atol=1e-6)
    assert all(any((x[rows] != x[9:]).any() for x in together.values()) for rows in (slice(3, 6), slice(6, 9)))


def test_a_sweeps_files(swept):
    summary = RunFolder(swept).summary()
    assert (summary["seeds"], summary["settings"]) == ([0, 1, 2] * 4, [0] * 3 + [1] * 3 + [2] * 3 + [3] * 3)
    rows = {(row["setting"], row["metric"]): row for row in csv.DictReader((swept / "sweep.csv").open())}
    assert [float(rows[setting, "self_play/reward"]["iqm"]) for setting in "23"] == pytest.approx([-1, 5], abs=0.02)
    assert rows["2", "logit"]["algo.lr"] == "1" and (swept / "sweep.png").stat().st_size > 1000
    assert (swept / "tensorboard/setting_3/seed_2").is_dir()


def test_a_sweep_of_trials_names_its_best_as_arguments_of_a_later_run(tmp_path, capsys):
    trials = "+sweep.trials=[{algo.lr:0.1},{algo.lr:1},{algo.lr:0.01}]"
    assert run(*DRIFT, trials, "evaluation.evaluators=[self_play]", f"out={tmp_path}") == 0
    assert "algo.lr=1 is at the edge" in capsys.readouterr().err
    assert [row["algo.lr"] for row in csv.DictReader((tmp_path / "sweep.csv").open())][-1] == "0.01"
    best = (tmp_path / "best.txt").read_text().split()
    assert request_of(*DRIFT, *best).settings["algo"]["lr"] == 1


def test_each_run_of_a_sweep_loads_plays_and_starts_another(swept, tmp_path):
    assert [logit(js.load_agent(swept, 1, setting=setting)) for setting in (1, 2)] == pytest.approx([0.8, 8], abs=0.1)
    with pytest.raises(js.ConfigError, match="needs a setting.* 2 is algo.lr=1,"):
        js.load_agent(swept)
    entrants = open_players({"s": str(swept), "last": {"run": str(swept), "setting": 3}}, {"payoffs": [[1, 0], [0, 1]]})
    assert [len(members) for members in entrants.members.values()] == [3] * 5
    assert logit(entrants.members["s[algo.lr=1,env.payoffs=[[-1,-3],[0,-2]]]"][0]) == pytest.approx(8, abs=0.1)
    assert run_other(evaluate, f"run={swept}", "setting=3", f"out={tmp_path / 'e.json'}") == 0
    assert json.loads((tmp_path / "e.json").read_text())["final"]["self_play/reward"] == pytest.approx(
        [5] * 3, abs=0.05
    )
    assert run(*SWEEP, f"init_from={swept}", f"out={tmp_path / 'next'}") == 0
    assert RunFolder(tmp_path / "next").summary()["final"]["logit"] == pytest.approx([1.6] * 6 + [16] * 6, abs=0.25)


def test_a_list_of_learners_is_a_sweep():
    learners = [Drift(env=js.make("ipd"), lr=lr) for lr in (0, 2)]
    result = js.train_agents(learners, evaluators=[], seeds=2, updates=3, final_rounds=1)
    assert result.settings == (0, 0, 1, 1) and logit(result.agent(1, setting=1)) == pytest.approx(6, abs=0.1)


def test_multirun_takes_keys_that_change_shapes(tmp_path):
    assert run("--multirun", *DRIFT, "algo.ballast=2,3", f"out={tmp_path}") == 0
    assert [RunFolder(path).config()["algo"]["ballast"] for path in sorted(tmp_path.iterdir())] == [2, 3]


@pytest.mark.slow
def test_runs_that_do_not_fit_together_go_in_parts_and_resume(tmp_path, monkeypatch):
    heavy, chunk = [*DRIFT, "+sweep.algo.lr=[0.1,1]", "algo.ballast=250000"], runner.Job._chunk
    assert run(*heavy, f"out={tmp_path / 'whole'}") == 0
    with monkeypatch.context() as patch:
        patch.setattr(runner.Job, "_chunk", lambda job: (job.runs[0].seed == 2 and job.interrupt(), chunk(job))[1])
        assert run(*heavy, "memory_limit=0.005", f"out={tmp_path / 'parts'}") > 128
    assert run(f"resume={tmp_path / 'parts'}") == 0
    whole, parts = RunFolder(tmp_path / "whole"), RunFolder(tmp_path / "parts")
    assert parts.config()["seeds_at_once"] == 2 and sorted(map(str, whole.rows())) == sorted(map(str, parts.rows()))
    for seed, setting in [(0, 1), (2, 0), (2, 1)]:
        assert len({logit(js.load_agent(own.path, seed, setting=setting)) for own in (whole, parts)}) == 1


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("+sweep.algo.lr=[]", "sweep.algo.lr: must be a list of at least one value"),
        ("+sweep={}", "sweep: names no key"),
        ("+sweep.algo.lr=[0.1,-1]", "sweep.algo.lr: must be at least 0"),
        ("+sweep.algo.lr=[0.1,1e-1]", "lists a value twice"),
        ("+sweep.algo.lrr=[1]", "sweep.algo.lrr: unknown option"),
        ("+sweep.algo.num_envs=[4,8]", "--multirun algo.num_envs=4,8"),
        ("+sweep.updates=[4,8]", "--multirun updates=4,8"),
        ("memory_limit=1e-6", "one run needs about"),
        ("device=tpu", "device: there is no tpu here"),
        ("distributed={coordinator:localhost}", "must be HOST:PORT"),
        ("--plugin=absent.py", "there is no file"),
    ],
)
def test_bad_input(argument, message, tmp_path, capsys):
    assert run(argument, f"out={tmp_path / 'run'}") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["coin_aa", "kuhn_nfsp", "two_step_qmix", *exhaustive("spread_mpnn", "cleanup_rusp")])
def test_no_program_calls_the_host_or_uses_float64(name):
    built = experiment(name, "evaluation.evaluators=[]")
    text = Programs(built.variants, [Run(0, 0)]).traced["train"].lower().as_text()
    assert "stablehlo.while" in text and not any(word in text for word in ("f64", "callback", "infeed", "outfeed"))


def test_chunks_neither_compile_nor_transfer_unasked():
    programs, compiled = Programs([Variant(Drift(env=js.make("ipd")), ())], [Run(0, 0), Run(0, 1)]), []
    programs.compile()
    states = programs.advance(programs.init(), 1)[0]
    listener = lambda event, *_, **__: compiled.append(event)  # noqa: E731
    jax.monitoring.register_event_duration_secs_listener(listener)
    try:
        with jax.transfer_guard("disallow"):
            for updates in (3, 2):
                states = programs.advance(states, updates)[0]
                logits = programs.evaluate(states, 0, updates)["logit"].total
    finally:
        jax.monitoring.unregister_event_duration_listener(listener)
    assert compiled == [] and logits == pytest.approx([0.6, 0.6], abs=0.1)


@pytest.mark.slow
def test_the_gpu_preset_asks_for_no_more_seeds_than_fit_unless_they_are_typed(tmp_path, monkeypatch, capsys):
    heavy = [word for word in DRIFT if word != "seeds=3"] + ["algo.ballast=250000", "+preset=gpu", "device=cpu"]

    def seeds_and_parts(name, *arguments):
        assert run(*heavy, *arguments, f"out={tmp_path / name}", "resume=auto") == 0
        folder = RunFolder(tmp_path / name)
        return len(folder.summary()["seeds"]), folder.parts_path.exists()

    # A run's state takes 1 MB.
    seeds, in_parts = seeds_and_parts("device", "memory_limit=0.0075")
    assert 3 <= seeds <= 7 and not in_parts
    assert "256 seeds do not fit" in capsys.readouterr().err
    assert seeds_and_parts("device", "updates=12") == (seeds, False)
    assert seeds_and_parts("typed", "memory_limit=0.0075", "seeds=8") == (8, True)
    assert not request_of(*heavy, "seeds_at_once=2").seeds_must_fit
    # Restoring holds it twice, and saving needs room for copies of a piece.
    monkeypatch.setattr(memory, "PIECE_BYTES", 1)
    monkeypatch.setattr(memory, "host_memory", lambda: memory._in_use() + memory._COMPILER_BYTES + 13_000_000)
    seeds, in_parts = seeds_and_parts("host", "memory_limit=10")
    assert 2 <= seeds <= 6 and not in_parts


@pytest.mark.parametrize(
    ("arguments", "every"),
    [("+exp=ipd_aa", 100), ("+exp=kuhn_nfsp", 500), ("+exp=ipd_aa_gru", 50), ("log_every=7", 7)],
)
def test_the_gpu_preset_leaves_an_experiments_own_log_every(arguments, every):
    assert untuned_settings(arguments, "+preset=gpu")["log_every"] == every


def test_a_run_that_has_the_presets_log_every_goes_on_with_it(tmp_path):
    write_yaml(tmp_path / "config.yaml", untuned_settings("+exp=kuhn_nfsp", "log_every=100"))
    command = ["+exp=kuhn_nfsp", "+preset=gpu", f"out={tmp_path}", "resume=auto"]
    assert request_of(*command).settings["log_every"] == 100

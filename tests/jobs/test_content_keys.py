"""Runs are told apart by the code and the games that they ran, and agents by what their columns mean."""

import linecache
import runpy
import shutil
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.jobs.players import open_players
from jaxmarl_social.reporting.results.methods import read_methods
from jaxmarl_social.storage.code_copies import copy_code
from jaxmarl_social.storage.code_keys import classes_key
from jaxmarl_social.storage.content import content_key
from jaxmarl_social.storage.files import write_json
from jaxmarl_social.storage.plugins import code_key
from jaxmarl_social.storage.run_folder import RunFolder
from jaxmarl_social.storage.saved_agents import RunSource
from tests.commands import run
from tests.saved_runs import COOPERATOR, DEFECTOR, memory_one, random_agent, write_run

THIRD = Path(__file__).parents[1] / "stored" / "format_3"
PLUGIN = '''
import jaxmarl_social as js
from helpers import scale as scaled

TABLE = [1, 2]
TABLE[0] = 3

@js.register("mine")
class Mine(js.Advantage):
    """Twice GAE."""
    def __call__(self, experience, carry):
        return scaled(experience.gae()) * TABLE[0], carry

class Other(js.Advantage):
    sign = 1

js.register("other")(Other)
'''
CODE = {"mine.py": PLUGIN.encode(), "helpers.py": b"def scale(x):\n    return 2 * x\ndef unused():\n    return 5\n"}


def edited(old, new):
    assert any(old.encode() in text for text in CODE.values())
    return {path: text.replace(old.encode(), new.encode()) for path, text in CODE.items()}


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("2 * x", "3 * x", True),
        ("TABLE[0] = 3", "TABLE[0] = 4", True),
        ("scale as", "unused as", True),
        ("return scaled", "return -scaled", True),
        ("Twice GAE.", "Double.", False),
        ("2 * x", "(2*x)  # twice", False),
        ("sign = 1", "sign = -1", False),
        ("return 5", "return 6", False),
        ("import jaxmarl_social as js", "import os, jaxmarl_social as js", False),
    ],
)
def test_a_class_is_keyed_by_the_code_that_it_reaches(old, new, counts):
    assert (classes_key(edited(old, new), ["Mine"]) != classes_key(CODE, ["Mine"])) == counts


def test_a_class_in_a_notebook_is_keyed_by_its_methods_and_constants(monkeypatch):
    def key(sign=1, body="self.SIGN", middle=0):
        monkeypatch.setitem(sys.modules, "__main__", module := types.ModuleType("__main__"))
        vars(module).update(js=js, TABLE=np.where(np.arange(2000) == 1000, middle, 0))
        source = f"class Mine(js.Advantage):\n SIGN = {sign}\n def __call__(self, x, carry): return {body} * TABLE"
        exec(compile(source, "<cell>", "exec"), vars(module))
        return code_key(module.Mine())

    assert key() == key() and len({key(), key(sign=-1), key(body="-self.SIGN"), key(middle=1)}) == 4
    assert code_key(js.make("ipd")) is None


def test_a_flax_module_in_a_cell_is_keyed_by_its_source_and_by_what_that_names(monkeypatch):
    from flax import linen, nnx

    def key(base, scale=2, factor="SCALE", unrelated=0):
        monkeypatch.setitem(sys.modules, "__main__", module := types.ModuleType("__main__"))
        vars(module).update(Base=base, SCALE=scale, x=unrelated)
        source = f"class Mine(Base):\n    def __call__(self, x):\n        return (lambda: {factor} * x)()\n"
        monkeypatch.setitem(linecache.cache, "<cell>", (len(source), None, source.splitlines(True), "<cell>"))
        exec(compile(source, "<cell>", "exec"), vars(module))
        assert code_key(linen.Sequential([module.Mine()])) == code_key(module.Mine)
        return code_key(module.Mine())

    for base in (linen.Module, nnx.Module):
        assert key(base) == key(base, unrelated=1)
        assert len({key(base), key(base, scale=3), key(base, factor="-SCALE"), None}) == 4


@pytest.mark.parametrize("run_name", ["__main__", None])
def test_a_class_of_a_script_that_was_run_in_a_namespace_apart_is_keyed_too(tmp_path, run_name):
    def key(factor):
        source = f"import jaxmarl_social as js\ndef scaled(x):\n    return {factor} * x\n"
        source += "class Mine(js.Advantage):\n    def __call__(self, x, carry):\n        return scaled(x), carry\n"
        (path := tmp_path / f"script_{factor}.py").write_text(source)
        return code_key(runpy.run_path(str(path), run_name=run_name)["Mine"])

    assert key(2) == key(2) != key(3)


def test_a_file_counts_by_its_bytes(tmp_path):
    for name, text in {"a": "1", "b": "1", "c": "2"}.items():
        (tmp_path / name).write_text(text)
    a, b, c = (content_key({"file": tmp_path / name}) for name in "abc")
    assert a == b != c and content_key({"x": 1, "y": (2,)}) == content_key({"y": [2], "x": 1})


def finished_run(path, seed, *arguments, code=None, part="algo"):
    write_run(path, [memory_one([COOPERATOR, DEFECTOR, (0.5,) * 5][seed])], "algo=pg", f"seed={seed}", *arguments)
    summary = {"finished": True, "seeds": [seed], "updates": 10, "env_steps": 1, "final": {"self_play/reward": [seed]}}
    write_json(path / "summary.json", summary)
    copy_code(code or {}, {part: ["Mine"]}, path)
    return str(path)


def test_two_versions_of_a_plug_in_are_two_methods_and_never_one_group(tmp_path):
    renamed = {"renamed.py": CODE["mine.py"] + b"# A remark.\n", "helpers.py": CODE["helpers.py"]}
    versions = {"a": CODE, "b": renamed, "c": edited("2 * x", "-2 * x")}
    a, b, c = (finished_run(tmp_path / x, seed, code=code) for seed, (x, code) in enumerate(versions.items()))
    (methods,) = read_methods([(None, [a, b, c])]).values()
    assert [sorted(method.seeds) for method in methods] == [[0, 1], [2]]
    with pytest.raises(js.ConfigError, match=r"code\.algo"):
        read_methods([("mine", [a, c])])
    assert len(open_players({"mine": [a, b], "new": c}, {}).members["mine"]) == 2
    with pytest.raises(js.ConfigError, match="different versions of your code"):
        open_players({"mine": [a, c]}, {})


def test_a_run_whose_code_changed_on_the_way_pools_with_neither_version(tmp_path):
    versions = [CODE, CODE, edited("2 * x", "-2 * x")]
    runs = [finished_run(tmp_path / str(seed), seed, code=code) for seed, code in enumerate(versions)]
    with pytest.warns(UserWarning, match="helpers.py changed"):
        copy_code(versions[2], {"algo": ["Mine"]}, Path(runs[1]))
    (methods,) = read_methods([(None, runs)]).values()
    assert len(methods) == 3 and "changed while it trained" in methods[1].notes[0]


@pytest.mark.parametrize("other", ["env=stag_hunt", "env.horizon=3", "env.wrappers=[noise]", "code"])
def test_runs_of_different_games_form_no_group(tmp_path, other):
    code = CODE if other == "code" else None
    first = finished_run(tmp_path / "a", 0, "env=ipd")
    second = finished_run(tmp_path / "b", 1, "env=ipd" if code else other, code=code, part="rules")
    assert len(read_methods([(None, [first, second])])) == 2
    with pytest.raises(js.ConfigError, match="trained on different games"):
        open_players({"both": [first, second]}, {"name": "ipd"})


@pytest.mark.slow
def test_a_stored_users_game_pools_with_a_new_run_of_the_same_code_only(tmp_path, no_pictures):
    old = shutil.copytree(THIRD / "users_game", tmp_path / "old")
    new = shutil.copytree(old, tmp_path / "new", ignore=shutil.ignore_patterns("plugins"))
    assert run("--plugin", THIRD / "firms.py", f"resume={new}") == 0
    assert RunFolder(new).config()["algo"]["weights"] == "shared" and (new / "plugins/1/.classes.json").exists()
    ((method,),) = read_methods([(None, [old, new])]).values()
    assert len(method.sources) == 2
    (file := old / "plugins/1/firms.py").write_text(file.read_text().replace("prices - 2", "prices - 3"))
    assert len(read_methods([(None, [old, new])])) == 2


HORIZON = {"random_horizon": {"between": [4, 8]}}


@pytest.mark.parametrize("wrappers", [HORIZON | {"svo": True}, {"inequity_aversion": True} | HORIZON])
def test_an_agent_is_refused_columns_that_mean_something_else(tmp_path, wrappers):
    env, other = js.make("ipd", wrappers={"svo": True} | HORIZON), js.make("ipd", wrappers=wrappers)
    trained = "env.wrappers={svo:true,random_horizon:{between:[4,8]}}"
    new = write_run(tmp_path, [random_agent(env, js.MLP(hidden=()))], "algo=pg", trained)
    for folder in (new, THIRD / "svo"):
        assert js.load_agent(folder, env=js.make("stag_hunt", wrappers={"noise": True, "svo": True} | HORIZON))
        for use in (lambda x: js.load_agent(x, env=other), lambda x: RunSource(run=str(x)).agent(other)):
            with pytest.raises(js.ConfigError, match="columns would mean something else"):
                use(folder)


@pytest.mark.slow
def test_init_from_and_opponents_are_refused_other_columns(tmp_path, capsys):
    stored = RunFolder(THIRD / "svo").config()["algo"]
    swapped = ["env.wrappers={random_horizon:{between:[4,8]},svo:true}", "algo=pg", "tuned=false", "seeds=1"]
    swapped += [f"algo.network.hidden={stored['network']['hidden']}", "algo.num_envs=2", "evaluation.evaluators=[]"]
    for key in ("init_from", "algo.opponent"):
        assert run(*swapped, f"{key}={THIRD / 'svo'}", f"out={tmp_path / 'run'}") == 2
        assert "columns would mean something else" in capsys.readouterr().err and not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"overrides": ["seeds=2"], "seeds": 3}, "seeds: is given twice"),
        ({"name": "ipd_aa", "exp": "ipd_ppo"}, "exp: is given twice"),
        ({"out": ""}, "out: is empty"),
        ({"progress": "no"}, "progress"),
    ],
)
def test_a_call_ignores_no_argument(arguments, message):
    with pytest.raises(js.ConfigError, match=message):
        js.run_experiment(**arguments)

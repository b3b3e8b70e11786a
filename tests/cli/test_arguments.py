import itertools
import re

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from jaxmarl_social import report
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.core.errors import ConfigError
from tests.commands import run, run_other, untuned_settings
from tests.reporting.test_report import folder, table

BOTH = "mr/algo.lr=0.1,algo.entropy=0.5"


def value(argument):
    (found,) = parse([argument, "-m"], multirun=True).values.values()
    return found


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in (BOTH, "mr/algo.lr=0.1", "mr/hidden=_4,_4_", "lr=1", "lr=2"):
        (tmp_path / name).mkdir(parents=True)
    return tmp_path


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("runs=[données, 実験/a]", ["données", "実験/a"]),
        ("runs=[mr/algo.lr=0.1]", ["mr/algo.lr=0.1"]),
        (f"runs=[{BOTH},mr/algo.lr=0.1,a,{BOTH}]", [BOTH, "mr/algo.lr=0.1", "a", BOTH]),
        (f"runs=[~/{BOTH}]", [f"~/{BOTH}"]),
        ("runs=[mr/algo.lr=*,algo.entropy=0.5]", ["mr/algo.lr=*,algo.entropy=0.5"]),
        ("runs=[mr/hidden=_4,_4_,b]", ["mr/hidden=_4,_4_", "b"]),
        ("runs=[lr=1,lr=2]", ["lr=1", "lr=2"]),
        ("runs=[absent/a=1,b=2,c]", ["absent/a=1,b=2", "c"]),
        ("runs=[my runs/a (2),bob's,R&D #1,aa_[12]]", ["my runs/a (2)", "bob's", "R&D #1", "aa_[12]"]),
        ("runs=[007,1e3,1.10,1_000,inf,2024]", ["007", "1e3", "1.10", "1_000", "inf", "2024"]),
        ("runs={1.10:[1.10],1.1:1.1,été:a,'x,y':b}", {"1.10": ["1.10"], "1.1": "1.1", "été": "a", "x,y": "b"}),
        (f"players={{a:mr/algo.lr=0.1,lr=1:{BOTH},c:grim}}", {"a": "mr/algo.lr=0.1", "lr=1": BOTH, "c": "grim"}),
        (f"players={{seed:1e3,b:{{run:{BOTH},seed:3}}}}", {"seed": "1e3", "b": {"run": BOTH, "seed": 3}}),
        ("players.été=[{run:1.10,seat:0}]", [{"run": "1.10", "seat": 0}]),
        ("algo.opponent=données/x", "données/x"),
        (f"algo.opponent={BOTH}", BOTH),
        ("algo.opponent=1e3,~/a", ("1e3", "~/a")),
        ("algo.opponent=null", None),
        ("algo.learners=[{members:[1e3],weights:[1e3]}]", [{"members": ["1e3"], "weights": [1000.0]}]),
        ("title=1.10", "1.10"),
    ],
)
def test_a_folder_is_typed_as_it_is_named(argument, expected, here):
    assert value(argument) == expected


def test_hydras_grammar_keeps_its_meaning():
    words = ["1e-3", "1_000", "007", "-inf", "TRUE", "null", "a b", "a:b", "'1'", r'"a,\"]"', r"a\,b\=c\ ", "${a,b}"]
    words += ["int(2.5)", "str(1)", "sort(3,1,reverse=true)", "sort([2,1])", "[]", "{ }", "{1:a, null : b}", "x/*.y"]
    sweeps = ["a, 1,'1',[1,2],{a:1}", "range(1,7,step=2)", "choice(a,'b c')", "float(range(2))", "tag(x,choice(1,2))"]
    forms = ["+a.b={}", "++a@c= [ {}, [1] ]", "a={{k: {},j:[2]}}"]
    cases = [form.format(word) for form, word in itertools.product(forms, words) if "sort(3" not in word]
    hydra = OverridesParser.create()
    for argument in [*cases, "a=", "a=sort(3,1,reverse=true)", *(f"a={sweep}" for sweep in sweeps)]:
        override = hydra.parse_override(argument)
        if override.is_sweep_override():
            theirs = tuple(hydra.parse_override(f"a={x}").value() for x in override.sweep_string_iterator())
        else:
            theirs = override.value()
        assert repr(parse([argument, "-m"], multirun=True).values) == repr({override.key_or_group: theirs})
    assert parse(["a=1", "b=2", "~b", "+a=3"]).values == {"b": None, "a": 3}


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("runs={m:[a],m:[b]}", "runs: has the key 'm' twice"),
        ("players={a:x, 'a':y}", "players: has the key 'a' twice"),
        ("players={a:[{run:x,seed:1,seed:2}]}", "players.a: has the key 'seed' twice"),
        ("sweep={algo.lr:[1],algo:{lr:[2]}}", "has the key 'algo.lr' twice"),
        ("env=choice({a:1,a:2},{a:3})", "has the key 'a' twice"),
        ("runs=[a,b", "a comma or ] must come after '[a,b'"),
        ("runs=[a,,b]", "a value must come after '[a,'"),
        ("runs=['a]", "a value must come after '['"),
        ("runs=[a]b", "a comma must come after '[a]'"),
        ("players={a=b}", "a colon must come after '{a=b'"),
        ("seed=[range(3)]", "a sweep must be the whole value"),
        ("seed=range(3),4", "a sweep must be the whole value"),
        ("seed=range(a)", "cannot read 'range(a)'"),
        ("a..b=1", "arguments look like key=value"),
    ],
)
def test_what_cannot_be_read_is_named(argument, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        value(argument)


def test_what_an_argument_means_does_not_depend_on_which_folders_exist(here):
    (here / "lr=1,lr=2").mkdir()
    assert value("runs=[lr=1,lr=2]") == ["lr=1", "lr=2"]
    assert value("runs=['lr=1,lr=2','lr=1']") == ["lr=1,lr=2", "lr=1"]


@pytest.mark.parametrize("values", ["a/b,a_b", "aa,AA"])
def test_jobs_that_would_share_a_folder_are_refused(values, here, capsys):
    assert run("-m", f"algo.opponent={values}", "out=jobs") == 2
    assert "would share the folder" in capsys.readouterr().err and not (here / "jobs").exists()


@pytest.mark.slow
def test_a_report_finds_such_folders(here):
    (job, _), _ = parse(["-m", "algo.lr=0.1,0.2", "algo.entropy=choice(0.5)"], multirun=True).each_job()
    names = ["données", f"my runs/{job}", "1.10", "1.1"]
    for level, name in enumerate(names):
        folder(here / name, [0], level=level, updates=0, lr=level)
    assert run_other(report, f"runs=[~/{','.join(names)}]", "gifs=false", "out=page") == 0
    found = {row["method"]: float(row["self_play/reward"]) for row in table(here / "page", "ipd_final")}
    assert found == {"données": 0, job: 1, "1.10": 2, "1.1": 3}


def own_experiment(tmp_path, content, name="mine"):
    path = tmp_path / "bob's données, 2" / "exp" / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path, ["--config-dir", str(path.parents[1]), f"+exp={name}"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seeds: 2\nalgo:\n\tlr: 1\n", ", line 3: found character"),
        (b"seeds: 2\nalgo: {lr: 1\nupdates: 3\n", "line 2: while parsing a flow mapping"),
        (b"algo: {lr: 1}\nseeds: 2\nalgo: {gamma: 0}\n", ", line 3: the key 'algo' comes twice"),
        (b"algo:\n  learners:\n  - lr: 1\n    lr: 2\n", ", line 4: the key 'algo.learners.0.lr' comes twice"),
        (b"sweep:\n  algo.lr: [1]\n  algo: {lr: [2]}\n", ", line 3: the key 'sweep.algo.lr' comes twice"),
        (b"seeds: 2\nupdates: 010\n", ", line 2: YAML reads 010 as an octal number"),
        (b"seeds=2\n", ", line 1: it must hold lines like `key: value`"),
        ("# données".encode("cp1252"), ". Save it as UTF-8"),
    ],
)
def test_a_mistake_in_a_users_file_names_the_file_and_the_line(content, message, tmp_path):
    path, arguments = own_experiment(tmp_path, content)
    with pytest.raises(ConfigError, match=f"^cannot read {re.escape(str(path))}.*{re.escape(message)}"):
        untuned_settings(*arguments)


def test_only_the_files_that_are_used_must_be_sound(tmp_path):
    broken, _ = own_experiment(tmp_path, b"seeds: [", "broken")
    assert untuned_settings(*own_experiment(tmp_path, b"seeds: 3")[1])["seeds"] == 3
    with pytest.raises(ConfigError, match=re.escape(f"{broken}, line 1")):
        untuned_settings(*own_experiment(tmp_path, b"defaults: [broken, _self_]")[1])
    with pytest.warns(UserWarning, match="mine.yaml is empty"):
        untuned_settings(*own_experiment(tmp_path, b"")[1])
    with pytest.warns(UserWarning, match="ipd_aa.yaml takes the place of the built-in file"):
        mine = untuned_settings(*own_experiment(tmp_path, b"defaults: [ipd_aa, _self_]\nseeds: 3", "ipd_aa")[1])
    assert mine == untuned_settings("+exp=ipd_aa", "seeds=3")


def test_run_is_one_folder_as_it_is_typed_or_a_list_of_them():
    assert value("run=[runs/a,1.10]") == ["runs/a", "1.10"]
    assert value("run=[draft] a,b") == "[draft] a,b"

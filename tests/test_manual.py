"""Every command and program of the manual, run as a reader would run it, but with far less training."""

import importlib
import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest.mock import Mock

import pytest

from jaxmarl_social.cli.launcher import Launcher
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.request import resolve
from jaxmarl_social.core.registry import _REGISTRIES
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.training.runner import Job
from jaxmarl_social.training.schedule import Schedule
from tests.commands import run, run_other

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive]

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TEXTS = {str(page.relative_to(ROOT)): page.read_text(encoding="utf-8") for page in PAGES}
# These need a card, a queue or other hosts, so only their arguments are checked here.
# tests/cli/test_launchers.py and tests/jobs/test_hosts.py run such commands.
ELSEWHERE = re.compile(r"\+preset=gpu|distributed|hydra/launcher")
# Runs that the pages assume, beside those that they train.
ASSUMED_RUNS = {
    "aa": ["+exp=ipd_aa"],
    "ppo": ["+exp=ipd_ppo"],
    "three": ["+exp=spread_mpnn"],
    "kuhn": ["+exp=kuhn_nfsp"],
    "mfos": ["+exp=ipd_mfos"],
}
NFG = 'NFG 1 R "A dilemma" { "Row" "Column" } { 2 2 }\n\n3 3 5 0 0 5 1 1\n'


def blocks(text, language):
    return [code for kind, code in re.findall(r"```(\w*)\n(.*?)```", text, re.DOTALL) if kind == language]


def saved_files(text):
    """The blocks that a page asks its reader to save, by their names."""
    return dict(re.findall(r"[Ss]ave\s[^`]*\sas\s`([\w./]+)`.*?```\w+\n(.*?)```", text, re.DOTALL))


def program(text):
    """A page's Python blocks in order, where one that is saved as a file is imported."""
    imports = {code: f"import {Path(name).stem}" for name, code in saved_files(text).items()}
    return "\n".join(imports.get(code, code) for code in blocks(text, "python"))


def shell_lines():
    """Each line of each `sh` block as its words, with the first page that shows it."""
    found = {}
    for page, text in TEXTS.items():
        for line in "".join(blocks(text, "sh")).replace("\\\n", " ").splitlines():
            line = re.sub(r"\$\(\(.*?\)\)|\$SLURM\w+", "0", line.removeprefix("srun "))
            found.setdefault(tuple(shlex.split(line, comments=True)), page)
    return found


def commands(elsewhere):
    return [
        pytest.param(page, words[2:], id=" ".join(words[2:]).removeprefix("jaxmarl_social."))
        for words, page in shell_lines().items()
        if " ".join(words).startswith("python -m jaxmarl_social.")
        and bool(ELSEWHERE.search(" ".join(words))) == elsewhere
    ]


class ReadyToTrain(BaseException):
    """Ends a command whose first job has been checked. No job may catch it."""


@pytest.fixture(scope="module")
def assumed(tmp_path_factory):
    """Makes a folder of `runs/` when it is first asked for."""
    runs = tmp_path_factory.mktemp("assumed")

    def folder(name):
        if name == "league" and not (runs / name).exists():
            players = f"players={{aa:{folder('aa')},ppo:{folder('ppo')},ad:always_defect}}"
            assert run_other(importlib.import_module("jaxmarl_social.tournament"), players, f"out={runs / name}") == 0
        elif not (runs / name).exists():
            assert run(*ASSUMED_RUNS[name], "seeds=2", "updates=1", "final_rounds=1", f"out={runs / name}") == 0
        return runs / name

    return folder


@pytest.fixture
def readers_folder(tmp_path, monkeypatch, assumed, no_pictures):
    """Fills the working directory with what some code of a page reads, and forgets what that code registers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    # Another test may have loaded an example from the repository, and the reader's copy has the same name.
    for example in (ROOT / "docs/examples").glob("*.py"):
        monkeypatch.delitem(sys.modules, example.stem, raising=False)
    registered = {registry: (dict(registry._classes), dict(registry._adopted)) for registry in _REGISTRIES}

    def prepare(page, code):
        shutil.copytree(ROOT / "docs/examples", "docs/examples")
        Path("my_game.nfg").write_text(NFG)
        for text in (*TEXTS.values(), TEXTS[page]):
            for name, content in saved_files(text).items():
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_text(content, encoding="utf-8")
        code += "".join(content for name, content in saved_files(TEXTS[page]).items() if name in code)
        for name in {*ASSUMED_RUNS, "league"} & set(re.findall(r"""(?<!out=)(?<!out=")runs/(\w+)""", code)):
            if f'out="runs/{name}"' not in code:
                shutil.copytree(assumed(name), f"runs/{name}")

    yield prepare
    for registry in _REGISTRIES:
        registry._classes, registry._adopted = registered.get(registry, ({}, {}))


@pytest.mark.parametrize(("page", "words"), commands(elsewhere=False))
def test_a_command_ends_well_or_is_ready_to_train(page, words, readers_folder, monkeypatch, capsys):
    def trace(job):
        job.programs.trace()
        raise ReadyToTrain

    readers_folder(page, " ".join(words))
    monkeypatch.setattr(Job, "compile", trace)
    monkeypatch.setattr("jaxmarl_social.jobs.round_robin.run._play_pair", Mock(side_effect=ReadyToTrain))
    try:
        assert run_other(importlib.import_module(words[0]), *words[1:]) == 0, capsys.readouterr().err
    except ReadyToTrain:
        assert "error" not in capsys.readouterr().err


@pytest.mark.parametrize(("page", "words"), commands(elsewhere=True))
def test_a_command_for_other_hardware_has_valid_arguments(page, words, readers_folder):
    readers_folder(page, " ".join(words))
    assert words[0] == "jaxmarl_social.train"
    _, arguments = Launcher.taken_from(parse(words[1:], multirun=True))
    for _, job in arguments.each_job():
        assert build_experiment(resolve(job.values, default_out="runs/elsewhere").settings).config.seeds > 1


def test_the_other_commands_name_benchmarks_and_extras_that_exist():
    lines = "\n".join(" ".join(words) for words in shell_lines())
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]
    assert set(re.findall(r"pip install (?:-e )?\.\[(\w+)\]", lines)) <= set(extras)
    assert [name for name in re.findall(r"-m (benchmarks[\w.]*)", lines) if not importlib.util.find_spec(name)] == []


@pytest.mark.parametrize("page", [page for page, text in TEXTS.items() if blocks(text, "python")])
def test_the_programs_of_a_page_run(page, readers_folder, monkeypatch):
    readers_folder(page, "".join(blocks(TEXTS[page], "python")))
    last_update = Schedule.last_update
    monkeypatch.setattr(Schedule, "last_update", lambda *arguments: min(last_update(*arguments), 2))
    Path("the_page.py").write_text(program(TEXTS[page]) + "\nreached_the_end = True", encoding="utf-8")
    monkeypatch.syspath_prepend(Path.cwd())
    assert importlib.import_module("the_page").reached_the_end


def test_the_programs_pass_mypy(tmp_path):
    for page, text in TEXTS.items():
        files = {name: code for name, code in saved_files(text).items() if name.endswith(".py")}
        for name, code in (files | {"page.py": program(text)}).items():
            (tmp_path / f"{re.sub(r'[^a-z]', '_', page.lower())}_{name}").write_text(code, encoding="utf-8")
    options = ["--check-untyped-defs", "--allow-untyped-defs", "--allow-redefinition", "--follow-imports=silent"]
    command = [sys.executable, "-m", "mypy", *options, tmp_path, "docs/examples"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

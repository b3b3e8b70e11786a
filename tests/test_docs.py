import importlib
import json
import re
import shlex
import sys
from pathlib import Path

import pytest

import jaxmarl_social as js
from benchmarks.reproduce import targets
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.compare import read_comparison
from jaxmarl_social.config.files import choices
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.jobs.comparison.plan import plan_comparison
from jaxmarl_social.jobs.experiment import build_experiment
from jaxmarl_social.storage.comparison_folder import ComparisonFolder
from tests.commands import run_other, untuned_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def example(page, position=0):
    names = {"__name__": __name__}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[position], names)
    return names


def test_the_readmes_example_plays_the_coin_game():
    rewards = example("README.md", 1)["rewards"]
    assert rewards.shape == (1024, 50, 2) and abs(rewards.mean()) < 0.01 < rewards.std()


def test_the_readmes_method_can_be_compared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(js.Advantage.registry, "_classes", dict(js.Advantage.registry._classes))
    example("README.md")
    command = re.search(r"compare --plugin gratitude.py (.*)", (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    cells = list(
        plan_comparison(read_comparison(parse(shlex.split(command))), ComparisonFolder("paper")).cells.values()
    )
    assert [len(cell.trials) for cell in cells] == [8] * 8
    assert cells[-1].space.ranges["algo.advantage.beta"].high == 8


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_guide_to_adding_a_game(tmp_path, monkeypatch):
    """Its files as they stand, and its commands at a smaller size."""
    guide = (ROOT / "docs/guides/game.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(GAMES, "_classes", dict(GAMES._classes))  # Other tests list every game.
    for name, code in re.findall(r"Save this as `(.*?)`.*?```python\n(.*?)```", guide, re.DOTALL):
        Path(name).write_text(code, encoding="utf-8")
    smaller = {"train": ["steps=4e4", "seeds=2", "evaluation.evaluators=[self_play]"], "evaluate": ["audit.updates=20"]}
    for line in re.search(r"```sh\n(.*?)```", guide, re.DOTALL)[1].splitlines():
        _, _, module, *arguments = shlex.split(line)
        assert run_other(importlib.import_module(module), *arguments, *smaller.get(module.split(".")[1], [])) == 0
    js.check_env(js.make("public_goods"))
    assert max(json.loads(Path("runs/ppo/summary.json").read_text())["final"]["self_play/giving"]) < 0.3
    assert "a lower bound" in Path("report/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_experiment_has_a_target_and_a_result():
    results = (ROOT / "docs/results/index.md").read_text(encoding="utf-8")
    assert [name for name in choices("exp") if name not in targets() or f"| `{name}` |" not in results] == []


@pytest.mark.slow
@pytest.mark.parametrize("page", ["guides/who-plays.md", "guides/hooks.md", "guides/learner.md"])
def test_the_commands_that_seat_learners_and_set_hooks_trace(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL))
    for line in blocks.replace("\\\n", " ").replace("runs/aa", "tests/stored/format_1/run").splitlines():
        settings = untuned_settings(*shlex.split(line, comments=True)[3:])
        job = build_experiment(settings | {"evaluation": {"evaluators": []}}).job()
        assert "train/reward" in job.programs.trace()[0]


@pytest.mark.slow
def test_the_advantage_of_the_hooks_page_trains_and_logs():
    assert "train/past" in example("docs/guides/hooks.md")["result"].rows[-1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_experiments_that_commands_name_exist(page):
    named = re.findall(r"\+exp=([a-z]\w+)", page.read_text(encoding="utf-8"))
    assert set(named) <= {*choices("exp"), "slow"}  # The last is the manual's example of a user's own.

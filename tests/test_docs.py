"""The manual's examples do what their pages say. tests/test_manual.py only checks that they all run."""

import re
import shlex
import tomllib
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl_social as js
from jaxmarl_social.config.arguments import parse
from jaxmarl_social.config.compare import read_comparison
from jaxmarl_social.config.files import choices
from jaxmarl_social.core.registry import _REGISTRIES
from jaxmarl_social.jobs.comparison.plan import plan_comparison
from jaxmarl_social.storage.comparison_folder import ComparisonFolder

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
README = (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.fixture
def example(monkeypatch):
    """Runs the first Python block of a page, and forgets afterwards what that registered."""
    for registry in _REGISTRIES:
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))

    def run(page):
        names = {"__name__": __name__}
        exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)[1], names)
        return names

    return run


@pytest.mark.slow
def test_the_tutorials_method_can_be_compared_as_the_readme_says(example, tmp_path):
    example("tutorials/own-method.md")
    command = re.search(r"compare --plugin gratitude.py (.*)", README)[1]
    plan = plan_comparison(read_comparison(parse(shlex.split(command))), ComparisonFolder(tmp_path / "paper"))
    cells = list(plan.cells.values())
    assert [len(cell.trials) for cell in cells] == [8] * 6
    assert cells[-1].space.ranges["algo.advantage.beta"].high == 8


def test_the_guides_game_pays_those_who_keep_their_coin_most(example):
    env, key = example("guides/game.md")["PublicGoods"](growth=1.5), jax.random.key(0)
    _, timestep = env.step(key, env.reset(key)[0], jnp.array([0, 0, 1]))
    np.testing.assert_allclose(timestep.reward, [0, 0, 1], atol=1e-6)


def test_the_guides_wrapper_shares_rewards_and_leaves_the_raw_ones(example):
    example("guides/wrapper.md")
    env, key = js.make("ipd", wrappers=["tax"]), jax.random.key(0)
    _, timestep = env.step(key, env.reset(key)[0], jnp.array([0, 1]))
    assert (timestep.reward.tolist(), timestep.raw_reward.tolist()) == ([-2.25, -0.75], [-3, 0])


@pytest.mark.slow
def test_the_guides_learner_learns_to_cooperate_with_tit_for_tat(example):
    learner = example("guides/learner.md")["Reinforce"]()
    algorithm = js.Mixed(env=js.make("ipd"), learners=[learner, "tit_for_tat"])
    result = js.train_agents(algorithm, seeds=2, updates=150, log_every=150, final_rounds=1)
    assert result.final["self_play/reward"].min() > -1.1  # Random play earns -1.53.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    """Only the reference's own index may name a generated page. The others link through the source."""
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / link).resolve() for link in links]
    if page.parent.name == "reference":
        targets = [target for target in targets if not target.is_relative_to(ROOT.resolve() / "docs/reference")]
    assert [target for target in targets if not target.exists()] == []


def test_a_link_to_a_public_name_opens_the_file_that_defines_it():
    texts = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    links = set(re.findall(r"\.\./(jaxmarl_social/[\w/]+)\.py#reference/python/(\w+)", texts))
    assert links
    modules = {name: path.removesuffix("/__init__").replace("/", ".") for path, name in links}
    assert modules == {name: getattr(js, name).__module__ for name in modules}


def test_the_experiments_that_commands_name_exist():
    named = {name for page in PAGES for name in re.findall(r"\+exp=([a-z]\w+)", page.read_text(encoding="utf-8"))}
    assert named <= {*choices("exp"), "slow"}  # The last is the manual's example of a user's own.


def test_the_readme_is_short():
    assert len(README.split()) < 900


def test_the_changelog_begins_with_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)[1] == version

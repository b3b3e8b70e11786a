import re
from pathlib import Path

import pytest

from benchmarks.reproduce import targets
from jaxmarl_social.cli.arguments import choices

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def first_example(page):
    names = {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1], names)
    return names


def test_the_readmes_example_plays_the_coin_game():
    rewards = first_example("README.md")["rewards"]
    assert rewards.shape == (1024, 50, 2) and abs(rewards.mean()) < 0.01 < rewards.std()


def test_the_example_game_keeps_the_contract():
    assert first_example("docs/architecture.md")["Guess"]().observation_space.vector.shape == (2,)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_experiment_has_a_target_and_a_result():
    results = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    assert [name for name in choices("exp") if name not in targets() or f"| `{name}` |" not in results] == []

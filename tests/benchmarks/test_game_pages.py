"""The manual covers every game and every method, and its figures of the games are the stored ones."""

import io
import re

import pytest
from PIL import Image

import jaxmarl_social as js
from benchmarks import game_animations, game_pages, tables
from jaxmarl_social.learners.methods import method_names

PAGES = game_pages.pages()
BLOCKS = [(page, *block) for page, text in PAGES.items() for block in game_pages.BLOCK.findall(text)]


def pages_in(folder):
    return {page: text for page, text in PAGES.items() if page.parent.name == folder and page.name != "index.md"}


def test_every_game_has_a_page_with_its_measured_figures_and_an_animation():
    covered = [name for _, names, _ in BLOCKS for name in names.split()]
    assert set(covered) == set(js.list_envs())
    assert [name for name in covered if not game_pages.stored(name)] == []
    assert [names for _, names, table in BLOCKS if table.strip() != game_pages.table(names.split()).strip()] == []
    assert [page.name for page, _, _ in BLOCKS if not re.search(r"images/games/\S+\.gif", PAGES[page])] == []


def test_every_method_has_a_page():
    text = "".join(pages_in("methods").values())
    assert [name for name in method_names() if f"`{name}`" not in text and f"algo={name}`" not in text] == []


@pytest.mark.parametrize("folder", ["games", "methods"])
def test_an_index_links_every_page_of_its_part(folder):
    index = PAGES[tables.DOCS / folder / "index.md"]
    assert [page.name for page in pages_in(folder) if f"]({page.name}" not in index] == []


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_figures_were_measured_on_todays_games():
    stale = [name for name in js.list_envs() if game_pages.stored(name).get("game") != game_pages.facts(js.make(name))]
    assert not stale, f"run python -m benchmarks.game_pages {' '.join(stale)}"


@pytest.mark.parametrize(
    ("name", "returns"), [("ipd", [-1.5 * 16]), ("two_step", [4.75 / 2]), ("kuhn", [1 / 8, -1 / 8]), ("coin_game", [0])]
)
def test_stored_random_play_agrees_with_the_exact_value(name, returns):
    played = game_pages.stored(name)["random"]
    assert played["returns"] == pytest.approx(returns, abs=2 * max(played["margins"]))


@pytest.mark.slow
def test_a_game_without_a_board_is_measured_and_drawn():
    env = js.make("matrix", payoffs=[[[4, 0], [0, 0]], [[0, 0], [0, 8]]], horizon=3)
    played = game_pages.random_play(env)
    assert played["length"] == 3 and played["returns"] == pytest.approx([3, 6], abs=0.2)
    gif = game_animations.animation("matrix", env, ["tit_for_tat"], steps=10, every=1, seed=0)
    assert Image.open(io.BytesIO(gif)).n_frames == 4

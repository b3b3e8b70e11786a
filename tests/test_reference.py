"""The manual's generated reference."""

import re

import pytest

import jaxmarl_social as js
from jaxmarl_social.core.built_in import GAMES
from jaxmarl_social.learners.methods import method_names
from manual.options import UNDESCRIBED, option_rows
from manual.reference import reference_pages


class Base(js.Advantage):
    """A base.

    Attributes:
        low, high: The ends of a range,
            which go on in a second line.
    """

    low: float = js.leaf(0.5, at_least=0, below=1, tune=True)
    high: int = js.static(3)


class Derived(Base):
    high: int = js.static(7, at_most=1000)
    forgotten: bool = js.static(False)


def test_a_row_has_the_classes_own_default_and_bounds_and_an_inherited_description(monkeypatch):
    monkeypatch.setattr(Base, "__module__", "jaxmarl_social.example")
    high, forgotten, low = option_rows(Derived, {})
    described = "The ends of a range, which go on in a second line."
    allowed = "A number, at least 0 and below 1; sweepable; tuned by `compare`."
    assert low == ("`low`", "`0.5`", f"{described} <small>{allowed}</small>")
    assert high == ("`high`", "`7`", f"{described} <small>An integer, at most 1,000.</small>")
    assert UNDESCRIBED in forgotten[2]


@pytest.mark.slow
def test_every_public_name_and_every_option_is_described():
    """Add a docstring, or an entry under `Attributes:` in the class that declares the option or the field."""
    lines = [(path, line) for path, text in reference_pages().items() for line in text.splitlines()]
    assert [f"{path}: {line[:50]}" for path, line in lines if UNDESCRIBED in line] == []


@pytest.mark.slow
def test_every_name_has_a_page_with_all_its_options():
    pages = reference_pages()
    wanted = [f"python/{name}.md" for name in js.__all__] + [f"learners/{name}.md" for name in method_names()]
    assert [path for path in wanted if path not in pages] == []
    for name in js.list_envs():
        listed = re.findall(r"^\| `(\w+)` \|", pages[f"games/{name}.md"], re.MULTILINE)
        assert sorted(listed) == sorted(GAMES[name].option_names())
    assert "| `checkpoints.keep_last` | `2` |" in pages["jobs/train.md"]

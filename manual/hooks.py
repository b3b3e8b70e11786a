"""MkDocs calls this file. It adds the generated reference, and lists each folder's pages in the navigation."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

sys.path.insert(0, str(Path(__file__).parents[1]))  # The reference describes this checkout, whatever is installed.

from manual.reference import reference_pages

# The repository holds no generated pages, so a link names a source file, and after the `#` the page made from it.
_SOURCE_LINK = re.compile(r"\]\(\.\./((?:\.\./)*)jaxmarl_social/[\w/]+\.py#(reference/[\w/]+)")


def on_page_markdown(markdown: str, **_: Any) -> str:
    return _SOURCE_LINK.sub(r"](\1\2.md", markdown)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path, text in reference_pages().items():
        files.append(File.generated(config, f"reference/{path}", content=text))
    named = set(_leaves(config.nav))
    others = [page.src_uri for page in files.documentation_pages() if page.src_uri not in named]
    config.nav = _expanded(config.nav, sorted(others, key=_index_first))
    return files


def _index_first(page: str) -> tuple[str, ...]:
    return tuple(page.lower().removesuffix("index.md").removesuffix(".md").split("/"))


def _leaves(entry: Any) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
    else:
        for child in entry.values() if isinstance(entry, dict) else entry:
            yield from _leaves(child)


def _expanded(entry: Any, pages: list[str]) -> Any:
    """The navigation, with each entry such as `games/*` replaced by those of `pages` that lie in that folder."""
    if isinstance(entry, str):
        return entry
    if isinstance(entry, dict):
        return {title: _expanded(child, pages) for title, child in entry.items()}
    children = []
    for child in entry:
        if isinstance(child, str) and child.endswith("/*"):
            children += [page for page in pages if page.startswith(child.removesuffix("*"))]
        else:
            children.append(_expanded(child, pages))
    return children

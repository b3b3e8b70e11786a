"""An MkDocs hook that lists new pages without an edit: `games/*` in the navigation stands for that folder's pages."""

from collections.abc import Iterator
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import Files


@event_priority(-50)  # after the reference's pages have been added
def on_files(files: Files, config: MkDocsConfig) -> Files:
    named = set(_leaves(config.nav))
    others = [page.src_uri for page in files.documentation_pages() if page.src_uri not in named]
    config.nav = _expanded(config.nav, sorted(others, key=lambda page: (not page.endswith("/index.md"), page)))
    return files


def _leaves(entry: Any) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
    else:
        for child in entry.values() if isinstance(entry, dict) else entry:
            yield from _leaves(child)


def _expanded(entry: Any, pages: list[str]) -> Any:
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

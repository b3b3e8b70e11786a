"""A terminal's table as the short display of a result."""

from collections.abc import Sequence

from rich.table import Table

from jaxmarl_social.core.display import Display


def as_display(title: str, table: Table, notes: Sequence[str] = ()) -> Display:
    rows = list(zip(*(map(str, column.cells) for column in table.columns), strict=True))
    return Display(title, [str(column.header) for column in table.columns], rows, notes)

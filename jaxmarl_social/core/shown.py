"""The base of every result that a call returns."""

from jaxmarl_social.core.display import Display


class Shown:
    """A result that shows itself as text at a prompt, and as HTML in a notebook.

    A subclass writes `_display`, and offers `rows`: a list of dicts that `pandas.DataFrame` takes.
    """

    def _display(self) -> Display:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

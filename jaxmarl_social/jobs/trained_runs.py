"""What every result of training offers: a table as text or HTML, its learning curves, and a run folder."""

import io
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmarl_social.core.display import Display, counted
from jaxmarl_social.core.errors import ConfigError
from jaxmarl_social.core.shown import Shown
from jaxmarl_social.training.sweep import run_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED = 8  # seeds that turned non-finite, in a note


class TrainedRuns(Shown):
    """The runs are the seeds of each setting in turn. It is an `os.PathLike`, so every call that takes a run takes it.

    Attributes:
        seeds: The seed of each run.
        settings: The number of each run's setting in a sweep.
        rows: The learning curves, with one dict for each run and logged update.
        final: For each metric, an array with one value for each run, which is NaN if the run diverged.
        diverged: A mapping from the position of each run that turned non-finite to the update at which that was found.
    """

    seeds: tuple[int, ...]
    settings: tuple[int, ...]
    rows: list[dict[str, Any]]
    final: dict[str, np.ndarray]
    diverged: dict[int, int]

    def __fspath__(self) -> str:
        """Its run folder. A result without one writes a temporary folder when it is first asked."""
        raise NotImplementedError

    def plot(self) -> "Figure":
        """The learning curves of the runs that stayed finite. A notebook shows the figure, and `savefig` saves it."""
        from jaxmarl_social.reporting.curves import curves_figure  # Matplotlib is slow to load.

        diverged = {(self.settings[run], self.seeds[run]) for run in self.diverged}
        if not (rows := [row for row in self.rows if (row.get("setting", 0), row["seed"]) not in diverged]):
            reason = "every seed turned non-finite" if diverged else "nothing has been logged"
            raise ConfigError(f"there are no curves, as {reason}.")
        figure = curves_figure(rows, self._seats_differ())
        # Pyplot would choose a backend and show the figure a second time, but without it IPython cannot draw one.
        figure._repr_png_ = partial(_as_png, figure)  # type: ignore[attr-defined]
        return figure

    def _subject(self) -> str:
        """The learner and the game, for the title."""
        raise NotImplementedError

    def _sweep(self) -> Mapping[str, Sequence[Any]] | None:
        """The values of each swept key, or None without a sweep."""
        raise NotImplementedError

    def _seats_differ(self) -> bool:
        """Whether the seats have different roles or different weights."""
        raise NotImplementedError

    def _position(self, seed: int, setting: int) -> int:
        runs = list(zip(self.settings, self.seeds, strict=True))
        if (setting, seed) not in runs:
            raise ConfigError(f"there is no seed {seed} in setting {setting}; the seeds are {sorted({*self.seeds})}.")
        return runs.index((setting, seed))

    def _diverged_labels(self) -> list[str]:
        is_swept = bool(self._sweep())
        return [run_label(self.seeds[run], self.settings[run] if is_swept else None) for run in self.diverged]

    def _notes(self) -> list[str]:
        if not (labels := self._diverged_labels()):
            return []
        named = ", ".join(labels if len(labels) <= _MOST_NAMED else [*labels[:_MOST_NAMED], "..."])
        return [f"Left out: {counted(len(labels), 'seed')} that turned non-finite ({named})."]

    def _display(self) -> Display:
        from jaxmarl_social.reporting.tables import as_display, metrics_table

        sweep, steps = self._sweep(), max((row["env_steps"] for row in self.rows), default=0)
        runs = counted(len({*self.seeds}), "seed")
        if sweep:
            runs = f"{counted(len({*self.settings}), 'setting')} x {runs}"
        title = f"{self._subject()}: {runs}, {counted(steps, 'step')} a seed"
        if not self.final or len(self.diverged) == len(self.seeds):
            return Display(title, notes=self._notes())
        if sweep:
            from jaxmarl_social.reporting.sweeps import SweepResults

            summary = {"seeds": self.seeds, "settings": self.settings, "diverged": self._diverged_labels()}
            table = SweepResults.of(sweep, summary | {"final": self.final}).table()
        else:
            table = metrics_table({name: x.tolist() for name, x in self.final.items()}, self._seats_differ())
        return as_display(title, table, self._notes())


def _as_png(figure: "Figure") -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()

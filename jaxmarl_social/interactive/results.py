"""What every result of training shows: a short table as text or HTML, and its learning curves."""

import io
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from jaxmarl_social.core.arrays import take
from jaxmarl_social.core.display import Display, brief, counted
from jaxmarl_social.core.errors import ConfigError, within
from jaxmarl_social.core.options import checked
from jaxmarl_social.envs import as_judged
from jaxmarl_social.envs.base import Env
from jaxmarl_social.evaluation.evaluators import Evaluator
from jaxmarl_social.learners.base import Algorithm
from jaxmarl_social.training import in_memory, sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Shown:
    """For a result with the fields of `in_memory.Result`. It shows the table and the curves of the train command."""

    seeds: tuple[int, ...]
    settings: tuple[int, ...]
    rows: list[dict[str, Any]]
    final: dict[str, np.ndarray]
    diverged: dict[int, int]

    def plot(self) -> "Figure":
        """The learning curves of the runs that stayed finite. A notebook shows the figure, and `savefig` saves it."""
        from jaxmarl_social.reporting.curves import curves_figure

        lost = {(self.settings[run], self.seeds[run]) for run in self.diverged}
        if not (rows := [row for row in self.rows if (row.get("setting", 0), row["seed"]) not in lost]):
            reason = "every seed turned non-finite" if lost else "nothing has been logged"
            raise ConfigError(f"there are no curves, as {reason}.")
        figure = curves_figure(rows, self._per_seat())
        # Pyplot would choose a backend and show the figure a second time, but without it IPython cannot draw one.
        figure._repr_png_ = partial(_as_png, figure)  # type: ignore[attr-defined]
        return figure

    def __repr__(self) -> str:
        return self._view().text()

    def _repr_html_(self) -> str:
        return self._view().html()

    def _subject(self) -> str:
        raise NotImplementedError

    def _axes(self) -> Mapping[str, Sequence[Any]] | None:
        """Of a sweep."""
        raise NotImplementedError

    def _per_seat(self) -> bool:
        """Whether the seats differ, in their roles or their weights."""
        raise NotImplementedError

    def _lost(self) -> list[str]:
        swept = bool(self._axes())
        return [sweep.run_label(self.seeds[run], self.settings[run] if swept else None) for run in self.diverged]

    def _notes(self) -> list[str]:
        lost = self._lost()
        named = ", ".join(lost[:8]) + ", ..." * (len(lost) > 8)
        return [f"Left out: {counted(len(lost), 'seed')} that turned non-finite ({named})."] * bool(lost)

    def _view(self) -> Display:
        from jaxmarl_social.reporting.tables import metrics_table

        axes, steps = self._axes(), max((row["env_steps"] for row in self.rows), default=0)
        runs = f"{counted(len({*self.settings}), 'setting')} x " * bool(axes) + counted(len({*self.seeds}), "seed")
        title = f"{self._subject()}: {runs}, {counted(steps, 'step')} a seed"
        if not self.final or len(self.diverged) == len(self.seeds):
            return Display(title, notes=self._notes())
        if axes:
            from jaxmarl_social.reporting.sweeps import SweepResults

            summary = {"seeds": self.seeds, "settings": self.settings, "diverged": self._lost()}
            table = SweepResults.of(axes, summary | {"final": self.final}).table()
        else:
            table = metrics_table({name: x.tolist() for name, x in self.final.items()}, self._per_seat())
        rows = list(zip(*(map(str, column.cells) for column in table.columns), strict=True))
        return Display(title, [str(column.header) for column in table.columns], rows, self._notes())


def _as_png(figure: "Figure") -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()


class TrainingResult(Shown, in_memory.Result):  # type: ignore[misc]
    """What `train_agents` returns, which is a tuple of the fields of `Result`."""

    @property
    def env(self) -> Env:
        """The game on which the first setting is judged."""
        return as_judged(self.algorithm.env)

    def _subject(self) -> str:
        return f"{type(self.algorithm).__name__} on {type(self.algorithm.env.game).__name__}"

    def _axes(self) -> Mapping[str, Sequence[Any]] | None:
        if not any(self.settings):
            return None
        first, varied = sweep.split(self.settings.learners)  # type: ignore[attr-defined]
        keys = [jax.tree_util.keystr(path, simple=True, separator=".") for path, _ in jax.tree.leaves_with_path(first)]
        values = [{keys[leaf]: x[setting] for leaf, x in varied.items()} for setting in sorted({*self.settings})]
        return {
            "values": [",".join(f"{key}={brief(x) if x.ndim else x!s}" for key, x in own.items()) for own in values]
        }

    def _per_seat(self) -> bool:
        env, agents = self.algorithm.env, jax.eval_shape(lambda x: self.algorithm.saved_agents(take(x, 0)), self.states)
        return not env.symmetric or len(agents["agent"][0].seats) < env.num_agents


def train_agents(
    algorithm: Algorithm | Sequence[Algorithm],
    *,
    evaluators: Sequence[Evaluator] | None = None,
    greedy: bool = False,
    **schedule: Any,
) -> TrainingResult:
    """Train every seed in one compiled program, with no config and no files. `schedule` has the options of `Schedule`.

    A list of learners that differ only in coefficients is a sweep. `evaluators` default to self-play and the probes
    that suit the game; with `greedy` they see argmax play.
    """
    with within("greedy"):
        greedy = checked(greedy, bool, {})
    if schedule.get("steps") and schedule.get("updates"):
        warnings.warn(f"updates={schedule['updates']} has no effect, as steps overrules it.", stacklevel=2)
    return TrainingResult(*in_memory.train_agents(algorithm, evaluators=evaluators, greedy=greedy, **schedule))

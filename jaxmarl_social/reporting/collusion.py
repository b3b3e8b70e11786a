"""The figures of the evaluator `collusion`, as means over seeds, which is how Calvano et al. 2020 state them.

A run mostly deters all deviations or none, so an interquartile mean would hide the runs that do not.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from jaxmarl_social.core.display import counted
from jaxmarl_social.evaluation.measures import label
from jaxmarl_social.evaluation.statistics import estimate, finite_values
from jaxmarl_social.reporting.curves import panels
from jaxmarl_social.reporting.tables import with_uncertainty

Final = Mapping[str, Sequence[float | None]]  # by metric, a value for each seed

PROFIT_GAIN = "collusion/profit_gain"
HEADLINES = (PROFIT_GAIN, "collusion/price_cut", "collusion/deterred")
FIGURES = (*HEADLINES, "collusion/punishment_length", "collusion/has_cycle", "collusion/cycle_length")
_LEVELS = {"collusion/monopoly_price": ("monopoly price", "--"), "collusion/nash_price": ("Nash price", ":")}


def collusion_summary(final: Final) -> str:
    """One sentence for the terminal."""
    means = [f"{label(name).lower()} {with_uncertainty(estimate(final[name]))}" for name in HEADLINES]
    return f"Means over {counted(len(finite_values(final[PROFIT_GAIN])), 'seed')}: {'; '.join(means)}."


def response_figure(methods: Mapping[str, Final]) -> Figure:
    """A panel for each method, with the mean prices around a forced cut and their 95% intervals."""
    figure, all_axes = panels(list(methods), "period")
    for axes, final in zip(all_axes, methods.values(), strict=True):
        for colour, firm in enumerate(("deviator", "rival")):
            mean, low, high = np.array([estimate(final[name]) for name in _series(final, f"impulse/{firm}")]).T
            axes.plot(mean, marker="o", markersize=3, color=f"C{colour}", label=firm)
            axes.fill_between(np.arange(len(mean)), low, high, color=f"C{colour}", alpha=0.2, linewidth=0)
        for name, (text, style) in _LEVELS.items():
            axes.axhline(estimate(final[name]).mean, color="0.3", linestyle=style, linewidth=1, label=text)
        axes.locator_params(axis="x", integer=True)
        if axes is not all_axes[0]:
            axes.sharey(all_axes[0])
    all_axes[0].autoscale(axis="y")
    all_axes[0].set_ylabel("price")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def _series(final: Final, metric: str) -> Iterable[str]:
    return itertools.takewhile(final.__contains__, (f"{metric}_{period}" for period in itertools.count()))

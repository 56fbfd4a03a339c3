"""Semantic change against frequency and polysemy, on true dates and on permuted dates."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from yearbert.plotting.style import BLUE, SECONDARY_COLOUR, create_figure, use_slide_style


class _LawPanel(NamedTuple):
    law: str
    x_label: str
    tick_multiples: Sequence[float]  # Of each power of ten.


class _Condition(NamedTuple):
    dates: str
    y_column: str
    line_format: str
    colour: str


_PANELS = (
    _LawPanel("conformity", "Uses per million", tick_multiples=(1,)),
    _LawPanel("innovation", "Polysemy", tick_multiples=(1, 1.5, 2, 3, 5, 7)),
)
_CONDITIONS = (
    _Condition("true", y_column="change", line_format="o-", colour=BLUE),
    _Condition("shuffled", y_column="shuffled", line_format="s--", colour=SECONDARY_COLOUR),
)


def plot_laws(bands: pd.DataFrame, fits: pd.DataFrame, subtitle: str, footnote: str) -> Figure:
    """Plot the mean change in each bin of a law's predictor, with a panel per law.

    Args:
        bands: A row per law and bin. Reads `law`, the predictor's `value`, and the mean distances
            `change` and `shuffled`.
        fits: A row per law and condition. Reads `law`, `dates` and `coefficient`.
        subtitle: The corpus and the method.
        footnote: The caption.
    """
    coefficients = fits.set_index(["law", "dates"])["coefficient"]
    with use_slide_style():
        figure, body = create_figure("Which words change fastest?", subtitle, footnote)
        axes = body.subplots(1, len(_PANELS), sharey=True)
        for ax, panel in zip(axes, _PANELS, strict=True):
            _draw_law(ax, panel, bands[bands["law"] == panel.law], coefficients)
        _, autoscaled_y_max = axes[0].get_ylim()
        # The upper margin holds the legends.
        axes[0].set(ylabel="Distance to next period", ylim=(0, 1.4 * autoscaled_y_max))
    return figure


def _draw_law(ax: Axes, panel: _LawPanel, bin_means: pd.DataFrame, coefficients: pd.Series) -> None:
    for condition in _CONDITIONS:
        coefficient = coefficients[panel.law, condition.dates]
        ax.plot(
            bin_means["value"],
            bin_means[condition.y_column],
            condition.line_format,
            color=condition.colour,
            markersize=10,
            label=f"{condition.dates.title()} dates: {coefficient:+.2f}",
        )
    ax.set(title=panel.law.title(), xlabel=panel.x_label, xscale="log")
    ax.xaxis.set_major_locator(LogLocator(subs=panel.tick_multiples))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.legend(frameon=False, loc="upper right", fontsize=18)
    ax.grid(axis="y")

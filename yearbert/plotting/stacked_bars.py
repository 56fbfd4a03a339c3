"""Stacked bars of fractions by period, beside a text legend. Senses and sources use them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from yearbert.plotting.style import SECONDARY_COLOUR, configure_year_axis

_MIN_LEGEND_ROWS = 3


def draw_stacked_bars(ax: Axes, layers: Sequence[pd.DataFrame], colours: Sequence[str]) -> None:
    """Draw a bar per period, with `layers` stacked downward from 100%, in the legend's order.

    Every layer has a row for each of the same periods. Reads `first_year`, `last_year` and
    `share`.
    """
    first_years = layers[0]["first_year"]
    last_years = layers[0]["last_year"]
    bottoms = np.ones(len(first_years))
    for layer, colour in zip(layers, colours, strict=False):
        bottoms = bottoms - layer["share"].to_numpy()
        ax.bar(
            first_years - 0.5,
            layer["share"],
            width=last_years - first_years + 1,
            bottom=bottoms,
            align="edge",
            color=colour,
            edgecolor="white",
        )
    configure_year_axis(ax, first_years.min(), last_years.max(), 5)
    ax.set_ylim(0, 1)
    ax.set_ylabel("Share of uses", color=SECONDARY_COLOUR)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def draw_legend_headings(ax: Axes, headings: Sequence[str], colours: Sequence[str]) -> np.ndarray:
    """Hide the axes of the empty panel `ax`, and list `headings` in it, evenly spaced.

    Returns:
        The y coordinate of each heading's top edge.
    """
    ax.set_axis_off()
    tops = 1.02 - 1.1 * np.arange(len(headings)) / max(len(headings), _MIN_LEGEND_ROWS)
    for heading, top, colour in zip(headings, tops, colours, strict=False):
        ax.text(0, top, heading, color=colour, weight="bold", va="top")
    return tops

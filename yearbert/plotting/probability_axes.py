"""Axes of probability against year. `fill` and `dating` use them."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from yearbert.plotting.style import configure_year_axis


def configure_probability_axes(ax: Axes, table: pd.DataFrame) -> None:
    """Fit the limits of `ax` to the `year` and `probability` columns of `table`."""
    configure_year_axis(ax, table["year"].min(), table["year"].max(), 8)
    ax.set(ylim=(0, 1.08 * table["probability"].max()), ylabel="Probability")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="y")

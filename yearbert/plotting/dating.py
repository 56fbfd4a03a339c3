"""The posterior distribution over a text's year."""

import pandas as pd
from matplotlib.figure import Figure

from yearbert.plotting.probability_axes import configure_probability_axes
from yearbert.plotting.style import BLUE, MUTED_COLOUR, create_figure, use_slide_style


def plot_date(
    table: pd.DataFrame, interval: tuple[int, int], title: str, subtitle: str, footnote: str
) -> Figure:
    """Plot a bar per year, and highlight the years in `interval`, both ends included.

    `table` has a row per year. Reads `year` and `probability`.
    """
    interval_mask = table["year"].between(*interval)
    colours = [BLUE if is_in_interval else MUTED_COLOUR for is_in_interval in interval_mask]
    with use_slide_style():
        figure, body = create_figure(title, subtitle, footnote)
        ax = body.subplots()
        ax.bar(table["year"], table["probability"], width=1, color=colours)
        configure_probability_axes(ax, table)
    return figure

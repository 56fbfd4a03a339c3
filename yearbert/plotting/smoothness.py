"""The figure of `evaluate smoothness`."""

import pandas as pd
from matplotlib.figure import Figure

from yearbert.plotting.method_bars import draw_method_bars
from yearbert.plotting.style import create_figure, use_slide_style


def plot_smoothness(table: pd.DataFrame, subtitle: str) -> Figure:
    """Draw a bar for each `method` of `table`, in descending order of `smoothness`."""
    ranking = table.sort_values("smoothness", ascending=False)
    with use_slide_style():
        figure, body = create_figure("Do like counts give like vectors?", subtitle)
        ax = body.subplots()
        draw_method_bars(ax, ranking["method"], ranking["smoothness"], ".2f")
        ax.set_xlabel("Smoothness: rank correlation with the change in counts")
    return figure

"""The figure of `evaluate pairs`."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from yearbert.plotting.method_bars import get_method_titles
from yearbert.plotting.style import BLUE, TEXT_COLOUR, create_figure, use_slide_style

_CAPTION = "Dark: those that also pass the control (p < 0.05). Chance alone gets half right."


def plot_pairs(summary: pd.DataFrame, subtitle: str) -> Figure:
    """Draw a bar per method for the fraction of correct pairs, darker for the significant ones.

    Args:
        summary: The columns `method`, `pairs`, `correct` and `significant`.
        subtitle: Names the corpus.
    """
    titles = get_method_titles(summary["method"])
    correct_fractions = summary["correct"].fillna(0)
    with use_slide_style():
        figure, body = create_figure("Which methods find the known shifts?", subtitle, _CAPTION)
        ax = body.subplots()
        ax.barh(titles, correct_fractions, height=0.6, color=BLUE, alpha=0.3)
        ax.barh(titles, summary["significant"].fillna(0), height=0.6, color=BLUE, alpha=1)
        for row, fraction in enumerate(correct_fractions):
            pair_count = summary["pairs"].iloc[row]
            label = f"{fraction * pair_count:.0f} of {pair_count}"
            ax.text(fraction + 0.02, row, label, va="center")
        ax.invert_yaxis()
        ax.set(xlim=(0, 1.19), xlabel="Pairs that moved in the known direction")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.tick_params(axis="y", length=0, labelcolor=TEXT_COLOUR)
    return figure

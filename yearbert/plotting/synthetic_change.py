"""The figure of `evaluate planted`."""

import pandas as pd
from matplotlib.figure import Figure

from yearbert.plotting.method_bars import draw_method_bars
from yearbert.plotting.style import TEXT_COLOUR, create_figure, use_slide_style


def plot_planted(runs: pd.DataFrame, ranking: pd.DataFrame, subtitle: str) -> Figure:
    """Draw a bar per method at its mean Spearman correlation, with a dot per seed.

    Args:
        runs: The columns `method`, `seed` and `spearman`.
        ranking: The columns `method` and `planted`. Each further column gets a panel.
        subtitle: Names the corpus and the number of pseudowords.
    """
    method_names = ranking["method"]
    extra_columns = ranking.columns.drop(["method", "planted"])
    width_ratios = [2] + [1] * len(extra_columns)
    # (methods, seeds)
    correlations = runs.pivot_table("spearman", "method", "seed").reindex(method_names)
    with use_slide_style():
        figure, body = create_figure("Which methods find a planted change?", subtitle)
        [[ax, *extra_panels]] = body.subplots(
            1, len(width_ratios), sharey=True, squeeze=False, width_ratios=width_ratios
        )
        draw_method_bars(ax, method_names, ranking["planted"], ".2f", correlations.max(axis=1))
        axis_label = "Rank correlation with the truth"
        if len(correlations.columns) > 1:
            rows = range(len(correlations))
            ax.plot(correlations, rows, "o", color=TEXT_COLOUR, markeredgecolor="white", ms=9)
            if not extra_panels:
                axis_label += " (a dot per seed)"
        ax.set_xlabel(axis_label)

        for panel, column in zip(extra_panels, extra_columns, strict=True):
            number_format = ".0f" if column == "seconds" else ".2f"
            draw_method_bars(panel, method_names, ranking[column], number_format)
            panel.set_xlabel(column.title())
    return figure

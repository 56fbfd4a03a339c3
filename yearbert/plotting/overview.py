"""A corpus's word count by year and source, and its in-vocabulary rate by year."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MultipleLocator, PercentFormatter

from yearbert.plotting.style import (
    COLOURS,
    MUTED_COLOUR,
    OTHER_SOURCES_LABEL,
    SECONDARY_COLOUR,
    configure_year_axis,
    create_figure,
    truncate_text,
    use_slide_style,
)

_ZERO_WIDTH_SPACE = "\u200b"


def plot_overview(table: pd.DataFrame, subtitle: str, footnote: str) -> Figure:
    """Plot stacked bars of word counts, above each year's in-vocabulary rate.

    `table` has a row per year and source. Reads `year`, `source`, `words` and `legible`.
    """
    word_counts = table.pivot_table(
        values="words", index="year", columns="source", aggfunc="sum", fill_value=0
    )
    in_vocabulary_rates = table.groupby("year")["legible"].first().astype(float)

    with use_slide_style():
        figure, body = create_figure("The corpus, year by year", subtitle, footnote)
        count_ax, rate_ax = body.subplots(2, sharex=True, height_ratios=[3, 1])
        _draw_word_counts(count_ax, word_counts)
        _draw_in_vocabulary_rates(rate_ax, in_vocabulary_rates)
        configure_year_axis(rate_ax, word_counts.index.min(), word_counts.index.max(), 6)
        body.align_ylabels()
    return figure


def _draw_word_counts(ax: Axes, word_counts: pd.DataFrame) -> None:
    """Stack the columns of `word_counts`, of shape (years, sources), from the largest upward."""
    source_totals = word_counts.sum().drop(OTHER_SOURCES_LABEL, errors="ignore")
    source_names = source_totals.sort_values(ascending=False).index
    colour_by_source = dict(zip(source_names, COLOURS, strict=False))
    if OTHER_SOURCES_LABEL in word_counts.columns:
        colour_by_source[OTHER_SOURCES_LABEL] = MUTED_COLOUR

    bottoms = pd.Series(0, index=word_counts.index)
    for name, colour in colour_by_source.items():
        # matplotlib omits a label from the legend if it starts with an underscore.
        label = truncate_text(_ZERO_WIDTH_SPACE + name, 24)
        heights = word_counts[name]
        ax.bar(word_counts.index, heights, width=1, bottom=bottoms, color=colour, label=label)
        bottoms = bottoms + heights
    if not source_names.empty:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1.05), frameon=False, fontsize=16)
    ax.set(ylabel="Words", ylim=(0, 1.05 * bottoms.max()))
    ax.yaxis.set_major_formatter(EngFormatter(sep=""))


def _draw_in_vocabulary_rates(ax: Axes, rates: pd.Series) -> None:
    ax.plot(rates, "o", color=SECONDARY_COLOUR, markersize=5, clip_on=False)
    ax.set_ylabel("Legible")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    # 40% of the axis's range, rounded up to a whole percent, gives at most three ticks.
    tick_step_percent = np.ceil(40 * np.ptp(ax.get_ylim()))
    ax.yaxis.set_major_locator(MultipleLocator(tick_step_percent / 100))
    ax.grid(axis="y")

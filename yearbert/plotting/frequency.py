"""Frequency curves of terms, and histograms of the whole vocabulary's logistic fits."""

import bisect

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from yearbert.plotting.style import (
    BLUE,
    COLOURS,
    GREEN,
    SECONDARY_COLOUR,
    VERMILION,
    check_figure_capacity,
    configure_year_axis,
    create_figure,
    create_panel_grid,
    format_title,
    truncate_text,
    use_slide_style,
)

MAX_TERMS = 12

_GRID_CAPACITIES = (2, 6)  # Maximum panels in one row and in two.
_MIN_RELIABLE_SLICE_SIZE = 0.1  # As a fraction of the median slice's word count.
_MAX_ABSOLUTE_SLOPE = 0.2  # In log odds per year.
_GROWTH_QUANTILES = (0.005, 0.995)  # The histogram's range.
_GROWTH_BIN_COUNT = 60
_PSEUDO_R2_BIN_COUNT = 25


def plot_frequency(curves: pd.DataFrame, subtitle: str, footnote: str) -> Figure:
    """Plot observed and fitted frequencies, with a panel per term because their scales differ.

    `curves` has a row per term and time slice. Reads `term`, `year`, `first_year`, `last_year`,
    the slice's `words`, the observed `per_million`, and the fitted `line` and `curve`.

    Raises:
        YearbertError: There are more than `MAX_TERMS` terms.
    """
    terms = curves["term"].unique().tolist()
    check_figure_capacity(len(terms), MAX_TERMS, "terms")
    row_count = 1 + bisect.bisect_left(_GRID_CAPACITIES, len(terms))
    font_size = 22 - 2 * row_count
    first_year = curves["first_year"].min()
    last_year = curves["last_year"].max()
    title = format_title("Frequency of", terms)

    with use_slide_style():
        figure, body = create_figure(title, f"{subtitle}. Uses per million words", footnote)
        panels, column_count = create_panel_grid(body, len(terms), row_count)
        for index, (ax, term) in enumerate(zip(panels, terms, strict=True)):
            colour = COLOURS[index % len(COLOURS)]
            _draw_frequency_curve(ax, curves[curves["term"] == term], colour, row_count)
            configure_year_axis(ax, first_year, last_year, max(3, 8 // column_count))
            is_lowest_in_column = index + column_count >= len(panels)
            ax.tick_params(labelsize=font_size, labelbottom=is_lowest_in_column)
            if len(terms) > 1:
                panel_title = truncate_text(term, 66 // column_count)
                ax.set_title(panel_title, color=colour, size=font_size + 2)
    return figure


def _draw_frequency_curve(ax: Axes, slices: pd.DataFrame, colour: str, row_count: int) -> None:
    word_counts = slices["words"]
    rates = slices["per_million"]
    marker_areas = 6 + 160 / row_count * (word_counts / word_counts.max()) ** 0.7
    ax.scatter(slices["year"], rates, s=marker_areas, c=colour, alpha=0.45, linewidths=0)
    ax.plot(slices["year"], slices["line"], color=SECONDARY_COLOUR, linestyle=":")
    ax.plot(slices["year"], slices["curve"], color=colour)

    # The rate of a small slice has high variance, so it does not set the axis's limit.
    reliable_mask = word_counts >= _MIN_RELIABLE_SLICE_SIZE * word_counts.median()
    y_max = 1.08 * (rates[reliable_mask].max() or rates.max())
    ax.set_ylim(-0.03 * y_max, y_max)
    ax.yaxis.set_major_locator(MaxNLocator(6 - row_count, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    ax.grid(axis="y")


def plot_fits(table: pd.DataFrame, subtitle: str) -> Figure:
    """Plot histograms of the words' growth rates, and of the goodness of their fits.

    `table` has a row per word. Reads `slope`, `pseudo_r2` and `curved_pseudo_r2`.
    """
    with use_slide_style():
        figure, body = create_figure("How the vocabulary rises and falls", subtitle)
        growth_ax, fit_ax = body.subplots(1, 2)
        _draw_growth_histogram(growth_ax, table["slope"].dropna())
        _draw_pseudo_r2_histogram(fit_ax, table["pseudo_r2"], "Line", SECONDARY_COLOUR)
        _draw_pseudo_r2_histogram(fit_ax, table["curved_pseudo_r2"], "Curve", GREEN)
        _, autoscaled_y_max = fit_ax.get_ylim()
        # The upper margin holds the legend.
        fit_ax.set(xlabel="Pseudo-R\u00b2 of the fit", ylim=(0, 1.25 * autoscaled_y_max))
        fit_ax.legend(frameon=False, ncols=2, loc="upper right")
    return figure


def _draw_growth_histogram(ax: Axes, slopes: pd.Series) -> None:
    clipped_slopes = slopes.clip(-_MAX_ABSOLUTE_SLOPE, _MAX_ABSOLUTE_SLOPE)
    growth_rates = 100 * np.expm1(10 * clipped_slopes)  # Percent per decade.
    min_rate, max_rate = np.quantile([0, *growth_rates], _GROWTH_QUANTILES)
    bin_width = (max_rate - min_rate + 2) / _GROWTH_BIN_COUNT
    # 0 is an edge, so that no bin mixes falling and rising words.
    bin_edges = bin_width * np.arange(min_rate // bin_width - 1, max_rate // bin_width + 3)
    falling_rates = growth_rates[growth_rates < 0]
    rising_rates = growth_rates[growth_rates >= 0]
    ax.hist(
        [falling_rates, rising_rates], bin_edges.tolist(), stacked=True, color=[BLUE, VERMILION]
    )
    ax.set(xlabel="Change in use per decade", ylabel="Words")
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:+g}%"))
    ax.xaxis.set_major_locator(MaxNLocator(4))


def _draw_pseudo_r2_histogram(ax: Axes, values: pd.Series, label: str, colour: str) -> None:
    ax.hist(
        values.dropna(),
        _PSEUDO_R2_BIN_COUNT,
        range=(0, 1),
        histtype="step",
        linewidth=3,
        color=colour,
        label=label,
    )

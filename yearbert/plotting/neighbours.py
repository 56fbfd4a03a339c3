"""A term's nearest neighbours, in a column per period."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from yearbert.plotting.style import (
    BLUE,
    GRID_COLOUR,
    SECONDARY_COLOUR,
    TEXT_COLOUR,
    VERMILION,
    check_figure_capacity,
    create_figure,
    format_title,
    truncate_text,
    use_slide_style,
)
from yearbert.text.periods import Period

MAX_NEIGHBOURS = 10
MAX_PERIODS = 8

type TextStyle = dict[str, Any]

_DEFAULT_STYLE: TextStyle = {"color": TEXT_COLOUR}
_EARLY_ONLY_STYLE: TextStyle = {"color": BLUE, "style": "italic"}
_LATE_ONLY_STYLE: TextStyle = {"color": VERMILION, "weight": "bold"}


def plot_neighbours(table: pd.DataFrame, term: str, subtitle: str, footnote: str) -> Figure:
    """Plot the neighbours of `term` as ranked lists, on bars that show cosine similarity.

    `table` has a row per period and neighbour, nearest first. Reads `year`, `first_year`,
    `last_year`, `uses`, `neighbour` and `similarity`.

    Raises:
        YearbertError: There are more than `MAX_PERIODS` periods.
    """
    period_tables = [rows.head(MAX_NEIGHBOURS) for _, rows in table.groupby("year")]
    period_count = len(period_tables)
    check_figure_capacity(period_count, MAX_PERIODS, "periods")
    style_by_word = _assign_word_styles(period_tables)

    with use_slide_style():
        figure, body = create_figure(format_title("Neighbours of", [term]), subtitle, footnote)
        ax = body.subplots()
        for column, rows in enumerate(period_tables):
            _draw_column(ax, rows, column, period_count, style_by_word)
        ax.set(xlim=(0, period_count), ylim=(MAX_NEIGHBOURS - 0.5, -2.1))
        ax.set_axis_off()
    return figure


def _assign_word_styles(period_tables: Sequence[pd.DataFrame]) -> dict[str, TextStyle]:
    """Highlight the words that occur in only one half of the periods. A middle one is ignored."""
    half_count = len(period_tables) // 2
    early_tables = period_tables[:half_count]
    late_tables = period_tables[len(period_tables) - half_count :]
    early_words = {word for rows in early_tables for word in rows["neighbour"]}
    late_words = {word for rows in late_tables for word in rows["neighbour"]}
    early_styles = dict.fromkeys(early_words - late_words, _EARLY_ONLY_STYLE)
    late_styles = dict.fromkeys(late_words - early_words, _LATE_ONLY_STYLE)
    return early_styles | late_styles


def _draw_column(
    ax: Axes,
    rows: pd.DataFrame,
    column: int,
    column_count: int,
    style_by_word: Mapping[str, TextStyle],
) -> None:
    """Draw one period. A column is one unit wide, and y is the rank, with the header above 0."""
    font_size = min(20, 110 // column_count)
    max_word_width = 1350 // font_size // column_count

    period = Period(rows["first_year"].iloc[0], rows["last_year"].iloc[0])
    count_label = f"{rows['uses'].iloc[0]:,} uses"
    ax.text(column, -1.7, str(period), weight="bold", size=font_size, va="center")
    ax.text(column, -1, count_label, color=SECONDARY_COLOUR, size=min(16, font_size), va="center")

    bar_lengths = 0.95 * rows["similarity"].clip(lower=0)
    ax.barh(range(len(rows)), bar_lengths, height=0.84, left=column, color=GRID_COLOUR)
    for rank, word in enumerate(rows["neighbour"]):
        label = truncate_text(word, max_word_width)
        style = style_by_word.get(word, _DEFAULT_STYLE)
        ax.text(column + 0.02, rank, label, size=font_size, va="center", **style)

"""The distribution of a term's occurrences over its senses, by period."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from yearbert.plotting.passages import format_quotation
from yearbert.plotting.stacked_bars import draw_legend_headings, draw_stacked_bars
from yearbert.plotting.style import (
    COLOURS,
    create_figure,
    format_title,
    truncate_text,
    use_slide_style,
)


def plot_senses(table: pd.DataFrame, term: str, subtitle: str, footnote: str) -> Figure:
    """Plot stacked bars of the senses of `term`, and a legend with an example of each.

    `table` has a row per sense and period. Reads `sense`, `name`, `example`, `example_year`,
    `first_year`, `last_year` and `share`.
    """
    sense_tables = [rows for _, rows in table.groupby("sense")]
    senses = [rows.iloc[0] for rows in sense_tables]
    headings = [truncate_text(sense["name"] or f"Sense {sense['sense']}", 32) for sense in senses]
    max_example_lines = 2 if len(senses) > 3 else 3

    with use_slide_style():
        figure, body = create_figure(format_title("Senses of", [term]), subtitle, footnote)
        ax, legend_ax = body.subplots(1, 2, width_ratios=[1, 1])
        draw_stacked_bars(ax, sense_tables, COLOURS)
        heading_tops = draw_legend_headings(legend_ax, headings, COLOURS)
        for sense, heading_top in zip(senses, heading_tops, strict=True):
            example = format_quotation(
                sense["example"],
                term,
                line_width=46,
                max_lines=max_example_lines,
                prefix=f"{sense['example_year']}: ",
            )
            _draw_example(legend_ax, example, heading_top)
    return figure


def _draw_example(legend_ax: Axes, example: str, heading_top: float) -> None:
    legend_ax.annotate(
        example,
        (0, heading_top),
        (0, -25),
        textcoords="offset points",
        size=15,
        va="top",
        annotation_clip=False,
        in_layout=False,
    )

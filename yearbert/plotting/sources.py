"""The distribution of a term's occurrences over sources, by period."""

import pandas as pd
from matplotlib.figure import Figure

from yearbert.plotting.stacked_bars import draw_legend_headings, draw_stacked_bars
from yearbert.plotting.style import (
    COLOURS,
    OTHER_SOURCES_LABEL,
    create_figure,
    format_title,
    use_slide_style,
    wrap_text,
)

_OTHER_SOURCES_COLOUR = "#909090"


def plot_sources(table: pd.DataFrame, term: str, subtitle: str) -> Figure:
    """Plot stacked bars of the sources with the most occurrences of `term`, and of the rest.

    `table` has a row per period and source. Reads `source`, `uses`, `share`, `first_year` and
    `last_year`.
    """
    source_names = table.groupby("source")["uses"].sum().nlargest(len(COLOURS)).index.tolist()
    merged_sources = table["source"].where(table["source"].isin(source_names), OTHER_SOURCES_LABEL)
    if (merged_sources == OTHER_SOURCES_LABEL).any():
        source_names.append(OTHER_SOURCES_LABEL)
    fractions = table.assign(source=merged_sources).pivot_table(
        values="share",
        index=["first_year", "last_year"],
        columns="source",
        aggfunc="sum",
        fill_value=0,
    )
    layers = [fractions[name].rename("share").reset_index() for name in source_names]
    headings = ["\n".join(wrap_text(name, 25, max_lines=2)) for name in source_names]
    colours = [*COLOURS, _OTHER_SOURCES_COLOUR]

    with use_slide_style():
        figure, body = create_figure(format_title("Sources of", [term]), subtitle)
        ax, legend_ax = body.subplots(1, 2, width_ratios=[1.8, 1])
        draw_stacked_bars(ax, layers, colours)
        draw_legend_headings(legend_ax, headings, colours)
    return figure

"""A bar chart of the terms with the highest change scores."""

import pandas as pd
from matplotlib.figure import Figure

from yearbert.errors import YearbertError
from yearbert.plotting.style import (
    BLUE,
    MUTED_COLOUR,
    ORANGE,
    SECONDARY_COLOUR,
    TEXT_COLOUR,
    create_figure,
    format_significance,
    truncate_text,
    use_slide_style,
)

MAX_BARS = 12


def plot_changes(table: pd.DataFrame, title: str, subtitle: str, footnote: str) -> Figure:
    """Plot each term's cosine distance as a bar, which is grey up to its significance threshold.

    `table` has a row per term, by descending score. Reads `term`, `score`, `distance`,
    `threshold`, `q` and `source_change`.

    Raises:
        YearbertError: No term has a score.
    """
    top_terms = select_plotted_terms(table)
    if top_terms.empty:
        raise YearbertError("No term has enough uses in both periods, so there is nothing to draw.")
    positions = range(len(top_terms))
    distances = top_terms["distance"]
    source_changes = top_terms["source_change"]
    colours = [ORANGE if is_source_change else BLUE for is_source_change in source_changes]
    labels = list(map(_format_bar_label, top_terms["q"], source_changes, strict=True))
    label_margin_scale = 1.6 if source_changes.any() else 1.3

    with use_slide_style():
        figure, body = create_figure(title, subtitle, footnote)
        ax = body.subplots()
        ax.barh(positions, distances, height=0.7, color=colours)
        grey_lengths = top_terms[["distance", "threshold"]].min(axis=1)
        ax.barh(positions, grey_lengths, height=0.7, color=MUTED_COLOUR)
        for position, distance, label in zip(positions, distances, labels, strict=True):
            ax.annotate(
                label,
                (distance, position),
                (8, 0),
                textcoords="offset points",
                va="center",
                size=16,
                color=SECONDARY_COLOUR,
            )
        ax.set_yticks(positions, [truncate_text(term, 24) for term in top_terms["term"]])
        ax.tick_params(axis="y", length=0, labelcolor=TEXT_COLOUR)
        ax.set_ylim(len(top_terms) - 0.4, -0.6)
        ax.set_xlim(0, label_margin_scale * distances.max() + 0.01)
        ax.set_xlabel("Cosine distance")
    return figure


def select_plotted_terms(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that get a bar: the first `MAX_BARS` that have a `score`."""
    return table.dropna(subset="score").head(MAX_BARS)


def _format_bar_label(q_value: float, is_source_change: bool) -> str:
    label = "untested" if pd.isna(q_value) else format_significance("q", q_value)
    return f"{label}, change of source" if is_source_change else label

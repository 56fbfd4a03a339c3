"""The masked language model's predictions for one blank, by year."""

import pandas as pd
from matplotlib.figure import Figure

from yearbert.plotting.labels import LineEnd, label_line_ends
from yearbert.plotting.probability_axes import configure_probability_axes
from yearbert.plotting.style import COLOURS, MARKERS, create_figure, use_slide_style


def plot_fill(
    table: pd.DataFrame, words: list[str], text: str, subtitle: str, footnote: str
) -> Figure:
    """Plot the probability of each of `words` by year. Years without text are gaps.

    Args:
        table: A row per year and predicted word. Reads `year`, `word` and `probability`.
        words: The words that get a line, at most one per colour of the palette.
        text: The sentence with its `[MASK]`, which becomes the title.
        subtitle: The corpus.
        footnote: The caption.
    """
    all_years = range(table["year"].min(), table["year"].max() + 1)
    probabilities = table.pivot_table(values="probability", index="year", columns="word")
    probabilities = probabilities[words].reindex(all_years)  # (years, words)

    with use_slide_style():
        figure, body = create_figure(text.replace("[MASK]", "____"), subtitle, footnote)
        ax = body.subplots()
        line_ends = []
        for word, colour, marker in zip(words, COLOURS, MARKERS, strict=False):
            curve = probabilities[word]
            ax.plot(curve, color=colour, marker=marker, markersize=4.5, clip_on=False)
            line_ends.append(LineEnd(word, curve.dropna().iloc[-1], colour))
        configure_probability_axes(ax, table)
        figure.draw_without_rendering()
        label_line_ends(ax, line_ends)
    return figure

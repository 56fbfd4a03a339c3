"""The figure of `evaluate dwug` and `evaluate semeval`."""

import pandas as pd
from matplotlib.figure import Figure

from yearbert.plotting.labels import LabelPlacer
from yearbert.plotting.style import BLUE, create_figure, use_slide_style


def plot_judged(table: pd.DataFrame, spearman: float, subtitle: str) -> Figure:
    """Draw each `lemma`'s `score` against its `graded` label. Labels that collide are omitted."""
    with use_slide_style():
        figure, body = create_figure(f"Agreement with people: Spearman {spearman:.2f}", subtitle)
        ax = body.subplots()
        ax.plot(table["graded"], table["score"], "o", color=BLUE, markersize=11)
        ax.set(xlabel="Change as people judged it", ylabel="Cosine distance")
        ax.margins(0.12, 0.08)
        figure.draw_without_rendering()
        label_placer = LabelPlacer(ax)
        for lemma, graded_change, score in table[["lemma", "graded", "score"]].to_numpy():
            label_placer.add_label(lemma, graded_change, score, gap_points=9)
    return figure

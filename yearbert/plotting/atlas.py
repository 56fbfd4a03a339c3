"""The vocabulary atlas: a 2D projection of word embeddings, coloured by frequency trend."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import Figure

from yearbert.plotting.labels import LabelPlacer, create_label_background
from yearbert.plotting.style import (
    BLUE,
    TEXT_COLOUR,
    VERMILION,
    create_figure,
    truncate_text,
    use_slide_style,
)

MAX_CLUSTER_LABELS_PER_DIRECTION = 7
MAX_WORD_LABELS = 40  # Words are labelled only if there are no clusters.

_TREND_COLORMAP = LinearSegmentedColormap.from_list("trend", [BLUE, "#c8c8c8", VERMILION])
_COLOURBAR_LABELS_BY_COLUMN = {"slope": ("Falling", "Rising"), "curvature": ("Peaking", "Dipping")}
_COLOUR_BY_DIRECTION = {"falling": BLUE, "rising": VERMILION}
_MARKER_SATURATION_PER_MILLION = 1000
_REFERENCE_WORD_COUNT = 10_000  # Markers are larger on a map of fewer words.


def plot_atlas(
    words: pd.DataFrame,
    clusters: pd.DataFrame,
    colour_scale: tuple[str, float],
    subtitle: str,
    footnote: str,
) -> Figure:
    """Plot a marker per word, sized by its frequency, and label the clusters of similar trends.

    Args:
        words: A row per word. Reads `word`, `per_million`, the column of `colour_scale`, and `x`
            and `y`, which lie in [0, 1].
        clusters: A row per cluster, by descending priority. It may be empty. Reads `name`,
            `direction`, `x` and `y`.
        colour_scale: The column that colours the words, "slope" or "curvature", and the absolute
            value at which the colormap saturates.
        subtitle: The corpus and the period.
        footnote: The caption.
    """
    colour_column, colour_limit = colour_scale
    clipped_rates = words["per_million"].clip(upper=_MARKER_SATURATION_PER_MILLION)
    marker_areas = (_REFERENCE_WORD_COUNT / len(words)) ** 0.5 * 4 * np.sqrt(clipped_rates)

    with use_slide_style():
        figure, body = create_figure("Which words rise and fall together?", subtitle, footnote)
        ax = body.subplots()
        markers = ax.scatter(
            words["x"],
            words["y"],
            s=marker_areas,
            c=words[colour_column].fillna(0),
            cmap=_TREND_COLORMAP,
            linewidths=0,
        )
        markers.set(norm=CenteredNorm(0, colour_limit), alpha=0.8, rasterized=True)
        ax.set(xlim=(-0.04, 1.04), ylim=(-0.03, 1.03))
        ax.set_axis_off()
        colourbar = body.colorbar(markers, ax=ax, shrink=0.6, pad=0.01, aspect=14)
        tick_labels = _COLOURBAR_LABELS_BY_COLUMN[colour_column]
        colourbar.set_ticks([-colour_limit, colour_limit], labels=tick_labels)
        figure.draw_without_rendering()
        _draw_labels(ax, _select_labels(words, clusters))
    return figure


def _select_labels(words: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    """Return a row per label, with its `name`, `direction`, `x` and `y`."""
    if clusters.empty:
        return words.head(MAX_WORD_LABELS).rename(columns={"word": "name"}).assign(direction="")
    return clusters.groupby("direction").head(MAX_CLUSTER_LABELS_PER_DIRECTION)


def _draw_labels(ax: Axes, labels: pd.DataFrame) -> None:
    placer = LabelPlacer(ax)
    for name, direction, x, y in labels[["name", "direction", "x", "y"]].to_numpy():
        placer.reserve_marker(x, y, radius_points=4)
        is_drawn = placer.add_label(
            truncate_text(name, 34),
            x,
            y,
            gap_points=8,
            color=_COLOUR_BY_DIRECTION.get(direction, TEXT_COLOUR),
            weight="bold",
            bbox=create_label_background(alpha=0.8),
        )
        if is_drawn:
            ax.plot(x, y, "o", color=TEXT_COLOUR, markersize=6, markeredgecolor="white")

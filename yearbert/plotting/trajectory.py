"""A term's path among its neighbours, in a 2D projection of the embedding space."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from yearbert.plotting.labels import LabelPlacer
from yearbert.plotting.style import (
    BLUE,
    SECONDARY_COLOUR,
    TEXT_COLOUR,
    VERMILION,
    create_figure,
    format_title,
    truncate_text,
    use_slide_style,
)
from yearbert.text.periods import Period

_TIME_COLORMAP = LinearSegmentedColormap.from_list("time", [BLUE, "#808080", VERMILION])
_ARROW_STYLE = {"arrowstyle": "-|>", "color": TEXT_COLOUR, "lw": 2.5, "shrinkA": 9, "shrinkB": 9}
_RESERVED_POINTS_PER_ARROW = 30


def plot_trajectory(table: pd.DataFrame, subtitle: str, footnote: str, until: float) -> Figure:
    """Plot the term's position in each period, joined by arrows, and label its neighbours.

    Args:
        table: Rows of the `kind` "term", one per period in order, and of the `kind` "neighbour".
            Reads `word`, `year`, `first_year`, `last_year`, `similarity`, and `x` and `y`,
            which lie in [0, 1].
        subtitle: The corpus and the method.
        footnote: The caption.
        until: The number of arrows to draw, for an animation frame. It may be fractional. Labels
            have the same positions in every frame.
    """
    term_rows = table[table["kind"] == "term"]
    neighbour_rows = table[table["kind"] == "neighbour"]
    points = term_rows[["x", "y"]].to_numpy()  # (periods, 2)
    period_colours = _TIME_COLORMAP(np.linspace(0, 1, len(term_rows)))  # (periods, 4)
    colour_by_year = dict(zip(term_rows["year"], period_colours, strict=True))
    arrow_count = min(until, len(term_rows) - 1)
    title = format_title("The path of", [term_rows["word"].iloc[0]])

    with use_slide_style():
        figure, body = create_figure(title, subtitle, footnote)
        ax = body.subplots()
        ax.set(xlim=(-0.13, 1.13), ylim=(-0.08, 1.08))
        ax.set_axis_off()
        _draw_arrows(ax, points, arrow_count)
        figure.draw_without_rendering()
        placer = LabelPlacer(ax)
        _reserve_path(placer, points)
        _draw_periods(ax, placer, term_rows, colour_by_year, arrow_count)
        _label_neighbours(placer, neighbour_rows, colour_by_year)
    return figure


def _draw_arrows(ax: Axes, points: np.ndarray, arrow_count: float) -> None:
    """Join `points`, of shape (periods, 2). A fractional `arrow_count` shortens the last arrow."""
    indexes = np.arange(len(points))
    end_point = [np.interp(arrow_count, indexes, coordinates) for coordinates in points.T]
    vertices = [*points[indexes < arrow_count], end_point]
    for (start_x, start_y), (end_x, end_y) in itertools.pairwise(vertices):
        ax.annotate("", (end_x, end_y), (start_x, start_y), arrowprops=_ARROW_STYLE)


def _reserve_path(placer: LabelPlacer, points: np.ndarray) -> None:
    """Exclude labels from the markers and arrows of the complete path."""
    for x, y in points:
        placer.reserve_marker(x, y, radius_points=10)
    for start, end in itertools.pairwise(points):
        for x, y in np.linspace(start, end, _RESERVED_POINTS_PER_ARROW):
            placer.reserve_marker(x, y, radius_points=3)


def _draw_periods(
    ax: Axes,
    placer: LabelPlacer,
    term_rows: pd.DataFrame,
    colour_by_year: Mapping[int, np.ndarray],
    arrow_count: float,
) -> None:
    for index, row in enumerate(term_rows.to_dict("records")):
        colour = colour_by_year[row["year"]]
        # A later period is drawn transparent, so that its label still takes up its space.
        alpha = 1.0 if index <= arrow_count else 0.0
        ax.plot(row["x"], row["y"], "o", color=colour, markersize=18, alpha=alpha)
        placer.add_label(
            str(Period(row["first_year"], row["last_year"])),
            row["x"],
            row["y"],
            gap_points=11,
            max_attempts=24,
            size=20,
            weight="bold",
            color=colour,
            alpha=alpha,
        )


def _label_neighbours(
    placer: LabelPlacer, neighbour_rows: pd.DataFrame, colour_by_year: Mapping[int, np.ndarray]
) -> None:
    for row in neighbour_rows.sort_values("similarity", ascending=False).to_dict("records"):
        colour = colour_by_year.get(row["year"], SECONDARY_COLOUR)
        label = truncate_text(row["word"], 20)
        placer.add_label(label, row["x"], row["y"], max_attempts=17, size=20, color=colour)

"""Text labels that do not overlap: beside points, and at the ends of lines."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from yearbert.plotting.style import POINTS_PER_INCH, wrap_text

# Candidate directions from a point to its label, in order of preference.
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)]
# Each direction is tried at these further distances before the next distance is.
_EXTRA_GAP_POINTS = (0, 18, 40)
_LABEL_PADDING_PIXELS = 2
_DEFAULT_FONT_SIZE = 16

_LINE_HEIGHT_POINTS = 27
_LINE_LABEL_WIDTH = 14
_MAX_LINES_PER_LABEL = 3


class LabelPlacer:
    """Greedy label placement in one panel: an earlier label has priority over a later one.

    Collisions are tested in pixels. So create it after the panel's limits are set and
    `figure.draw_without_rendering()` has computed the layout.
    """

    def __init__(self, ax: Axes) -> None:
        self._ax = ax
        self._occupied_boxes: list[Bbox] = []

    def reserve_box(self, box: Bbox) -> None:
        """Exclude later labels from `box`, which is in pixels."""
        self._occupied_boxes.append(box)

    def reserve_marker(self, x: float, y: float, radius_points: float) -> None:
        """Exclude later labels from a square around the data coordinates `x` and `y`."""
        centre = self._ax.transData.transform((x, y))
        radius_pixels = radius_points * self._ax.figure.dpi / POINTS_PER_INCH
        self.reserve_box(Bbox([centre - radius_pixels, centre + radius_pixels]))

    def add_label(
        self,
        text: str,
        x: float,
        y: float,
        *,
        gap_points: float = 0,
        max_attempts: int = len(_DIRECTIONS),
        **text_style: Any,
    ) -> bool:
        """Draw `text` at the first free position near the data coordinates `x` and `y`.

        Args:
            text: The label.
            x: The labelled point's x coordinate.
            y: The labelled point's y coordinate.
            gap_points: The distance from the point to the label's edge. If it is 0, the first
                candidate position is centred on the point.
            max_attempts: The number of candidate positions to test.
            **text_style: Passed to `Axes.annotate`.

        Returns:
            Whether a position was free. If none was, nothing is drawn.
        """
        text_style.setdefault("size", _DEFAULT_FONT_SIZE)
        label = self._ax.annotate(text, (x, y), (0, 0), textcoords="offset points", **text_style)
        label.set(in_layout=False, horizontalalignment="center", verticalalignment="center")
        centred_box = label.get_window_extent().padded(_LABEL_PADDING_PIXELS)
        points_per_pixel = POINTS_PER_INCH / self._ax.figure.dpi
        offsets = _compute_candidate_offsets(centred_box, gap_points, points_per_pixel)
        for x_offset, y_offset in offsets[:max_attempts]:
            box = centred_box.translated(x_offset, y_offset)
            if self._is_free(box):
                label.set_position((x_offset * points_per_pixel, y_offset * points_per_pixel))
                self.reserve_box(box)
                return True
        label.remove()
        return False

    def _is_free(self, box: Bbox) -> bool:
        is_inside_panel = self._ax.bbox.contains(*box.p0) and self._ax.bbox.contains(*box.p1)
        return is_inside_panel and not box.count_overlaps(self._occupied_boxes)


def _compute_candidate_offsets(
    box: Bbox, gap_points: float, points_per_pixel: float
) -> list[tuple[float, float]]:
    """Return offsets in pixels from a point to the centre of its label, nearest first."""
    offsets = [] if gap_points else [(0.0, 0.0)]
    for extra_gap_points in _EXTRA_GAP_POINTS:
        gap_pixels = (gap_points + extra_gap_points) / points_per_pixel
        x_distance = box.width / 2 + gap_pixels
        y_distance = box.height / 2 + gap_pixels
        offsets += [(x_sign * x_distance, y_sign * y_distance) for x_sign, y_sign in _DIRECTIONS]
    return offsets


def create_label_background(alpha: float) -> dict[str, Any]:
    """Return the `bbox` argument for a translucent white box behind a label."""
    return {"facecolor": "white", "alpha": alpha, "linewidth": 0, "pad": 1}


class LineEnd(NamedTuple):
    """A line's label, its last y value in data coordinates, and its colour."""

    label: str
    y: float
    colour: str


def label_line_ends(ax: Axes, line_ends: Sequence[LineEnd]) -> None:
    """Label lines in the right margin of `ax`, each as close as possible to its last value.

    The layout must have been computed. The labels change only the panel's width, so its height
    stays valid.
    """
    text_line_capacity = ax.bbox.height / ax.figure.dpi * POINTS_PER_INCH / _LINE_HEIGHT_POINTS
    lines_per_label = text_line_capacity // max(1, len(line_ends))
    max_lines = int(np.clip(lines_per_label, 1, _MAX_LINES_PER_LABEL))
    wrapped_labels = [wrap_text(end.label, _LINE_LABEL_WIDTH, max_lines) for end in line_ends]

    # In axes coordinates, from 0 to 1.
    target_centres = np.interp([end.y for end in line_ends], ax.get_ylim(), (0, 1))
    heights = np.array([len(lines) for lines in wrapped_labels]) / text_line_capacity
    centres = resolve_overlaps(target_centres, heights)
    for end, lines, centre in zip(line_ends, wrapped_labels, centres, strict=True):
        text = "\n".join(lines)
        ax.text(1.03, centre, text, transform=ax.transAxes, color=end.colour, va="center")


def resolve_overlaps(target_centres: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Shift intervals within [0, 1] so that they are disjoint and keep their order.

    An upward pass removes the overlaps, and a downward pass moves any excess back below 1.

    Args:
        target_centres: The preferred centre of each interval. Shape (labels,).
        heights: The length of each interval. Shape (labels,).

    Returns:
        The adjusted centres. Shape (labels,).
    """
    order = np.argsort(target_centres)
    centres = target_centres.astype(float)
    lower_bound = 0.0
    for index in order:
        centres[index] = max(centres[index], lower_bound + heights[index] / 2)
        lower_bound = centres[index] + heights[index] / 2
    upper_bound = 1.0
    for index in order[::-1]:
        centres[index] = min(centres[index], upper_bound - heights[index] / 2)
        upper_bound = centres[index] - heights[index] / 2
    return centres

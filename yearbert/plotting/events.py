"""Event markers: a labelled vertical line on every axis of years."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from yearbert.errors import YearbertError
from yearbert.plotting.labels import LabelPlacer, create_label_background
from yearbert.plotting.style import SECONDARY_COLOUR, YEAR_AXIS_GID, truncate_text

_EVENT_SYNTAX = re.compile(r"\s*(?P<year>\d{4})\s*[:=,\s]\s*(?P<name>\S.*)")
# With more axes of years than this, only the first has labels.
_MAX_LABELLED_AXES = 2
_LABEL_ROW_COUNT = 12
_LABEL_WIDTHS = (40, 22)  # Tried in turn. The last resort is the year alone.


class Event(NamedTuple):
    year: int
    name: str


def parse_events(descriptions: str | Iterable[str]) -> list[Event]:
    """Parse descriptions such as "1898: war with Spain", and sort them by year.

    Raises:
        YearbertError: A description is not a four-digit year and a name.
    """
    events = []
    for description in [descriptions] if isinstance(descriptions, str) else descriptions:
        match = _EVENT_SYNTAX.fullmatch(description)
        if not match:
            raise YearbertError(f'Write an event like "1898: war with Spain", not "{description}".')
        events.append(Event(int(match["year"]), match["name"]))
    return sorted(events)


def draw_events(figure: Figure, events: Sequence[Event]) -> None:
    """Mark `events` on each axis of years. Events outside its limits are skipped."""
    figure.draw_without_rendering()
    year_axes = [ax for ax in figure.axes if ax.get_gid() == YEAR_AXIS_GID]
    for index, year_axis in enumerate(year_axes):
        panels = year_axis.get_shared_x_axes().get_siblings(year_axis)
        has_labels = index == 0 or len(year_axes) <= _MAX_LABELLED_AXES
        _draw_on_shared_axis(panels, events, has_labels)


def _draw_on_shared_axis(panels: Sequence[Axes], events: Sequence[Event], has_labels: bool) -> None:
    """Draw the lines in all `panels`, which share an x axis, and the labels in the tallest."""
    tallest_panel = max(panels, key=lambda ax: ax.bbox.height)
    placer = _create_label_placer(tallest_panel)
    first_year, last_year = tallest_panel.get_xlim()
    y_min, y_max = tallest_panel.get_ylim()
    # From top to bottom, without the panel's edges.
    label_heights = np.linspace(y_min, y_max, _LABEL_ROW_COUNT + 2)[-2:0:-1]
    for event in events:
        if not first_year <= event.year <= last_year:
            continue
        for ax in panels:
            ax.axvline(event.year, color=SECONDARY_COLOUR, linewidth=1.2, zorder=1)
        if has_labels:
            _add_event_label(placer, event, label_heights)


def _create_label_placer(ax: Axes) -> LabelPlacer:
    """Return a placer that avoids the existing text and markers of `ax`."""
    placer = LabelPlacer(ax)
    for text in ax.texts:
        placer.reserve_box(text.get_window_extent())
    for line in ax.lines:
        if line.get_marker() == "None":
            continue
        for x, y in np.asarray(line.get_xydata()):
            if np.isfinite(y):
                placer.reserve_marker(x, y, radius_points=3)
    return placer


def _add_event_label(placer: LabelPlacer, event: Event, heights: np.ndarray) -> None:
    """Draw the longest form of the label that fits, at the first of `heights` that is free."""
    texts = [truncate_text(f"{event.year}: {event.name}", width) for width in _LABEL_WIDTHS]
    for text in [*texts, str(event.year)]:
        for y in heights:
            is_drawn = placer.add_label(
                text,
                event.year,
                y,
                gap_points=3,
                max_attempts=2,  # To the right of the line, or to its left.
                color=SECONDARY_COLOUR,
                bbox=create_label_background(alpha=0.85),
            )
            if is_drawn:
                return

"""Colour themes. They recolour a finished figure, so that no plot function depends on them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import Collection
from matplotlib.colors import (
    Colormap,
    LinearSegmentedColormap,
    to_hex,
    to_rgb,
    to_rgba,
    to_rgba_array,
)
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Annotation, Text

from yearbert.errors import YearbertError
from yearbert.plotting.events import draw_events, parse_events
from yearbert.plotting.style import BLUE, GREEN, ORANGE, PURPLE, VERMILION, use_slide_style

DARK_BACKGROUND_COLOUR = "#14171c"

_MAX_GREY_CHROMA = 0.05
_DARK_THEME_CONTRAST = 0.87
_DARK_THEME_TINT = 0.25  # The fraction of white that is mixed into a hue.
_LUMA_WEIGHTS = (0.3, 0.59, 0.11)  # ITU-R BT.601.
# The palette's colours have similar lumas, so each is assigned a grey level instead.
_GREY_LEVEL_BY_COLOUR = {BLUE: 0.0, VERMILION: 0.55, GREEN: 0.3, PURPLE: 0.45, ORANGE: 0.65}


@dataclass(frozen=True)
class Theme:
    """A mapping from the light theme's colours, in which every figure is drawn.

    Attributes:
        convert_rgb: Maps one colour. Its input and output have shape (3,), with values in [0, 1].
        colormap_stops: The colours of every colour bar. None maps the bar's existing colours.
    """

    convert_rgb: Callable[[np.ndarray], np.ndarray]
    colormap_stops: tuple[str, ...] | None = None

    def convert_colours(self, colours: Any) -> np.ndarray:
        """Map matplotlib colours, and keep their alpha. Returns RGBA of shape (colours, 4)."""
        unique_colours, inverse = np.unique(to_rgba_array(colours), axis=0, return_inverse=True)
        for rgba in unique_colours:
            rgba[:3] = self.convert_rgb(rgba[:3]).clip(0, 1)
        return unique_colours[inverse]

    def convert_colour(self, colour: Any) -> Any:
        """Map one matplotlib colour to an RGBA tuple."""
        return tuple(self.convert_colours([to_rgba(colour)])[0])

    def convert_colormap(self, colormap: Colormap) -> Colormap:
        """Return the theme's replacement for a diverging `colormap`."""
        stops = self.colormap_stops or self.convert_colours(colormap([0.0, 0.5, 1.0]))
        return LinearSegmentedColormap.from_list("themed", list(stops))


def _convert_to_dark(rgb: np.ndarray) -> np.ndarray:
    """Invert a grey, and lighten a hue."""
    if np.ptp(rgb) < _MAX_GREY_CHROMA:
        return np.array(to_rgb(DARK_BACKGROUND_COLOUR)) + (1 - rgb) * _DARK_THEME_CONTRAST
    return _DARK_THEME_TINT + (1 - _DARK_THEME_TINT) * rgb


def _convert_to_greyscale(rgb: np.ndarray) -> np.ndarray:
    hex_colour = to_hex(tuple(rgb)).upper()
    grey_level = _GREY_LEVEL_BY_COLOUR.get(hex_colour, rgb @ _LUMA_WEIGHTS)
    return np.full(3, grey_level)


THEMES: dict[str, Theme | None] = {
    "light": None,
    "dark": Theme(_convert_to_dark),
    # In greyscale, the two ends of a diverging colormap would look alike.
    "print": Theme(_convert_to_greyscale, colormap_stops=("0", "0.85")),
}


def check_theme_and_events(theme: str, events: Iterable[str]) -> None:
    """Validate the arguments of `apply_theme` before any result is computed.

    Raises:
        YearbertError: `theme` is unknown, or an event is malformed.
    """
    _get_theme(theme)
    parse_events(events)


def apply_theme(figure: Figure, theme: str = "light", events: Iterable[str] = ()) -> Figure:
    """Mark `events` on `figure` and recolour it, in place.

    Args:
        figure: The result of a `plot_*` function.
        theme: A key of `THEMES`, in any letter case.
        events: Years to mark, each written like "1898: war with Spain".

    Returns:
        The same figure.

    Raises:
        YearbertError: `theme` is unknown, or an event is malformed.
    """
    colour_theme = _get_theme(theme)
    parsed_events = parse_events(events)
    with use_slide_style():
        if parsed_events:
            draw_events(figure, parsed_events)
        if colour_theme:
            figure.draw_without_rendering()  # Ticks are created on the first draw.
            for artist in _find_artists(figure):
                _recolour_artist(artist, colour_theme)
    return figure


def _get_theme(name: str) -> Theme | None:
    if name.lower() not in THEMES:
        raise YearbertError(f"There is no theme '{name}'. Choose from: {', '.join(THEMES)}.")
    return THEMES[name.lower()]


def _find_artists(figure: Figure) -> list[Artist]:
    """Return each artist once, including the backgrounds and arrows that `findobj` omits."""
    artists = figure.findobj()
    backgrounds = [text.get_bbox_patch() for text in artists if isinstance(text, Text)]
    arrows = [text.arrow_patch for text in artists if isinstance(text, Annotation)]
    unique_artists = dict.fromkeys([*artists, *backgrounds, *arrows])
    return [artist for artist in unique_artists if artist is not None]


def _recolour_artist(artist: Artist, theme: Theme) -> None:
    match artist:
        case Text():
            artist.set_color(theme.convert_colour(artist.get_color()))
        case Line2D():
            artist.set(
                color=theme.convert_colour(artist.get_color()),
                markerfacecolor=theme.convert_colour(artist.get_markerfacecolor()),
                markeredgecolor=theme.convert_colour(artist.get_markeredgecolor()),
            )
        case Patch():
            artist.set(
                facecolor=theme.convert_colour(artist.get_facecolor()),
                edgecolor=theme.convert_colour(artist.get_edgecolor()),
            )
        case ContourSet():
            # Setting a face colour would fill the contours.
            edge_colours = theme.convert_colours(artist.get_edgecolor())
            artist.set_edgecolor([tuple(rgba) for rgba in edge_colours])
        case Collection() if artist.get_array() is not None:
            _replace_colormap(artist, theme)
        case Collection():
            artist.set(
                facecolor=theme.convert_colours(artist.get_facecolor()),
                edgecolor=theme.convert_colours(artist.get_edgecolor()),
            )


def _replace_colormap(collection: Collection, theme: Theme) -> None:
    colourbar = collection.colorbar
    if colourbar is None:
        return
    # `set_cmap` also updates the colour bar, and resets its tick labels.
    ticks = list(colourbar.get_ticks())
    tick_labels = [text.get_text() for text in colourbar.ax.get_yticklabels()]
    collection.set_cmap(theme.convert_colormap(collection.cmap))
    colourbar.set_ticks(ticks, labels=tick_labels)

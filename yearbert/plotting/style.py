"""The style of every figure: a 16:9 slide with text that is legible when projected.

Analyses import constants and text functions from here, so matplotlib is imported lazily.
"""

import math
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.cells import cell_len, set_cell_size
lazy import matplotlib
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure, SubFigure
lazy from matplotlib.layout_engine import ConstrainedLayoutEngine
lazy from matplotlib.ticker import MaxNLocator

from yearbert.errors import YearbertError
lazy from yearbert.plotting.fonts import find_font_families, suppress_glyph_warnings

WIDTH_INCHES = 13.333
HEIGHT_INCHES = 7.5
POINTS_PER_INCH = 72

TEXT_COLOUR = "#1a1a1a"
SECONDARY_COLOUR = "#5c5c5c"  # Axes, captions and reference lines.
MUTED_COLOUR = "#b0b0b0"  # Bars that give context.
GRID_COLOUR = "#e4e4e4"

# The Okabe-Ito palette, without its yellow, which has too little contrast on white.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
ORANGE = "#E69F00"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE)
# One per colour, so that lines are distinguishable in greyscale.
MARKERS = ("o", "s", "^", "D", "v")

OTHER_SOURCES_LABEL = "All others"
YEAR_AXIS_GID = "years"  # The matplotlib group id of the panels that get event markers.
ELLIPSIS = "\u2026"

# Text widths are in terminal columns: a Chinese character counts as two.
MAX_TITLE_WIDTH = 50
_MAX_SUBTITLE_WIDTH = 88
_FOOTNOTE_LINE_WIDTH = 104
_MIN_LINE_LENGTH = 4

_HEADER_INCHES = 1.3
_FOOTER_PADDING_INCHES = 0.1
_FOOTNOTE_LINE_INCHES = 0.28

_RC_PARAMS_LOCK = threading.RLock()  # rcParams are global, and the explorer draws in threads.
_RC_PARAMS: dict[Any, Any] = {
    "font.size": 20,
    "text.color": TEXT_COLOUR,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.titlesize": 22,
    "axes.titlelocation": "left",
    "axes.titlepad": 12,
    "axes.labelcolor": SECONDARY_COLOUR,
    "axes.edgecolor": SECONDARY_COLOUR,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID_COLOUR,
    "xtick.color": SECONDARY_COLOUR,
    "ytick.color": SECONDARY_COLOUR,
    "xtick.major.pad": 8,
    "ytick.major.pad": 6,
    "lines.linewidth": 3,
    "savefig.dpi": 144,
    "pdf.fonttype": 42,  # TrueType, so that text stays editable.
}


@contextmanager
def use_slide_style() -> Iterator[None]:
    """Set matplotlib's rcParams for the block. Both drawing and saving need them."""
    with (
        _RC_PARAMS_LOCK,
        matplotlib.rc_context(_RC_PARAMS | {"font.family": find_font_families()}),
        suppress_glyph_warnings(),
    ):
        yield


def create_figure(
    title: str, subtitle: str, footnote: str = "", height_scale: float = 1
) -> tuple[Figure, SubFigure]:
    """Create a slide with a header, a body and a footer. Call it inside `use_slide_style`.

    Args:
        title: Truncated to one line.
        subtitle: Truncated to one line.
        footnote: Wrapped. The footer grows with it.
        height_scale: The figure's height, as a multiple of `HEIGHT_INCHES`.

    Returns:
        The figure, and its empty body, to which the caller adds panels.
    """
    height_inches = HEIGHT_INCHES * height_scale
    footnote_lines = wrap_text(footnote, _FOOTNOTE_LINE_WIDTH)
    footer_inches = _FOOTER_PADDING_INCHES + _FOOTNOTE_LINE_INCHES * len(footnote_lines)
    body_inches = height_inches - _HEADER_INCHES - footer_inches

    layout = ConstrainedLayoutEngine(w_pad=0.2, h_pad=0.06)
    figure = Figure(figsize=(WIDTH_INCHES, height_inches), layout=layout)
    grid = figure.add_gridspec(3, 1, height_ratios=[_HEADER_INCHES, body_inches, footer_inches])
    header = figure.add_subfigure(grid[0])
    body = figure.add_subfigure(grid[1])
    footer = figure.add_subfigure(grid[2])

    title = truncate_text(title, MAX_TITLE_WIDTH)
    subtitle = truncate_text(subtitle, _MAX_SUBTITLE_WIDTH)
    header.text(0.02, 0.85, title, size=30, weight="bold", va="top")
    header.text(0.02, 0.4, subtitle, color=SECONDARY_COLOUR, va="top")
    footer.text(0.02, 0.95, "\n".join(footnote_lines), size=16, color=SECONDARY_COLOUR, va="top")
    return figure, body


def get_header(figure: Figure) -> SubFigure:
    """Return the subfigure that holds the title and subtitle of a `create_figure` figure."""
    return figure.subfigs[0]


def get_subtitle(figure: Figure) -> str:
    """Return the subtitle of a `create_figure` figure, as truncated."""
    _title, subtitle = get_header(figure).texts
    return subtitle.get_text()


def create_panel_grid(body: SubFigure, panel_count: int, row_count: int) -> tuple[list[Axes], int]:
    """Add `panel_count` panels to `body`, in `row_count` rows.

    Returns:
        The panels in row-major order, and the number of columns.
    """
    column_count = math.ceil(panel_count / row_count)
    panels = list(body.subplots(row_count, column_count, squeeze=False).ravel())
    for unused_panel in panels[panel_count:]:
        unused_panel.remove()
    return panels[:panel_count], column_count


def configure_year_axis(
    ax: Axes, first_year: int, last_year: int, max_tick_intervals: int = 4
) -> None:
    """Set the limits and ticks of an x axis of years, and enable event markers on it."""
    ax.set_gid(YEAR_AXIS_GID)
    margin_years = max(0.02 * (last_year - first_year), 0.5)
    ax.set_xlim(first_year - margin_years, last_year + margin_years)
    locator = MaxNLocator(max_tick_intervals, integer=True, steps=[1, 2, 2.5, 4, 5, 10])
    ax.xaxis.set_major_locator(locator)


def check_figure_capacity(count: int, max_count: int, item_name: str) -> None:
    """Raise `YearbertError` if `count` items, such as "terms", exceed a figure's `max_count`."""
    if count > max_count:
        raise YearbertError(
            f"A figure holds {max_count} {item_name} at most, not {count:,}. "
            "Ask for fewer, or for the table without a figure."
        )


def format_title(prefix: str, terms: Sequence[str]) -> str:
    """Append `terms` to `prefix` in the first form that fits: quoted, unquoted, or as a count."""
    quoted_terms = [quote_text(term) for term in terms]
    if len(terms) == 1:
        return f"{prefix} {quoted_terms[0]}"
    for names in (quoted_terms, terms):
        title = f"{prefix} {', '.join(names[:-1])} and {names[-1]}"
        if cell_len(title) <= MAX_TITLE_WIDTH:
            return title
    return f"{prefix} {len(terms)} terms"


def format_significance(symbol: str, value: float) -> str:
    """Format a p-value or q-value, as in "p = 0.012" or "q < 0.001"."""
    return f"{symbol} < 0.001" if value < 0.001 else f"{symbol} = {value:.2g}"


def quote_text(text: str) -> str:
    """Enclose `text` in typographic quotation marks."""
    return f"\u201c{text}\u201d"


def truncate_text(text: str, max_width: int) -> str:
    """Limit `text` to `max_width` terminal columns. Truncated text ends with an ellipsis."""
    if cell_len(text) <= max_width:
        return text
    return set_cell_size(text, max_width - 1).rstrip() + ELLIPSIS


def estimate_character_count(text: str, width: int) -> int:
    """Return how many characters of `text` fill `width` terminal columns, on average."""
    return width * len(text) // max(1, cell_len(text))


def wrap_text(text: str, line_width: int, max_lines: int | None = None) -> list[str]:
    """Split `text` into lines of about `line_width` terminal columns.

    If there are more than `max_lines`, the last line returned ends with an ellipsis.
    """
    line_length = max(_MIN_LINE_LENGTH, estimate_character_count(text, line_width))
    # textwrap's `max_lines` option would discard the whole of a text without spaces.
    lines = textwrap.wrap(text, line_length)
    if max_lines is None or len(lines) <= max_lines:
        return lines
    last_line = textwrap.wrap(lines[max_lines - 1], line_length - 1)[0]
    return [*lines[: max_lines - 1], last_line + ELLIPSIS]

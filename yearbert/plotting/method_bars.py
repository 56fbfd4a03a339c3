"""A horizontal bar chart with one score per method, which the evaluation figures share."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from yearbert.embeddings.registry import METHODS
from yearbert.plotting.style import BLUE, MUTED_COLOUR, TEXT_COLOUR

_MAX_METHODS_IN_LARGE_FONT = 10
_LABEL_OFFSET_POINTS = (9, 0)


def draw_method_bars(
    ax: Axes,
    method_names: pd.Series,
    values: pd.Series,
    number_format: str,
    label_positions: pd.Series | None = None,
) -> None:
    """Draw a labelled bar per method, from the top down, with the grounded model highlighted.

    Args:
        ax: An empty panel.
        method_names: Keys of `METHODS`.
        values: One per method. NaN is labelled "none".
        number_format: The format specification of the labels.
        label_positions: The x value at which each label starts. By default, the end of its bar.
    """
    rows = range(len(method_names))
    font_size = 20 if len(rows) <= _MAX_METHODS_IN_LARGE_FONT else 16
    colours = [BLUE if METHODS[name].prefers_prompts else MUTED_COLOUR for name in method_names]
    ax.barh(rows, values.fillna(0), height=0.7, color=colours)

    if label_positions is None:
        label_positions = values
    label_positions = label_positions.fillna(0).clip(0)
    for row, value, position in zip(rows, values, label_positions, strict=True):
        label = "none" if pd.isna(value) else format(value, number_format)
        ax.annotate(
            label,
            (position, row),
            _LABEL_OFFSET_POINTS,
            textcoords="offset points",
            va="center",
            size=font_size,
        )

    ax.set_yticks(rows, get_method_titles(method_names), size=font_size)
    ax.set_xlim(min(0, 1.1 * values.min()), 1.3 * label_positions.max() + 0.05)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(3))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0, labelcolor=TEXT_COLOUR)


def get_method_titles(method_names: Iterable[str]) -> list[str]:
    """Return the name that figures show for each method."""
    return [METHODS[name].title for name in method_names]

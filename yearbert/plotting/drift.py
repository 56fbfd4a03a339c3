"""The drift plot: a panel per method, a line per term, and occurrence counts underneath."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from yearbert.embeddings.registry import METHODS
from yearbert.plotting.labels import LineEnd, label_line_ends
from yearbert.plotting.style import (
    COLOURS,
    MARKERS,
    SECONDARY_COLOUR,
    check_figure_capacity,
    configure_year_axis,
    create_figure,
    create_panel_grid,
    format_title,
    truncate_text,
    use_slide_style,
)

MAX_TERMS = 20
MIN_Y_RANGE = 0.1  # Autoscaling would magnify the noise of a stable term.

_MAX_LARGE_PANEL_COLUMNS = 2  # More would leave no width for the line labels.
_LARGE_PANEL_HEIGHT = 0.72  # As a fraction of the slide's height.
_METHOD_GRID_CAPACITIES = (3, 8, 15)  # Maximum panels in one, two and three rows.
_MAX_POINTS_WITH_LARGE_MARKERS = 20
_STATIC_LINE_STYLE = (0, (3, 1.2))
_CHANGE_POINT_ROW_HEIGHT = 0.1  # As a fraction of the panel's height.
_CHANGE_POINT_LABEL_WIDTH = 0.25  # As a fraction of the range of years.


@dataclass(frozen=True)
class _Curve:
    """One line of a panel. `rows` has the columns of `_add_line_columns`."""

    label: str
    rows: pd.DataFrame
    colour: str

    @property
    def change_point(self) -> int | None:
        if "turn" not in self.rows or self.rows["turn"].isna().all():
            return None
        return int(self.rows["turn"].max())


def plot_drift(table: pd.DataFrame, subtitle: str, footnote: str = "") -> Figure:
    """Plot each term's cosine distance over time, with the band of its null distribution.

    Args:
        table: A row per method, term and period. Reads `method`, `term`, `year`, `first_year`,
            `last_year`, `distance` (NaN is a gap), `low`, `high`, `uses` and `basis`. The
            optional `turn` is the change point. With the optional `versus`, the plot shows each
            pair's cosine similarity instead.
        subtitle: The corpus and the measure.
        footnote: The caption.

    Raises:
        YearbertError: There are more than `MAX_TERMS` lines.
    """
    table = _add_line_columns(table)
    line_count = table["line"].nunique()
    check_figure_capacity(line_count, MAX_TERMS, "terms")
    title = _format_drift_title(table)
    if table["method"].nunique() > _MAX_LARGE_PANEL_COLUMNS and line_count <= len(COLOURS):
        return _plot_method_grid(table, title, subtitle, footnote)
    return _plot_large_panels(table, title, subtitle, footnote)


def _is_similarity_table(table: pd.DataFrame) -> bool:
    return "versus" in table


def _add_line_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Add each row's `line` label and `y` value. `low` and `high` are converted to that scale."""
    if not _is_similarity_table(table):
        return table.assign(line=table["term"], y=table["distance"])
    has_one_term = table["term"].nunique() == 1
    return table.assign(
        line=table["versus"] if has_one_term else table["term"] + " ~ " + table["versus"],
        y=1 - table["distance"],
        low=1 - table["high"],
        high=1 - table["low"],
    )


def _format_drift_title(table: pd.DataFrame) -> str:
    if not any(METHODS[name].measures_change for name in table["method"].unique()):
        prefix = "Unvalidated recipe:"
    elif _is_similarity_table(table):
        prefix = "Likeness of"
    else:
        prefix = "Drift of"
    return format_title(prefix, table["term"].unique().tolist())


def _plot_large_panels(table: pd.DataFrame, title: str, subtitle: str, footnote: str) -> Figure:
    """Draw a panel per method and group of lines. The figure grows taller with their number."""
    method_names = table["method"].unique().tolist()
    labels = np.array(table["line"].unique().tolist(), dtype=object)
    label_groups = np.array_split(labels, math.ceil(len(labels) / len(COLOURS)))
    column_count = min(_MAX_LARGE_PANEL_COLUMNS, len(method_names))
    rows_per_group = math.ceil(len(method_names) / column_count)
    row_count = len(label_groups) * rows_per_group
    height_scale = max(1, _LARGE_PANEL_HEIGHT * row_count)

    with use_slide_style():
        figure, body = create_figure(title, subtitle, footnote, height_scale)
        # Each row of panels takes two grid rows: the curves, and the occurrence counts.
        grid = body.add_gridspec(2 * row_count, column_count, height_ratios=[5, 1] * row_count)
        curves_by_panel = {}
        for group_index, group_labels in enumerate(label_groups):
            for method_index, method_name in enumerate(method_names):
                row_in_group, column = divmod(method_index, column_count)
                grid_row = 2 * (group_index * rows_per_group + row_in_group)
                ax = body.add_subplot(grid[grid_row, column])
                count_ax = body.add_subplot(grid[grid_row + 1, column], sharex=ax)

                method_rows = table[table["method"] == method_name]
                curves = _select_curves(method_rows, group_labels.tolist())
                _draw_curves(ax, curves)
                _configure_y_axis(ax, method_rows)
                _draw_change_points(ax, curves)
                _draw_occurrence_counts(count_ax, curves)
                _configure_x_axis(count_ax, table, 8 // column_count)
                ax.set_title(METHODS[method_name].title)
                if column == 0:
                    measure = "similarity" if _is_similarity_table(table) else "distance"
                    ax.set_ylabel(f"Cosine {measure}")
                    count_ax.set_ylabel("Uses")
                curves_by_panel[ax] = curves

        body.align_ylabels()
        figure.draw_without_rendering()
        for ax, curves in curves_by_panel.items():
            _label_curves(ax, curves)
    return figure


def _plot_method_grid(table: pd.DataFrame, title: str, subtitle: str, footnote: str) -> Figure:
    """Draw small multiples on one slide: a panel per method, and one legend."""
    method_names = table["method"].unique().tolist()
    labels = table["line"].unique().tolist()
    row_count = 1 + bisect.bisect_left(_METHOD_GRID_CAPACITIES, len(method_names))

    with use_slide_style():
        figure, body = create_figure(title, subtitle, footnote)
        panels, column_count = create_panel_grid(body, len(method_names), row_count)
        for index, (ax, method_name) in enumerate(zip(panels, method_names, strict=True)):
            method_rows = table[table["method"] == method_name]
            curves = _select_curves(method_rows, labels)
            _draw_curves(ax, curves, size_scale=0.6)
            _configure_y_axis(ax, method_rows)
            _configure_x_axis(ax, table, 3)
            ax.yaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 3, 5, 10]))
            is_lowest_in_column = index + column_count >= len(panels)
            ax.tick_params(labelsize=14, labelbottom=is_lowest_in_column)
            ax.set_title(_format_small_panel_title(method_name, column_count), size=16, pad=6)
            for curve in curves:
                if curve.change_point is not None:
                    ax.axvline(curve.change_point, color=curve.colour, linewidth=1.5, linestyle=":")
        _add_legend(body, panels[0], labels)
    return figure


def _format_small_panel_title(method_name: str, column_count: int) -> str:
    title = METHODS[method_name].title
    if column_count > 3:
        title = title.removesuffix(" + Procrustes")
    return truncate_text(title, 84 // column_count)


def _add_legend(body: SubFigure, ax: Axes, labels: Sequence[str]) -> None:
    lines = ax.lines[: len(labels)]  # The remaining lines mark change points.
    short_labels = [truncate_text(label, 70 // len(labels)) for label in labels]
    body.legend(lines, short_labels, loc="outside upper left", ncols=len(labels), frameon=False)


def _select_curves(method_rows: pd.DataFrame, labels: Sequence[str]) -> list[_Curve]:
    return [
        _Curve(label, method_rows[method_rows["line"] == label], colour)
        for label, colour in zip(labels, COLOURS, strict=False)
    ]


def _draw_curves(ax: Axes, curves: Sequence[_Curve], size_scale: float = 1) -> None:
    band_alpha = min(0.2, 0.4 / len(curves))
    for curve, marker in zip(curves, MARKERS, strict=False):
        rows = curve.rows
        # The band is interpolated across gaps. Otherwise it would break into illegible stripes.
        years, lower_bounds, upper_bounds = rows[["year", "low", "high"]].dropna().to_numpy().T
        ax.fill_between(
            years, lower_bounds, upper_bounds, color=curve.colour, alpha=band_alpha, linewidth=0
        )
        is_static = (rows["basis"] == "static").all()
        marker_size = 10 if len(rows) <= _MAX_POINTS_WITH_LARGE_MARKERS else 4.5
        ax.plot(
            rows["year"],
            rows["y"],
            color=curve.colour,
            linestyle=_STATIC_LINE_STYLE if is_static else "-",
            marker=marker,
            markersize=size_scale * marker_size,
            linewidth=3 * size_scale**0.5,
            clip_on=False,
        )
    if all(curve.rows["y"].isna().all() for curve in curves):
        ax.text(
            0.5, 0.5, "Too few uses", transform=ax.transAxes, ha="center", color=SECONDARY_COLOUR
        )


def _configure_x_axis(ax: Axes, table: pd.DataFrame, max_tick_intervals: int) -> None:
    configure_year_axis(ax, table["first_year"].min(), table["last_year"].max(), max_tick_intervals)


def _configure_y_axis(ax: Axes, method_rows: pd.DataFrame) -> None:
    """Set limits from all of a method's lines, so that its panels have the same scale."""
    # A band widens where occurrences are few. Its quantiles keep it from flattening the lines.
    rows_by_line = method_rows.groupby("line")
    band_min = rows_by_line["low"].quantile(0.2).min()
    band_max = rows_by_line["high"].quantile(0.8).max()
    data_min = np.nan_to_num(np.fmin(method_rows["y"].min(), band_min))
    data_max = np.nan_to_num(np.fmax(method_rows["y"].max(), band_max))

    y_min = min(0, data_min - 0.03) if _is_similarity_table(method_rows) else 0
    y_range = max(1.08 * (data_max - y_min), MIN_Y_RANGE)
    ax.set_ylim(y_min, y_min + y_range)
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.tick_params(labelbottom=False)
    ax.grid(axis="y")


def _draw_change_points(ax: Axes, curves: Sequence[_Curve]) -> None:
    """Mark each change point, and extend the y axis by the rows that their labels take."""
    change_points = sorted(
        (curve.change_point, curve.colour) for curve in curves if curve.change_point is not None
    )
    year_span = curves[0].rows["last_year"].max() - curves[0].rows["first_year"].min()
    years = [year for year, _ in change_points]
    label_rows = _assign_label_rows(years, _CHANGE_POINT_LABEL_WIDTH * year_span)
    for (year, colour), label_row in zip(change_points, label_rows, strict=True):
        line_top = 1 - _CHANGE_POINT_ROW_HEIGHT * (label_row + 1)
        ax.axvline(year, 0, line_top, color=colour, linewidth=2, linestyle=":")
        ax.text(
            year,
            line_top,
            str(year),
            transform=ax.get_xaxis_transform(),
            ha="center",
            va="bottom",
            color=colour,
            weight="bold",
            size=18,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0},
        )
    curve_height_fraction = 1 - _CHANGE_POINT_ROW_HEIGHT * len(set(label_rows))
    y_min, y_max = ax.get_ylim()
    ax.set_ylim(y_min, y_min + (y_max - y_min) / curve_height_fraction)


def _assign_label_rows(sorted_years: Sequence[int], min_gap_years: float) -> list[int]:
    """Assign each year to the first row whose last year is more than `min_gap_years` earlier."""
    last_year_by_row: dict[int, int] = {}
    label_rows = []
    for year in sorted_years:
        row = 0
        while row in last_year_by_row and year - last_year_by_row[row] <= min_gap_years:
            row += 1
        last_year_by_row[row] = year
        label_rows.append(row)
    return label_rows


def _draw_occurrence_counts(ax: Axes, curves: Sequence[_Curve]) -> None:
    for curve in curves:
        rows = curve.rows
        bin_edges = np.append(rows["first_year"] - 0.5, rows["last_year"].iloc[-1] + 0.5)
        ax.stairs(rows["uses"], bin_edges, color=curve.colour, alpha=0.3, fill=True, linewidth=0)
        ax.stairs(rows["uses"], bin_edges, color=curve.colour, linewidth=1.2)
    max_count = max(1, *(curve.rows["uses"].max() for curve in curves))
    ax.set_ylim(0, max_count)
    ax.set_yticks([0, max_count], ["0", f"{max_count:,}"], size=16)


def _label_curves(ax: Axes, curves: Sequence[_Curve]) -> None:
    line_ends = []
    for curve in curves:
        y_values = curve.rows["y"].dropna()
        if not y_values.empty:
            line_ends.append(LineEnd(curve.label, y_values.iloc[-1], curve.colour))
    label_line_ends(ax, line_ends)

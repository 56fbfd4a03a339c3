"""A construction's slot fillers: a map per period, their dendrogram, and their diversity."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import dendrogram
from scipy.ndimage import gaussian_filter

from yearbert.errors import YearbertError
from yearbert.plotting.labels import LabelPlacer
from yearbert.plotting.style import (
    COLOURS,
    GRID_COLOUR,
    MARKERS,
    SECONDARY_COLOUR,
    TEXT_COLOUR,
    check_figure_capacity,
    configure_year_axis,
    create_figure,
    create_panel_grid,
    format_title,
    truncate_text,
    use_slide_style,
)
from yearbert.text.periods import Period

MAX_PERIODS = 6
MAX_FILLER_LABELS = 80  # In all panels together.
MAX_DENDROGRAM_LEAVES = 16

_MAX_PANELS_PER_ROW = 3
_MAP_LIMITS = (-0.1, 1.1)
_DENSITY_BIN_COUNT = 60
_DENSITY_BANDWIDTH_BINS = 3.5
_CONTOUR_LEVELS = (0.35, 0.6, 0.85)  # As fractions of the maximum density.
_FILLERS_PER_LEAF_LABEL = 8
_DIVERSITY_MEASURES = ("types", "hapaxes", "spread")


def plot_fillers(table: pd.DataFrame, subtitle: str, footnote: str) -> Figure:
    """Plot a 2D map of the fillers for each period, with density contours.

    The fillers of one construction are coloured by cluster, and those of two by construction.

    `table` has a row per construction, period and filler. Reads `construction`, `filler`, `year`,
    `first_year`, `last_year`, `uses`, `cluster` (from 1), and `x` and `y`, which lie in [0, 1],
    or are NaN for a filler without an embedding.

    Raises:
        YearbertError: There are more than `MAX_PERIODS` periods.
    """
    constructions = table["construction"].unique().tolist()
    is_comparison = len(constructions) > 1
    period_tables = [rows for _, rows in table.groupby("year")]
    check_figure_capacity(len(period_tables), MAX_PERIODS, "periods")
    filler_tables = [_select_mapped_fillers(rows, constructions) for rows in period_tables]
    row_count = 1 if len(period_tables) <= _MAX_PANELS_PER_ROW else 2
    labels_per_panel = MAX_FILLER_LABELS // max(2, len(period_tables))
    title = _format_construction_title("Fillers of", constructions)

    with use_slide_style():
        figure, body = create_figure(title, subtitle, footnote)
        panels, _ = create_panel_grid(body, len(period_tables), row_count)
        for ax, period_rows, fillers in zip(panels, period_tables, filler_tables, strict=True):
            _configure_map_panel(ax, period_rows)
            _draw_fillers(ax, fillers, is_comparison)
        if is_comparison:
            handles = [panels[0].scatter([], [], s=150, c=colour) for colour in COLOURS[:2]]
            _add_construction_legend(body, handles, constructions)
        figure.draw_without_rendering()
        for ax, fillers in zip(panels, filler_tables, strict=True):
            _label_fillers(ax, fillers, labels_per_panel, is_comparison)
    return figure


def _select_mapped_fillers(period_rows: pd.DataFrame, constructions: list[str]) -> pd.DataFrame:
    """Return the fillers that have coordinates, most frequent first.

    Adds each one's `colour`, and its `fraction` of its construction's occurrences.
    """
    construction_totals = period_rows.groupby("construction")["uses"].transform("sum")
    fillers = period_rows.assign(fraction=period_rows["uses"] / construction_totals)
    fillers = fillers.dropna(subset="x").sort_values("fraction", ascending=False)
    if len(constructions) > 1:
        colours = [COLOURS[constructions.index(name)] for name in fillers["construction"]]
    else:
        colours = [_get_cluster_colour(cluster) for cluster in fillers["cluster"]]
    return fillers.assign(colour=colours)


def _get_cluster_colour(cluster: float) -> str:
    return COLOURS[int(cluster) - 1]


def _configure_map_panel(ax: Axes, period_rows: pd.DataFrame) -> None:
    period = Period(period_rows["first_year"].iloc[0], period_rows["last_year"].iloc[0])
    ax.set_title(f"{period}: {period_rows['uses'].sum():,} uses", size=18, pad=5)
    ax.set(xlim=_MAP_LIMITS, ylim=_MAP_LIMITS, xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=GRID_COLOUR)


def _draw_fillers(ax: Axes, fillers: pd.DataFrame, is_comparison: bool) -> None:
    for _, rows in fillers.groupby("construction"):
        contour_colour = rows["colour"].iloc[0] if is_comparison else SECONDARY_COLOUR
        _draw_density_contours(ax, rows, contour_colour)
    areas = 8 + 700 * fillers["fraction"] ** 0.7
    ax.scatter(fillers["x"], fillers["y"], s=areas, c=fillers["colour"], alpha=0.4, linewidths=0)


def _draw_density_contours(ax: Axes, fillers: pd.DataFrame, colour: str) -> None:
    """Draw a binned Gaussian kernel density estimate, in which each filler type counts once."""
    bin_edges = np.linspace(*_MAP_LIMITS, _DENSITY_BIN_COUNT + 1)
    bin_centres = (bin_edges[1:] + bin_edges[:-1]) / 2
    counts, _, _ = np.histogram2d(fillers["y"], fillers["x"], [bin_edges, bin_edges])
    density = gaussian_filter(counts, _DENSITY_BANDWIDTH_BINS)  # (y bins, x bins)
    levels = density.max() * np.array(_CONTOUR_LEVELS)
    ax.contour(bin_centres, bin_centres, density, levels, colors=colour, linewidths=1, alpha=0.4)


def _label_fillers(ax: Axes, fillers: pd.DataFrame, max_labels: int, is_comparison: bool) -> None:
    placer = LabelPlacer(ax)
    label_count = 0
    for row in fillers.drop_duplicates("filler").head(MAX_FILLER_LABELS).to_dict("records"):
        label = truncate_text(row["filler"], 16)
        colour = row["colour"] if is_comparison else TEXT_COLOUR
        if placer.add_label(label, row["x"], row["y"], max_attempts=1, color=colour):
            label_count += 1
        if label_count == max_labels:
            break


def plot_tree(table: pd.DataFrame, linkage: np.ndarray, subtitle: str, footnote: str) -> Figure:
    """Plot the top of the fillers' dendrogram. Each branch lists its most frequent fillers.

    Args:
        table: Reads `construction`, `filler`, `cluster` (from 1), and `leaf`: the filler's index
            in `linkage`, which is also its frequency rank, or NaN if it is not in the tree.
        linkage: A scipy linkage matrix. Shape (leaves - 1, 4).
        subtitle: The corpus.
        footnote: The caption.

    Raises:
        YearbertError: There are fewer than two leaves.
    """
    if len(linkage) == 0:
        raise YearbertError("A tree needs two fillers or more. Try a wider pattern.")
    leaves = table.dropna(subset="leaf").drop_duplicates("leaf").sort_values("leaf")
    leaf_indexes_by_node = _collect_leaf_indexes(linkage)
    title = _format_construction_title(
        "Kinds of filler in", table["construction"].unique().tolist()
    )

    with use_slide_style():
        figure, body = create_figure(title, subtitle, footnote)
        ax = body.subplots()
        layout = dendrogram(
            linkage,
            p=MAX_DENDROGRAM_LEAVES,
            truncate_mode="lastp",
            orientation="right",
            link_color_func=lambda _: SECONDARY_COLOUR,
            no_labels=True,
            ax=ax,
        )
        branches = [leaves.iloc[leaf_indexes_by_node[node]] for node in layout["leaves"]]
        _label_branches(ax, branches)
        ax.set_xticks([])
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0)
    return figure


def _collect_leaf_indexes(linkage: np.ndarray) -> list[list[int]]:
    """Return the sorted leaves under each node. Nodes are the leaves, and then the merges."""
    leaf_indexes_by_node = [[leaf_index] for leaf_index in range(len(linkage) + 1)]
    for left_node, right_node in linkage[:, :2].astype(int).tolist():
        merged_indexes = leaf_indexes_by_node[left_node] + leaf_indexes_by_node[right_node]
        leaf_indexes_by_node.append(sorted(merged_indexes))
    return leaf_indexes_by_node


def _label_branches(ax: Axes, branches: Sequence[pd.DataFrame]) -> None:
    labels = [
        truncate_text(", ".join(branch["filler"].head(_FILLERS_PER_LEAF_LABEL)), 62)
        for branch in branches
    ]
    tick_positions = 5 + 10 * np.arange(len(branches))  # Where scipy draws the leaves.
    ax.set_yticks(tick_positions, labels, size=16)
    for tick_label, branch in zip(ax.get_yticklabels(), branches, strict=True):
        tick_label.set_color(_get_cluster_colour(branch["cluster"].iloc[0]))


def plot_growth(
    periods: pd.DataFrame, trends: pd.DataFrame, subtitle: str, footnote: str
) -> Figure:
    """Plot the diversity of the fillers over time, with a panel per measure.

    Args:
        periods: A row per construction and period. Reads `construction`, `year`, `first_year`,
            `last_year`, `types`, `hapaxes` and `spread`.
        trends: A row per tested construction and measure. Reads `construction`, `measure`, `rise`
            and `p`.
        subtitle: The corpus.
        footnote: The caption.
    """
    constructions = periods["construction"].unique().tolist()
    title = _format_construction_title("Variety in", constructions)
    trend_labels = {
        (trend["construction"], trend["measure"]): f"{trend['rise']:+.0%}, p = {trend['p']:.2g}"
        for trend in trends.to_dict("records")
    }

    with use_slide_style():
        figure, body = create_figure(title, subtitle, footnote)
        panels = body.subplots(1, len(_DIVERSITY_MEASURES))
        for ax, measure in zip(panels, _DIVERSITY_MEASURES, strict=True):
            for name, colour, marker in zip(constructions, COLOURS, MARKERS, strict=False):
                rows = periods[periods["construction"] == name]
                label = trend_labels.get((name, measure), "untested")
                ax.plot(
                    rows["year"], rows[measure], color=colour, marker=marker, ms=10, label=label
                )
            configure_year_axis(ax, periods["first_year"].min(), periods["last_year"].max(), 2)
            ax.set(title=measure.title(), ylim=(0, 1.15 * periods[measure].max() + 0.01))
            ax.yaxis.set_major_locator(MaxNLocator(4))
            ax.legend(frameon=False, loc="lower center", fontsize=16, handlelength=1)
            ax.grid(axis="y")
        if len(constructions) > 1:
            _add_construction_legend(body, panels[0].lines, constructions)
    return figure


def _add_construction_legend(
    body: SubFigure, handles: Sequence[Artist], constructions: Sequence[str]
) -> None:
    labels = [truncate_text(name, 36) for name in constructions]
    body.legend(handles, labels, loc="outside upper left", ncols=2, frameon=False)


def _format_construction_title(prefix: str, constructions: Sequence[str]) -> str:
    return format_title(prefix, constructions).replace("2 terms", "two constructions")

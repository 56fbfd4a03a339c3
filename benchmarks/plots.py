"""Plot the saved output of `benchmarks.race` or `benchmarks.scaling`, with a panel for each file.

    python -m benchmarks.plots FIGURE.png Newspapers.jsonl "Royal Society.jsonl"

A file's stem is the title of its panel.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from yearbert.plotting.style import COLOURS, MARKERS, create_figure, use_slide_style

RECIPES = ("yearbert", "tuned", "stock", "yearbert, grounded")  # In the order of the legend.
MARKER_SIZE = 9
DPI = 96

# By label, the [x, held-out loss] of each point.
type Curves = dict[str, list[list[float]]]


class BenchmarkOutput(NamedTuple):
    """One saved output. `runs` has a row for each line that reports a loss."""

    name: str
    hardware: str
    runs: pd.DataFrame


class Chart(NamedTuple):
    """The figure for one benchmark."""

    title: str
    x_label: str
    extract_curves: Callable[[pd.DataFrame], Curves]


def read_output(path: Path) -> BenchmarkOutput:
    """Parse the JSON lines that a benchmark printed."""
    header, *records = map(json.loads, path.read_text().splitlines())
    runs = pd.DataFrame(record for record in records if "loss" in record)
    return BenchmarkOutput(path.stem, header["hardware"], runs)


def extract_race_curves(runs: pd.DataFrame) -> Curves:
    """Return the loss curve of each baseline's best run, and the end of each run of yearbert."""
    curves = {}
    for recipe in RECIPES:
        recipe_runs = runs[runs["recipe"] == recipe]
        if recipe_runs.empty:
            continue
        is_baseline = "course" in recipe_runs and recipe_runs["course"].notna().all()
        if is_baseline:
            best_run = recipe_runs.sort_values("loss").iloc[0]
            curves[recipe] = best_run["course"]
        else:
            curves[recipe] = recipe_runs[["seconds", "loss"]].to_numpy().tolist()
    return curves


def extract_scaling_curves(runs: pd.DataFrame) -> Curves:
    """Return each model size's loss against the token count of its training corpus."""
    return {
        str(size): size_runs[["text", "loss"]].to_numpy().tolist()
        for size, size_runs in runs.groupby("size", sort=False)
    }


RACE_CHART = Chart("Time to the same loss", "Seconds", extract_race_curves)
SCALING_CHART = Chart(
    "Text against parameters, at equal time", "Tokens of text", extract_scaling_curves
)


def draw_panel(ax: Axes, chart: Chart, output: BenchmarkOutput) -> None:
    curves = chart.extract_curves(output.runs)
    for (label, points), colour, marker in zip(curves.items(), COLOURS, MARKERS, strict=False):
        x_values, losses = zip(*sorted(points), strict=True)
        ax.plot(x_values, losses, color=colour, marker=marker, markersize=MARKER_SIZE, label=label)
    ax.set(title=output.name, xscale="log", xlabel=chart.x_label, ylabel="Held-out loss")
    ax.xaxis.set(major_formatter=EngFormatter(), minor_formatter=NullFormatter())
    ax.grid(axis="y")


def plot_outputs(outputs: Sequence[BenchmarkOutput]) -> Figure:
    """Draw `outputs` of one benchmark side by side. Call it inside `use_slide_style`."""
    chart = RACE_CHART if "recipe" in outputs[0].runs else SCALING_CHART
    subtitle = f"Lower is better. Measured on: {outputs[0].hardware}"
    figure, body = create_figure(chart.title, subtitle)
    [panels] = body.subplots(1, len(outputs), squeeze=False)
    for ax, output in zip(panels, outputs, strict=True):
        draw_panel(ax, chart, output)
    handles, labels = panels[0].get_legend_handles_labels()
    body.legend(handles, labels, loc="outside upper left", ncols=len(RECIPES), frameon=False)
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure_path", type=Path)
    parser.add_argument("output_paths", type=Path, nargs="+")
    arguments = parser.parse_args(argv)
    outputs = [read_output(path) for path in arguments.output_paths]
    with use_slide_style():
        plot_outputs(outputs).savefig(arguments.figure_path, dpi=DPI)


if __name__ == "__main__":
    main()

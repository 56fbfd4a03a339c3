"""The `atlas` command."""

from typing import Annotated

from typer import Option, Typer

from yearbert.cli.options import (
    OneMethod,
    SliceYears,
    WordCount,
)
from yearbert.cli.output import TextTable, format_growth_per_decade, format_number
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.atlas import AtlasResult

app = Typer()

PRINTED_CLUSTER_COUNT = 20
PRINTED_PAIR_COUNT = 40


@register_result_command(app, "atlas")
def run_atlas(
    study: Study,
    method: OneMethod = "structured",
    words: WordCount = None,
    slice_years: SliceYears = None,
    period: Annotated[str | None, Option(help="Size words by their use in these years.")] = None,
    colour: Annotated[str, Option("--colour", "--color", help="slope or curvature.")] = "slope",
) -> CommandOutput:
    """Map the vocabulary, coloured by rise and fall."""
    result = study.atlas(
        method=method, words=words, slice_years=slice_years, period=period, colour=colour
    )
    return CommandOutput(result, _format_atlas, figure_name=["atlas", period or ""])


def _format_atlas(result: AtlasResult) -> list[TextTable]:
    title = f"Correlation with neighbour, {result.correlated_word_count:,} words"
    correlations = TextTable([title, "First", "Second", "Third"])
    values_by_label = {
        "Slope": result.correlations.slope,
        "Slope, shuffled dates": result.permuted_correlations.slope,
        "Curvature": result.correlations.curvature,
        "Curvature, shuffled dates": result.permuted_correlations.curvature,
    }
    for label, values in values_by_label.items():
        correlations.add_row(label, *(format_number(value, ".2f") for value in values))

    clusters = TextTable(["Island", "Words", "Per decade"])
    for row in result.islands.head(PRINTED_CLUSTER_COUNT).to_dict("records"):
        clusters.add_row(row["name"], row["words"], format_growth_per_decade(row["slope"]))

    pairs = ["/".join(pair) for pair in result.opposing_pairs[:PRINTED_PAIR_COUNT]]
    opposing = TextTable(["Opposing neighbours: the first falls"], [[", ".join(pairs)]])
    return [correlations, clusters, opposing]

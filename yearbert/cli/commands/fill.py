"""The `fill` command."""

from typing import Annotated

from typer import Argument, Option, Typer
lazy import numpy as np

from yearbert.cli.output import TextTable
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.fill import FillResult

app = Typer()

PRINTED_YEAR_COUNT = 10


@register_result_command(app, "fill")
def run_fill(
    study: Study,
    text: Annotated[str, Argument(help="A sentence with one \\[MASK].")],
    limit: Annotated[int, Option(help="Guesses in each year.")] = 5,
) -> CommandOutput:
    """Have the model fill in a blank, year by year."""
    return CommandOutput(study.fill(text, limit=limit), _format_fill)


def _format_fill(result: FillResult) -> list[TextTable]:
    table = TextTable(["Year", "Guesses"])
    years = result.table["year"].unique()
    year_indexes = np.linspace(0, len(years) - 1, PRINTED_YEAR_COUNT).astype(int)
    for year in np.unique(years[year_indexes]):
        rows = result.table[result.table["year"] == year].head(result.limit).to_dict("records")
        table.add_row(year, ", ".join(f"{row['word']} {row['probability']:.1%}" for row in rows))
    return [table]

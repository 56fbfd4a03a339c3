"""The `neighbours` command."""

from typing import Annotated

from typer import Option, Typer

from yearbert.cli.options import (
    NeighbourPeriodCount,
    OneMethod,
    OneTerm,
)
from yearbert.cli.output import TextTable, format_period
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.neighbours import NeighboursResult

app = Typer()


@register_result_command(app, "neighbours")
def run_neighbours(
    study: Study,
    term: OneTerm,
    method: OneMethod = "yearbert",
    periods: NeighbourPeriodCount = None,
    limit: Annotated[int, Option(help="Neighbours in each period.")] = 10,
) -> CommandOutput:
    """List a term's nearest words, period by period."""
    result = study.neighbours(term, method=method, periods=periods, limit=limit)
    return CommandOutput(result, _format_neighbours, figure_name=["neighbours", term])


def _format_neighbours(result: NeighboursResult) -> list[TextTable]:
    table = TextTable(["Years", "Uses", "Nearest words"])
    for _, rows in result.table.groupby("year"):
        first_row = rows.iloc[0]
        words = ", ".join(rows["neighbour"])
        table.add_row(format_period(first_row), f"{first_row['uses']:,}", words)
    return [table]

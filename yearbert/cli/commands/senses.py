"""The `senses` command."""

from typing import Annotated

from typer import Option, Typer

from yearbert.cli.options import (
    OneTerm,
)
from yearbert.cli.output import TextTable, format_period, highlight_term
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.senses import SensesResult

app = Typer()


@register_result_command(app, "senses")
def run_senses(
    study: Study,
    term: OneTerm,
    count: Annotated[int | None, Option(help="2 to 5 senses. Default: what fits best.")] = None,
    periods: Annotated[
        int | None, Option(help="Periods of equal text. Default: of equal uses.")
    ] = None,
) -> CommandOutput:
    """Cluster a term's passages into senses, and plot their shares over time."""
    result = study.senses(term, count=count, periods=periods)
    return CommandOutput(result, _format_senses, figure_name=["senses", term])


def _format_senses(result: SensesResult) -> list[TextTable]:
    table = TextTable(["Sense", "Share, first and last", "Example"])
    for _, rows in result.table.groupby("sense"):
        valid_rows = rows.dropna(subset="share").to_dict("records")
        endpoints = [
            f"{row['share']:.0%} in {format_period(row)}"
            for row in valid_rows[:1] + valid_rows[-1:]
        ]
        sense = rows.iloc[0]
        example = highlight_term(f"{sense['example']} ({sense['example_year']})", result.term)
        table.add_row(sense["name"], "\n".join(endpoints), example)
    return [table]

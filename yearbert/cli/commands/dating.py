"""The `date` command."""

from typing import Annotated

from typer import Argument, Typer

from yearbert.cli.output import TextTable
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.dating import DatingResult

app = Typer()


@register_result_command(app, "date")
def run_date(
    study: Study, text: Annotated[str, Argument(help="A sentence or more, in quotes.")]
) -> CommandOutput:
    """Estimate when a text was written."""
    return CommandOutput(study.date(text), _format_dating)


def _format_dating(result: DatingResult) -> list[TextTable]:
    return [TextTable(rows=[[repr(result)]])]

"""The `passages` command."""

from typer import Typer

from yearbert.cli.options import OneTerm, PassageCount
from yearbert.cli.output import TextTable, highlight_term
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.passages import PassagesResult

app = Typer()


@register_result_command(app, "passages")
def run_passages(study: Study, term: OneTerm, limit: PassageCount = 10) -> CommandOutput:
    """Quote the sentences behind a point, typical ones first."""
    return CommandOutput(study.passages(term, limit=limit), format_passages)


def format_passages(result: PassagesResult) -> list[TextTable]:
    """Format each passage beside its date and source."""
    table = TextTable()
    for row in result.table.to_dict("records"):
        credit = f"{row['date'] or row['year']}\n{row['source'] or row['origin']}"
        table.add_row(credit, highlight_term(row["text"], result.term))
    return [table]

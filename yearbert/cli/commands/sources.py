"""The `sources` command."""

from typer import Typer

from yearbert.cli.options import OneTerm, PeriodCount
from yearbert.cli.output import TextTable, format_period
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.sources import SourcesResult

app = Typer()

PRINTED_SOURCE_COUNT = 3


@register_result_command(app, "sources")
def run_sources(study: Study, term: OneTerm, periods: PeriodCount = 8) -> CommandOutput:
    """Show which sources a term's uses come from, period by period."""
    return CommandOutput(study.sources(term, periods=periods), _format_sources)


def _format_sources(result: SourcesResult) -> list[TextTable]:
    table = TextTable(["Years", "Uses", "Sources", "Main sources"])
    for _, rows in result.table.groupby("year"):
        main_rows = rows.head(PRINTED_SOURCE_COUNT).to_dict("records")
        main_sources = "\n".join(f"{row['share']:.0%} {row['source']}" for row in main_rows)
        occurrence_count = f"{rows['uses'].sum():,}"
        table.add_row(format_period(rows.iloc[0]), occurrence_count, len(rows), main_sources)
    return [table]

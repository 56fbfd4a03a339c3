"""The `changes` command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer
lazy import pandas as pd

from yearbert.cli.options import (
    OneMethod,
)
from yearbert.cli.output import (
    NO_EVIDENCE_LABEL,
    TextTable,
    format_p_value,
)
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.changes import ChangesResult

app = Typer()

DEFAULT_ROW_LIMIT = 20


@register_result_command(app, "changes")
def run_changes(
    study: Study,
    between: Annotated[
        tuple[str, str] | None,
        Option(help="Two ranges, as in 1850-1899 1900-1950. Default: halves."),
    ] = None,
    terms: Annotated[Path | None, Option(help="One term a line. Default: the vocabulary.")] = None,
    method: OneMethod = "yearbert",
    limit: Annotated[
        int | None, Option(min=1, help="Rows to print. Default: 20, or all as JSON.")
    ] = None,
) -> CommandOutput:
    """Rank words by how far they changed between two periods, with p and q."""
    result = study.changes(between, terms=terms, method=method)
    default_limit = None if terms else DEFAULT_ROW_LIMIT
    return CommandOutput(result, _format_changes, row_limit=limit, default_row_limit=default_limit)


def _format_changes(result: ChangesResult) -> list[TextTable]:
    table = TextTable(["Term", "Score", "p", "q", *result.periods, "Explained by source"])
    for row in result.table.to_dict("records"):
        scores = [NO_EVIDENCE_LABEL, "", ""]
        if pd.notna(row["score"]):
            scores = [f"{row['score']:.3f}", format_p_value(row["p"]), format_p_value(row["q"])]
        counts = [f"{row['uses_before']:,}", f"{row['uses_after']:,}"]
        source = row["source"] if row["source_change"] else ""
        table.add_row(row["term"], *scores, *counts, source)
    return [table]

"""The `drift` command."""

from typing import Annotated

from typer import Option, Typer
lazy import pandas as pd

from yearbert.cli.options import (
    Methods,
    Terms,
)
from yearbert.cli.output import NO_EVIDENCE_LABEL, TextTable, format_number, format_p_value
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.drift import DriftResult

app = Typer()

MAX_PRINTED_P_VALUE = 0.5


@register_result_command(app, "drift")
def run_drift(
    study: Study,
    terms: Terms,
    methods: Methods = None,
    reference: Annotated[int | None, Option(help="Measure from this year.")] = None,
    versus: Annotated[
        list[str] | None, Option(help="Plot likeness to this. Repeat for more.")
    ] = None,
) -> CommandOutput:
    """Plot how far each term's use moves over the years, beside shuffled dates."""
    result = study.drift(terms, methods=methods, reference=reference, versus=versus)
    return CommandOutput(result, _format_drift, figure_name=["drift", *terms, *(versus or [])])


def _format_drift(result: DriftResult) -> list[TextTable]:
    format_curves = _format_similarities if result.versus else _format_change_points
    tables = [format_curves(result.table)]
    if len(result.methods) > 1:
        tables.append(_format_agreement(result.agreement))
    return tables


def _format_change_points(curves: pd.DataFrame) -> TextTable:
    table = TextTable(["Term", "Method", "Uses", "Farthest", "Sharpest change"])
    for (term, method), curve in curves.groupby(["term", "method"], sort=False):
        occurrence_count = f"{curve['uses'].sum():,}"
        if curve["distance"].isna().all():
            table.add_row(term, method, occurrence_count, NO_EVIDENCE_LABEL, NO_EVIDENCE_LABEL)
            continue
        peak = curve.iloc[curve["distance"].argmax()]
        farthest = f"{peak['distance']:.2f} in {peak['year']}"
        change_point = _format_change_point(peak["turn"], peak["p"])
        table.add_row(term, method, occurrence_count, farthest, change_point)
    return table


def _format_change_point(year: float, p_value: float) -> str:
    if pd.isna(p_value):
        return "untested"
    is_large = p_value > MAX_PRINTED_P_VALUE
    p_text = f"> {MAX_PRINTED_P_VALUE}" if is_large else format_p_value(p_value)
    return f"{format_number(year, '.0f')} (p {p_text})"


def _format_similarities(curves: pd.DataFrame) -> TextTable:
    table = TextTable(["Term", "Versus", "Method", "Similarity at first", "At last"])
    for names, curve in curves.groupby(["term", "versus", "method"], sort=False):
        rows = curve.dropna(subset="distance").to_dict("records")
        if rows:
            endpoints = [f"{row['similarity']:.2f} in {row['year']}" for row in (rows[0], rows[-1])]
            table.add_row(*names, *endpoints)
        else:
            table.add_row(*names, NO_EVIDENCE_LABEL, "")
    return table


def _format_agreement(correlations: pd.DataFrame) -> TextTable:
    """Format the lower triangle of the matrix of methods, without leading zeros."""
    table = TextTable(["Correlation of curves", *range(1, len(correlations) + 1)])
    for index, (method, row) in enumerate(correlations.iterrows()):
        values = [format_number(value, ".2f").replace("0.", ".") for value in row.iloc[:index]]
        table.add_row(f"{index + 1} {method}", *values)
    return table

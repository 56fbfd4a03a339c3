"""The `frequency` command."""

from typing import Annotated

from typer import Argument, Typer
lazy import pandas as pd

from yearbert.cli.options import (
    SliceYears,
)
from yearbert.cli.output import TextTable, format_growth_per_decade, format_number
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.frequency import FrequencyResult

app = Typer()

PRINTED_TREND_COUNT = 10  # Of rising words, and of falling words.


@register_result_command(app, "frequency")
def run_frequency(
    study: Study,
    terms: Annotated[list[str] | None, Argument(help="Default: the vocabulary.")] = None,
    slice_years: SliceYears = None,
) -> CommandOutput:
    """Plot uses per million by year, with logistic fits."""
    terms = terms or []
    result = study.frequency(terms, slice_years=slice_years)
    return CommandOutput(result, _format_frequency, figure_name=["frequency", *terms])


def _format_frequency(result: FrequencyResult) -> list[TextTable]:
    fits = result.table
    if result.curves is None and len(fits) > 2 * PRINTED_TREND_COUNT:
        fits = _select_steepest_trends(fits)
    table = TextTable(["Term", "Uses", "Per decade", "Pseudo-R2", "Curvature", "Pseudo-R2 with it"])
    for row in fits.to_dict("records"):
        table.add_row(
            row["term"],
            f"{row['uses']:,}",
            format_growth_per_decade(row["slope"]),
            format_number(row["pseudo_r2"], ".2f"),
            format_number(row["curvature"], "+.1e"),
            format_number(row["curved_pseudo_r2"], ".2f"),
        )
    return [table]


def _select_steepest_trends(fits: pd.DataFrame) -> pd.DataFrame:
    """Return the fastest rising and falling words, among the half that a line fits best."""
    good_fits = fits[fits["pseudo_r2"] >= fits["pseudo_r2"].median()].sort_values("slope")
    rising = good_fits.tail(PRINTED_TREND_COUNT)
    falling = good_fits.head(PRINTED_TREND_COUNT)
    return pd.concat([falling, rising])[::-1]

"""The `construction` command."""

from typing import Annotated

from typer import Argument, Option, Typer

from yearbert.cli.commands.passages import format_passages
from yearbert.cli.options import PassageCount, PeriodCount
from yearbert.cli.output import TextTable, format_number, format_p_value, format_period
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import DEFAULT_TAGGER, Study
lazy from yearbert.analysis.construction import ConstructionResult

app = Typer()

PRINTED_FILLER_COUNT = 6


@register_result_command(app, "construction")
def run_construction(
    study: Study,
    pattern: Annotated[str, Argument(help='In quotes, such as "* (his|her|their) way".')],
    versus: Annotated[str | None, Option(help="Another pattern, for the same map.")] = None,
    filler: Annotated[str | None, Option(help="Quote this filler's passages instead.")] = None,
    limit: PassageCount = 10,
    periods: PeriodCount = 4,
    layout: Annotated[str, Option(help="tsne, mds or pca.")] = "tsne",
    view: Annotated[str, Option(help="The figure: map, tree or growth.")] = "map",
    exact: Annotated[bool, Option("--exact", help="Let an article fill the slot.")] = False,
    tagger: Annotated[str, Option(help="A spaCy model, for parts of speech.")] = DEFAULT_TAGGER,
) -> CommandOutput:
    """Map what fills a pattern's open slot, period by period."""
    if filler:
        passages = study.filler_passages(pattern, filler, limit=limit, exact=exact, tagger=tagger)
        return CommandOutput(passages, format_passages)
    result = study.construction(
        pattern,
        versus=versus,
        periods=periods,
        layout=layout,
        view=view,
        exact=exact,
        tagger=tagger,
    )
    return CommandOutput(result, _format_construction, figure_name=[view, pattern, versus or ""])


def _format_construction(result: ConstructionResult) -> list[TextTable]:
    tables = []
    for name, periods in result.periods.groupby("construction", sort=False):
        table = TextTable([name, "Uses", "Types", "Hapaxes", "Spread", "Commonest fillers"])
        fillers = result.table[result.table["construction"] == name]
        for row in periods.to_dict("records"):
            words = fillers.loc[fillers["year"] == row["year"], "filler"]
            table.add_row(
                format_period(row),
                f"{row['uses']:,}",
                format_number(row["types"], ".0f"),
                format_number(row["hapaxes"], ".0f"),
                format_number(row["spread"], ".3f"),
                ", ".join(words.head(PRINTED_FILLER_COUNT)),
            )
        trends = [trend for trend in result.trends if trend.construction == name]
        table.add_row("Trend", "", *(f"{trend.rise:+.0%}" for trend in trends))
        table.add_row("p", "", *(format_p_value(trend.p_value) for trend in trends))
        tables.append(table)
    return tables

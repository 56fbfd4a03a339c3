"""The `trajectory` command."""

from typer import Typer

from yearbert.cli.options import NeighbourPeriodCount, OneMethod, OneTerm
from yearbert.cli.output import TextTable, format_period
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.trajectory import TrajectoryResult

app = Typer()


@register_result_command(app, "trajectory")
def run_trajectory(
    study: Study,
    term: OneTerm,
    method: OneMethod = "yearbert",
    periods: NeighbourPeriodCount = None,
) -> CommandOutput:
    """Draw a term's path among its neighbours."""
    result = study.trajectory(term, method=method, periods=periods)
    return CommandOutput(result, _format_trajectory, figure_name=["trajectory", term])


def _format_trajectory(result: TrajectoryResult) -> list[TextTable]:
    table = TextTable(["Years", "Uses", "Words that stood nearest then"])
    for _, rows in result.table.groupby("year"):
        neighbours = rows.dropna(subset="similarity").sort_values("similarity", ascending=False)
        words = ", ".join(neighbours["word"])
        table.add_row(format_period(rows.iloc[0]), f"{rows['uses'].max():,.0f}", words)
    return [table]

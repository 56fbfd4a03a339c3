"""The `laws` command."""

from typer import Typer

from yearbert.cli.options import OneMethod
from yearbert.cli.output import TextTable
from yearbert.cli.results import CommandOutput, register_result_command
from yearbert.study import Study
lazy from yearbert.analysis.laws import LawsResult

app = Typer()


@register_result_command(app, "laws")
def run_laws(study: Study, method: OneMethod = "sgns") -> CommandOutput:
    """Set change against frequency and polysemy, beside shuffled dates."""
    return CommandOutput(study.laws(method=method), _format_laws, figure_name=["laws"])


def _format_laws(result: LawsResult) -> list[TextTable]:
    table = TextTable(["Law", "True dates", "Shuffled dates"])
    for law, fits in result.fits.groupby("law"):
        estimates = [
            f"{fit['coefficient']:+.2f} (error {fit['error']:.2f})"
            for fit in fits.to_dict("records")
        ]
        table.add_row(law, *estimates)
    return [table]

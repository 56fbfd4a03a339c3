"""The commands that present a study: `slides`, `report` and `explore`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from yearbert.cli.options import AsJson, Events, Methods, StudyPath, Terms, Theme
from yearbert.cli.output import (
    TextTable,
    print_json,
    print_tables,
    print_written_files,
    show_spinner,
)
from yearbert.cli.results import DEFAULT_THEME
from yearbert.study import Study
lazy from yearbert.explorer.server import explore
lazy from yearbert.reporting.quotations import Quotation

app = Typer()

OutputPath = Annotated[Path, Option("--output", "-o", help="The file to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a file that was edited.")]


@app.command("slides")
def run_slides(
    study_path: StudyPath,
    terms: Terms,
    path: OutputPath = Path("talk.pptx"),
    template: Annotated[Path | None, Option(help="Your own .pptx or .potx.")] = None,
    methods: Methods = None,
    theme: Theme = DEFAULT_THEME,
    events: Events = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write an editable deck with speaker notes, and list what it quotes."""
    with show_spinner():
        quotations = Study(study_path).slides(
            terms,
            path=path,
            template=template,
            methods=methods,
            theme=theme,
            events=events or (),
            overwrite=overwrite,
        )
    if as_json:
        documents = [quotation.to_json() for quotation in quotations]
        print_json({"files": [str(path)], "quotations": documents})
    else:
        print_tables(_format_quotations(quotations))
        print_written_files([path])


def _format_quotations(quotations: Sequence[Quotation]) -> TextTable:
    table = TextTable(["Term", "From", "Quoted: read these before you show them"])
    for quotation in quotations:
        warning = ""
        if quotation.offensive_words:
            warning = f"CHECK: {', '.join(quotation.offensive_words)}"
        credit = f"{quotation.date}\n{quotation.source}"
        table.add_row(quotation.term, credit, f"{quotation.text}\n{warning}")
    return table


@app.command("report")
def run_report(
    study_path: StudyPath,
    terms: Terms,
    path: OutputPath = Path("report.html"),
    methods: Methods = None,
    theme: Theme = DEFAULT_THEME,
    events: Events = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write the same as one web page, to send to someone."""
    run_slides(
        study_path,
        terms,
        path,
        methods=methods,
        theme=theme,
        events=events,
        overwrite=overwrite,
        as_json=as_json,
    )


@app.command("explore")
def run_explore(
    study_path: StudyPath,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8750,
    host: Annotated[str, Option(help="This machine's address, to let others in.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open it in a browser.")] = True,
) -> None:
    """Open a study in the browser."""
    explore(Study(study_path), port, host, browser)

"""The commands that get text into a study: `demo`, `fetch`, `prepare` and `info`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from yearbert import demo
from yearbert.cli.allocator import configure_allocator
from yearbert.cli.info import print_info
from yearbert.cli.options import AsJson, Events, FigurePath, Minutes, StudyOutput, StudyPath, Theme
from yearbert.cli.output import (
    TextTable,
    format_command,
    format_year_ranges,
    print_json,
    print_tables,
    print_written_files,
)
from yearbert.cli.results import DEFAULT_THEME, save_figure
from yearbert.study import Study
lazy from yearbert.fetch import fetch

app = Typer()

ColumnName = Annotated[
    str | None, Option(metavar="NAME", rich_help_panel="Columns with unusual names")
]


@app.command("demo")
def run_demo(
    path: StudyOutput = Path("yearbert-demo"), minutes: Minutes = 4.25, as_json: AsJson = False
) -> None:
    """Prepare, train and plot on the State of the Union addresses."""
    configure_allocator()
    figure_paths = [str(figure_path) for figure_path in demo.run_demo(path, minutes)]
    if as_json:
        print_json({"study": str(path), "figures": figure_paths})
    else:
        print_written_files(figure_paths)
        print(f"Try your own words: {format_command('drift', path, 'WORD...')}")


@app.command("fetch")
def run_fetch(
    source: Annotated[str, Argument(help="american-stories, or loc for the Library of Congress.")],
    years: Annotated[str, Option(help="Such as 1850-1950.")],
    path: Annotated[Path, Option("--output", "-o", help="A directory for the text.")],
    size: Annotated[str, Option(help="Of the text, such as 300MB.")] = "300MB",
    states: Annotated[list[str] | None, Option("--state", help="Repeat for more.")] = None,
    titles: Annotated[
        list[str] | None, Option("--title", help="A newspaper's LCCN or name. Repeat for more.")
    ] = None,
    url: Annotated[str | None, Option(help="Another address for the service.")] = None,
    as_json: AsJson = False,
) -> None:
    """Download newspapers, spread evenly over the years. Run it again to resume."""
    report = fetch(source, years, path, size=size, states=states, titles=titles, url=url)
    if as_json:
        print_json(report)
    else:
        print_tables(_format_fetch_report(report))


def _format_fetch_report(report: dict[str, Any]) -> TextTable:
    table = TextTable()
    table.add_row("Text", f"{report['bytes'] / 1e6:,.1f} MB in {report['documents']:,} documents")
    years_by_reason = defaultdict(list)
    for year, reason in report["short"].items():
        years_by_reason[reason].append(int(year))
    for reason, years in years_by_reason.items():
        table.add_row("Short", f"{format_year_ranges(years)}: {reason}")
    table.add_row("Next", format_command("prepare", report["path"], "-o", "STUDY"))
    return table


@app.command("prepare")
def run_prepare(
    inputs: Annotated[
        list[Path], Argument(help="Files, directories, archives or names on the hub.")
    ],
    path: StudyOutput,
    name: Annotated[str | None, Option(help="What figures call the corpus.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a study's text.")] = False,
    add: Annotated[bool, Option("--add", help="Add to a study's text.")] = False,
    keep_repeats: Annotated[
        bool, Option("--keep-repeats", help="Keep adverts and reprints.")
    ] = False,
    encoding: Annotated[str, Option(help="Of text files, such as cp1252.")] = "utf-8",
    text_column: ColumnName = None,
    date_column: ColumnName = None,
    source_column: ColumnName = None,
    state_column: ColumnName = None,
    page_column: ColumnName = None,
    as_json: AsJson = False,
) -> None:
    """Read and clean dated text, cut it into excerpts, tokenize it and index it."""
    columns = {
        "text": text_column,
        "date": date_column,
        "source": source_column,
        "state": state_column,
        "page": page_column,
    }
    study = Study.prepare(
        inputs,
        path,
        name=name,
        overwrite=overwrite,
        add=add,
        columns=columns,
        encoding=encoding,
        keep_repeats=keep_repeats,
    )
    print_info(study.get_info(), as_json)


@app.command("info")
def run_info(
    study_path: StudyPath,
    figure_path: FigurePath = None,
    theme: Theme = DEFAULT_THEME,
    events: Events = None,
    as_json: AsJson = False,
) -> None:
    """Say what a study holds, year by year, and what was skipped and why."""
    study = Study(study_path)
    print_info(study.get_info(), as_json)
    if figure_path:
        save_figure(study.overview(), figure_path, theme, events)

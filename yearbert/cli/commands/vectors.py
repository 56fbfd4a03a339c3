"""The `export` and `import` commands, which exchange word vectors with other tools."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from yearbert.cli.options import (
    AsJson,
    OneMethod,
    SourceNames,
    StateNames,
    StudyPath,
    WordCount,
    YearRange,
)
from yearbert.cli.output import (
    print_json,
    print_written_files,
)
from yearbert.study import Study

app = Typer()


@app.command("export")
def run_export(
    study_path: StudyPath,
    path: Annotated[Path, Option("--output", "-o", help="A .txt, .bin or .tsv file.")],
    method: OneMethod = "yearbert",
    file_format: Annotated[str | None, Option("--format", help="text, binary or tsv.")] = None,
    words: WordCount = None,
    by_period: Annotated[
        bool, Option("--by-period", help="A vector for each period, as wire_1893.")
    ] = False,
    sources: SourceNames = None,
    states: StateNames = None,
    years: YearRange = None,
    as_json: AsJson = False,
) -> None:
    """Write vectors in word2vec's formats, or for the embedding projector."""
    study = Study(study_path).within(sources=sources, states=states, years=years)
    paths = study.export(path, method=method, format=file_format, words=words, by_period=by_period)
    if as_json:
        print_json({"files": list(map(str, paths))})
    else:
        print_written_files(paths)


@app.command("import")
def run_import(
    study_path: StudyPath,
    path: Annotated[Path, Argument(help="HistWords' zip, or its directory.")],
    as_json: AsJson = False,
) -> None:
    """Add HistWords' published vectors as --method histwords."""
    decades = Study(study_path).import_histwords(path)
    if as_json:
        print_json({"method": "histwords", "decades": decades})
    else:
        print(f"Imported {decades[0]}s to {decades[-1]}s. Use them with --method histwords.")

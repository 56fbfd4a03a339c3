"""Register commands that return a result, with the options and output that they all share."""

import re
import sys
from annotationlib import Format
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any, NamedTuple

from typer import Typer

from yearbert.cli.options import (
    AsJson,
    Events,
    FigurePath,
    SourceNames,
    StateNames,
    StudyPath,
    Theme,
    YearRange,
)
from yearbert.cli.output import TextTable, format_command, print_json, print_tables, show_spinner
from yearbert.errors import YearbertError
from yearbert.study import Study
lazy from yearbert.analysis.result import Result
lazy from yearbert.plotting.themes import check_theme_and_events

DEFAULT_THEME = "light"
MAX_FIGURE_NAME_LENGTH = 66


@dataclass(frozen=True)
class CommandOutput[R: Result]:
    """What a command returns.

    Commands omit `R` from their return annotation, which is evaluated at start-up: naming a
    result's class there would import its analysis for every command.

    Attributes:
        format_tables: Converts the result to tables for the terminal.
        figure_name: If given, the words of a file name. Without `-o` and `--json`, the figure is
            then saved under that name in the study.
        row_limit: The number of rows to print.
        default_row_limit: The same for the terminal alone, if `row_limit` is None.
    """

    result: R
    format_tables: Callable[[R], list[TextTable]]
    figure_name: Sequence[str] = ()
    row_limit: int | None = None
    default_row_limit: int | None = None


class OutputOptions(NamedTuple):
    figure_path: Path | None
    theme: str
    events: list[str] | None
    as_json: bool


type Command = Callable[..., CommandOutput[Any]]


def _create_parameter(name: str, annotation: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


_STUDY_PARAMETER = _create_parameter("study", StudyPath, Parameter.empty)
_FILTER_PARAMETERS = [
    _create_parameter("sources", SourceNames, None),
    _create_parameter("states", StateNames, None),
    _create_parameter("years", YearRange, None),
]
_OUTPUT_PARAMETERS = [
    _create_parameter("figure_path", FigurePath, None),
    _create_parameter("theme", Theme, DEFAULT_THEME),
    _create_parameter("events", Events, None),
    _create_parameter("as_json", AsJson, False),
]


def register_result_command(app: Typer, name: str) -> Callable[[Command], Command]:
    """Return a decorator that adds the command `name` to `app`.

    The command gains `-o`, `--theme`, `--event` and `--json`. If it has a parameter `study`, it
    also gains the argument STUDY, with `--source`, `--state` and `--years`, and is passed the
    opened and filtered `Study`.
    """

    def register_command(command: Command) -> Command:
        declared = signature(command, annotation_format=Format.FORWARDREF).parameters
        takes_study = "study" in declared
        parameters = [
            parameter.replace(kind=Parameter.KEYWORD_ONLY)
            for parameter in declared.values()
            if parameter.name != "study"
        ]
        if takes_study:
            parameters = [_STUDY_PARAMETER, *parameters, *_FILTER_PARAMETERS]
        parameters += _OUTPUT_PARAMETERS

        def run_command(**arguments: Any) -> None:
            options = OutputOptions(**_pop_arguments(arguments, _OUTPUT_PARAMETERS))
            if options.theme != DEFAULT_THEME or options.events:
                check_theme_and_events(options.theme, options.events or ())
            study_path = arguments.get("study")
            if study_path:
                filters = _pop_arguments(arguments, _FILTER_PARAMETERS)
                arguments["study"] = Study(study_path).within(**filters)
            # The other commands may train, and so draw a progress bar of their own.
            with show_spinner(takes_study):
                output = command(**arguments)
            _print_result(output, options.as_json)
            if options.figure_path:
                save_figure(output.result, options.figure_path, options.theme, options.events)
            elif output.figure_name and not options.as_json:
                _save_default_figure(output, arguments["study"].path, options)

        # Typer builds a command's options from its signature and annotations.
        run_command.__dict__["__signature__"] = Signature(parameters)
        run_command.__annotations__ = {item.name: item.annotation for item in parameters}
        app.command(name, help=command.__doc__)(run_command)
        return command

    return register_command


def save_figure(result: Result, path: Path, theme: str, events: Sequence[str] | None) -> None:
    """Save the figure of `result`, with the present command line in its metadata."""
    result.save(path, theme, events or (), command=format_command(*sys.argv[1:]))
    print(f"Wrote {path} and {path.with_suffix('.csv')}", file=sys.stderr)


def _pop_arguments(arguments: dict[str, Any], parameters: list[Parameter]) -> dict[str, Any]:
    return {parameter.name: arguments.pop(parameter.name) for parameter in parameters}


def _print_result(output: CommandOutput[Any], as_json: bool) -> None:
    for note in output.result.notes:
        print(note, file=sys.stderr)
    if as_json:
        print_json(output.result.limit_rows(output.row_limit).to_json())
    else:
        result = output.result.limit_rows(output.row_limit or output.default_row_limit)
        print_tables(*output.format_tables(result))


def _save_default_figure(
    output: CommandOutput[Any], study_path: Path, options: OutputOptions
) -> None:
    # A phrase is joined by "_", because "NAME-suffix.csv" is the name of an extra table.
    words = [re.sub(r"\W+", "_", word).strip("_") for word in output.figure_name if word]
    file_stem = "-".join(words).lower()[:MAX_FIGURE_NAME_LENGTH]
    path = study_path / "figures" / f"{file_stem}.png"
    try:
        save_figure(output.result, path, options.theme, options.events)
    except OSError as error:
        print(f"No figure was saved in the study ({error}). Name a file with -o.", file=sys.stderr)
    except YearbertError as error:  # The figure was not requested, so the command still succeeds.
        print(f"No figure was saved in the study. {error}", file=sys.stderr)

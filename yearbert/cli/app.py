"""The Typer application, with its logging and error handling."""

import io
import logging
import sys
from typing import Annotated
lazy from importlib.metadata import version

from typer import Exit, Option, Typer

from yearbert.cli.commands import (
    atlas,
    changes,
    construction,
    data,
    dating,
    drift,
    evaluate,
    fill,
    frequency,
    laws,
    neighbours,
    passages,
    report,
    senses,
    sources,
    train,
    trajectory,
    vectors,
)
from yearbert.cli.options import format_flag
from yearbert.errors import YearbertError, format_keyword, set_option_formatter

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(data.app)
app.add_typer(train.app)
app.add_typer(drift.app)
app.add_typer(changes.app)
app.add_typer(neighbours.app)
app.add_typer(trajectory.app)
app.add_typer(passages.app)
app.add_typer(senses.app)
app.add_typer(sources.app)
app.add_typer(fill.app)
app.add_typer(dating.app)
app.add_typer(frequency.app)
app.add_typer(atlas.app)
app.add_typer(construction.app)
app.add_typer(laws.app)
app.add_typer(vectors.app)
app.add_typer(report.app)
app.add_typer(evaluate.app, name="evaluate")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"yearbert {version('yearbert')}")
        raise Exit


@app.callback()
def parse_global_options(
    show_version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Show how words changed meaning, with a small BERT that knows the year."""


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` for each record, because a live progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def run_app() -> None:
    """Run one command. A user's mistake prints one message, and exits with status 1."""
    _configure_output()
    set_option_formatter(format_flag)
    try:
        # On Windows, the pattern "may *" would otherwise be expanded into file names.
        app(prog_name="yearbert", windows_expand_args=False)
    except (YearbertError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        set_option_formatter(format_keyword)


def _configure_output() -> None:
    logger = logging.getLogger("yearbert")
    logger.handlers = [_StderrHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):
        # A console's encoding may lack some of a corpus's characters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")

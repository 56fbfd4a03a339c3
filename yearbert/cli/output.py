"""Terminal output: tables, JSON, the spinner, and the formatting of numbers."""

import itertools
import json
import math
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

lazy from rich import box
lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn
lazy from rich.table import Table
lazy from rich.text import Text

lazy from yearbert.text.periods import Period
lazy from yearbert.text.terms import Term

NO_EVIDENCE_LABEL = "too few uses"
MIN_PRINTED_P_VALUE = 0.001
_MAX_LOG_GROWTH = 20  # Keeps the exponential finite.
# In a corpus's text, these would be commands to the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@dataclass
class TextTable:
    """A table for people to read. An empty `header` is not printed."""

    header: Sequence[object] = ()
    rows: list[Sequence[object]] = field(default_factory=list)

    def add_row(self, *values: object) -> None:
        self.rows.append(values)


def print_tables(*tables: TextTable) -> None:
    """Print `tables` on standard output, with an empty line between each two."""
    console = Console(markup=False, emoji=False, highlight=False)
    for index, table in enumerate(tables):
        if index:
            print()
        console.print(_to_rich_table(table))


def _to_rich_table(table: TextTable) -> Table:
    rich_table = Table(
        *map(str, table.header),
        show_header=bool(table.header),
        box=box.SIMPLE_HEAD,
        show_edge=False,
    )
    for row in table.rows:
        texts = [value if isinstance(value, Text) else Text(str(value)) for value in row]
        for text in texts:
            text.plain = _CONTROL_CHARACTERS.sub(" ", text.plain)
        rich_table.add_row(*texts)
    for column in rich_table.columns:
        column.overflow = "fold"
    return rich_table


def print_json(document: object) -> None:
    """Print `document` as one line of strict JSON."""
    print(json.dumps(document, allow_nan=False))


def print_written_files(paths: Iterable[object]) -> None:
    for path in paths:
        print(f"Wrote {path}")


def show_spinner(is_enabled: bool = True) -> Progress:
    """Return a context manager that shows the elapsed time, if standard error is a terminal."""
    console = Console(stderr=True)
    progress = Progress(
        SpinnerColumn("line"),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not (is_enabled and console.is_terminal),
    )
    progress.add_task("", total=None)
    return progress


def format_command(*arguments: object) -> str:
    """Return a yearbert command line, quoted for this platform's shell."""
    join_arguments = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join_arguments(["yearbert", *map(str, arguments)])


def format_number(value: float | None, format_spec: str) -> str:
    """Format `value`, or return "none" if it is missing."""
    return "none" if value is None or math.isnan(value) else format(value, format_spec)


def format_p_value(p_value: float) -> str:
    if p_value < MIN_PRINTED_P_VALUE:
        return f"<{MIN_PRINTED_P_VALUE}"
    return format_number(p_value, ".3f")


def format_growth_per_decade(log_odds_per_year: float) -> str:
    """Format the slope of a logistic fit as a percentage per decade."""
    log_growth = min(10 * log_odds_per_year, _MAX_LOG_GROWTH)
    return format_number(math.expm1(log_growth), "+.0%")


def format_period(row: Any) -> str:
    """Format the period of a table's `row`, from its `first_year` and `last_year`."""
    return str(Period(row["first_year"], row["last_year"]))


def format_year_ranges(years: Iterable[int]) -> str:
    """Format sorted `years` as ranges, such as "1850-1852, 1860"."""
    ranges = []
    for _, run in itertools.groupby(enumerate(years), lambda item: item[1] - item[0]):
        ranges.append(format_year_range([year for _, year in run]))
    return ", ".join(ranges)


def format_year_range(years: Sequence[int]) -> str:
    """Format the first and last of `years`, in ASCII."""
    return str(years[0]) if len(years) == 1 else f"{years[0]}-{years[-1]}"


def highlight_term(text: str, term_label: str) -> Text:
    """Return `text` with the occurrences of a term in bold, and an empty line below."""
    highlighted = Text(f"{text}\n")
    for match in Term.parse(term_label).compile_regex().finditer(text):
        highlighted.stylize("bold underline", *match.span())
    return highlighted

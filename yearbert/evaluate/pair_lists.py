"""Read a user's list of term pairs whose similarity is known to have risen or fallen."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from yearbert.analysis.term_lists import read_lines
from yearbert.errors import YearbertError
from yearbert.text.terms import Term

_DELIMITERS = ",;\t"
_EXAMPLE_ROW = "wire,telegram,towards,1860"
_FIRST_COLUMN_NAMES = {"term", "terms", "word", "words", "target", "lemma"}
_MAX_HEADER_ROWS = 3
_CONVERGING_DIRECTIONS = {"", "towards", "toward", "to", "closer", "+", "1", "+1"}
_DIVERGING_DIRECTIONS = {"away", "away from", "from", "apart", "-", "-1"}
_YEAR = re.compile(r"\d{4}(\.0|s)?")


class KnownPair(NamedTuple):
    """Two terms with a known shift.

    Attributes:
        is_converging: Whether their similarity rose.
        first_year: The start of the shift. None means the start of the corpus.
    """

    term: Term
    other_term: Term
    is_converging: bool
    first_year: int | None


class _Row(NamedTuple):
    line_number: int
    fields: list[str]  # Without the empty ones.


def read_known_pairs(path: Path) -> list[KnownPair]:
    """Read rows of two terms, each with an optional direction and first year in either order.

    Raises:
        YearbertError: The file is unreadable, has no pairs, or has an invalid row.
    """
    rows = _read_rows(path)
    data_rows = rows[_count_header_rows(rows) :]
    if not data_rows:
        raise YearbertError(f"{path} holds no pairs. Write rows like: {_EXAMPLE_ROW}")
    return [_parse_pair(row.fields, f"{path.name}, line {row.line_number}") for row in data_rows]


def _read_rows(path: Path) -> list[_Row]:
    lines = read_lines(path)
    delimiter = max(_DELIMITERS, key=lambda candidate: sum(candidate in line for line in lines))
    rows = []
    for line_number, raw_fields in enumerate(csv.reader(lines, delimiter=delimiter), start=1):
        fields = [field.strip() for field in raw_fields if field.strip()]
        if fields:
            rows.append(_Row(line_number, fields))
    return rows


def _count_header_rows(rows: list[_Row]) -> int:
    """Count the rows of a title and of column names, either of which may be absent."""
    for index, row in enumerate(rows[:_MAX_HEADER_ROWS]):
        if row.fields[0].lower() in _FIRST_COLUMN_NAMES:
            return index + 1
    has_title = len(rows) > 1 and len(rows[0].fields) == 1
    return 1 if has_title else 0


def _parse_pair(fields: list[str], location: str) -> KnownPair:
    years = [field for field in fields[2:] if _YEAR.fullmatch(field)]
    direction = " ".join(field.lower() for field in fields[2:] if field not in years)
    is_direction_valid = direction in _CONVERGING_DIRECTIONS | _DIVERGING_DIRECTIONS
    if len(fields) < 2 or len(years) > 1 or not is_direction_valid:
        raise YearbertError(
            f"{location} is no pair. Write a term, another, then optionally 'towards' or 'away' "
            f"and a first year: {_EXAMPLE_ROW}"
        )
    term, other_term = map(Term.parse, fields[:2])
    if term == other_term:
        raise YearbertError(
            f"{location} names one term twice ('{term.label}'). Name two different ones."
        )
    first_year = int(years[0][:4]) if years else None
    return KnownPair(term, other_term, direction in _CONVERGING_DIRECTIONS, first_year)

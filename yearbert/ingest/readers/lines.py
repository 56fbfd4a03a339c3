"""Lookahead and bounded loading, for the readers of line-based formats."""

import itertools
from collections.abc import Iterable, Iterator

from yearbert.errors import YearbertError


def peek_lines(lines: Iterator[str], line_count: int) -> tuple[list[str], Iterator[str]]:
    """Return the first `line_count` lines, and an iterator over all lines, including those."""
    first_lines = list(itertools.islice(lines, line_count))
    return first_lines, itertools.chain(first_lines, lines)


def load_lines(lines: Iterable[str], max_characters: int, limit_error: YearbertError) -> list[str]:
    """Load `lines` into memory, and raise `limit_error` as soon as they exceed `max_characters`."""
    loaded_lines = []
    character_count = 0
    for line in lines:
        character_count += len(line)
        if character_count > max_characters:
            raise limit_error
        loaded_lines.append(line)
    return loaded_lines

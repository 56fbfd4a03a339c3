"""Passages as dated quotations."""

import pandas as pd
from matplotlib.figure import Figure

from yearbert.plotting.style import (
    BLUE,
    ELLIPSIS,
    create_figure,
    estimate_character_count,
    quote_text,
    truncate_text,
    use_slide_style,
    wrap_text,
)
from yearbert.text.terms import Term

MAX_QUOTATIONS = 4
_LINE_BREAK_ALLOWANCE = 7  # The columns that word wrapping is assumed to leave empty in a line.


def plot_passages(table: pd.DataFrame, term: str, subtitle: str) -> Figure:
    """Plot the first `MAX_QUOTATIONS` passages, each cropped around `term`.

    `table` has a row per passage. Reads `text`, `year`, `date` and `source`.
    """
    with use_slide_style():
        figure, body = create_figure(f"{quote_text(term)} in use", subtitle)
        for index, passage in enumerate(table.head(MAX_QUOTATIONS).to_dict("records")):
            top = 0.97 - index / MAX_QUOTATIONS
            date = passage["date"] or str(passage["year"])
            attribution = truncate_text(format_attribution(date, passage["source"]), 75)
            quotation = format_quotation(passage["text"], term, line_width=82, max_lines=2)
            body.text(0.02, top, attribution, color=BLUE, size=18, weight="bold", va="top")
            body.text(0.02, top - 0.06, quotation, va="top")
    return figure


def format_attribution(date: str, source: str) -> str:
    """Join a quotation's date and its source, which may be empty."""
    return f"{date}, {source}" if source else date


def format_quotation(
    text: str, term: str, line_width: int, max_lines: int, prefix: str = ""
) -> str:
    """Crop `text` to a window that is centred on the first occurrence of `term`, and wrap it.

    Args:
        text: A passage.
        term: A word, phrase or construction. If it does not occur, the window starts at 0.
        line_width: In terminal columns.
        max_lines: The number of lines available.
        prefix: Precedes the quotation, and counts towards its length.

    Returns:
        The lines, joined by newlines. An ellipsis marks each cropped end.
    """
    window_width = (line_width - _LINE_BREAK_ALLOWANCE) * max_lines
    window_length = estimate_character_count(text, window_width) - len(prefix)
    window_start = _find_window_start(text, Term.parse(term), window_length)
    if window_start > 0:
        text = ELLIPSIS + text[window_start:]
    return "\n".join(wrap_text(prefix + text, line_width, max_lines))


def _find_window_start(text: str, term: Term, window_length: int) -> int:
    """Return the window's offset, moved to a word boundary if one precedes `term`."""
    match = term.compile_regex().search(text)
    if not match:
        return 0
    centred_start = (match.start() + match.end() - window_length) // 2
    start = min(centred_start, len(text) - window_length)
    if start <= 0:
        return 0
    space_index = text.find(" ", start, match.start())
    return start if space_index < 0 else space_index + 1

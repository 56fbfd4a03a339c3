"""A dated document, as readers produce it and as a study returns it."""

from typing import NamedTuple

EXCERPT_BREAK = "\u2029"  # In a document's text, a boundary that no excerpt may cross.
UNKNOWN_TAG = "X"  # The universal part-of-speech tag for a word of no other class.


class Document(NamedTuple):
    """A text with its year and metadata.

    Attributes:
        source: The newspaper, author or other origin that results are attributed to.
        source_location: The input file, and the line or row in it.
        tags: The corpus's own part-of-speech tag for each word, separated by spaces.
        held_out_fraction: For a document that a study already has, the held-out fraction at
            its end.
        match_count: If `text` is an ngram, its count in `year`.
    """

    text: str
    year: int
    date: str = ""
    source: str = ""
    source_location: str = ""
    state: str = ""
    page: str = ""
    tags: str = ""
    held_out_fraction: float | None = None
    match_count: int = 0

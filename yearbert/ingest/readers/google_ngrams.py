"""Google Books Ngrams. A line has one year's count in version 2, and every year's in version 3."""

import re
from collections.abc import Iterable, Sequence

from yearbert.corpus.documents import Document
from yearbert.ingest.dates import MAX_YEAR, MIN_YEAR
from yearbert.ingest.ngrams import TOTAL_COUNT_TEXT
from yearbert.ingest.records import RecordParseError, Records
from yearbert.text.words import is_word

MAX_NGRAM_CHARACTERS = 300

_NGRAM_LINE = re.compile(r"[^\t]+\t\d{4}[\t,]\d+[\t,]\d+\b")
# Both capture the year and the match count, and ignore the page and volume counts.
_NGRAM_COUNT = re.compile(r"\t(\d{4})[\t,](\d{1,15})[\t,]\d+")
_TOTAL_COUNT = re.compile(r"(\d{4}),(\d{1,15}),\d+,\d+")
_POS_TAG = re.compile(
    r"_(NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|X|\.|START|END|ROOT)_?(?= |$)"
)
# One shared instance, to avoid an allocation for every tagged line.
_TAGGED_NGRAM_ERROR = RecordParseError(
    "an ngram with parts of speech, which its plain form counts already"
)


def is_ngram_file(first_lines: Sequence[str]) -> bool:
    """Whether each of `first_lines` is an ngram with counts."""
    return bool(first_lines) and all(map(_NGRAM_LINE.match, first_lines))


def parse_ngram_counts(lines: Iterable[str], location: str) -> Records:
    """Yield a document for each ngram and year. Ngrams of punctuation alone are dropped."""
    for line_number, line in enumerate(lines, start=1):
        ngram = line.partition("\t")[0]
        if "_" in ngram and _POS_TAG.search(ngram):
            yield _TAGGED_NGRAM_ERROR, location
            continue
        year_counts = _NGRAM_COUNT.findall(line)
        if not year_counts or len(ngram) > MAX_NGRAM_CHARACTERS:
            if line.strip():
                yield (
                    RecordParseError("not an ngram with counts"),
                    f"{location}, line {line_number}",
                )
        elif is_word(ngram):
            yield from _create_documents(ngram, year_counts, location)


def parse_total_counts(lines: Iterable[str], location: str) -> Records:
    """Yield a document with the text `TOTAL_COUNT_TEXT` for each year of a totalcounts file."""
    for line in lines:
        yield from _create_documents(TOTAL_COUNT_TEXT, _TOTAL_COUNT.findall(line), location)


def _create_documents(text: str, year_counts: Iterable[tuple[str, str]], location: str) -> Records:
    for year_text, count_text in year_counts:
        year = int(year_text)
        count = int(count_text)
        if MIN_YEAR <= year <= MAX_YEAR and count > 0:
            document = Document(
                text, year, source_location=location, held_out_fraction=0.0, match_count=count
            )
            yield document, location

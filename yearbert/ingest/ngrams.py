"""Ingest ngram counts. Each ngram of each year becomes an excerpt, with its count beside it."""

import itertools
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from yearbert.corpus.documents import Document
from yearbert.corpus.io import save_arrays
from yearbert.errors import YearbertError
from yearbert.ingest.skips import SkipReport

# The text of a document whose `match_count` is the total of all ngrams in its year.
TOTAL_COUNT_TEXT = "(all words)"
MAX_NGRAM_ROWS = 30_000_000
MAX_NGRAM_ORDER = 9


class NgramCollector:
    """Records the count and the order of each ngram on its way to the corpus builder."""

    def __init__(self) -> None:
        self._match_counts = array("q")
        self._orders = array("b")
        self._published_totals: Counter[int] = Counter()  # By year.
        self._summed_counts: Counter[tuple[int, int]] = Counter()  # By year and order.

    def collect_counts(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Record and yield the ngrams among `documents`. Yearly totals are only recorded.

        Raises:
            YearbertError: A document is running text, or there are more than `MAX_NGRAM_ROWS`.
        """
        for document in documents:
            if not document.match_count:
                raise YearbertError(
                    f"{document.source_location} holds running text, and the files before it "
                    "ngrams. Prepare a study of each."
                )
            if document.text == TOTAL_COUNT_TEXT:
                # Among the totals of several orders, that of the unigrams is the largest.
                total = max(self._published_totals[document.year], document.match_count)
                self._published_totals[document.year] = total
            else:
                self._add_ngram(document)
                yield document

    def count_words_by_year(self) -> dict[int, int]:
        """Return each year's published total, or else its largest sum over one order."""
        word_counts: dict[int, int] = {}
        for (year, _), count in self._summed_counts.items():
            word_counts[year] = max(count, word_counts.get(year, self._published_totals[year]))
        return word_counts

    def save(self, output_directory: Path) -> None:
        """Write the arrays of `Ngrams` into `output_directory`."""
        save_arrays(
            output_directory,
            match_counts=np.array(self._match_counts),
            orders=np.array(self._orders),
        )

    def _add_ngram(self, document: Document) -> None:
        if len(self._match_counts) == MAX_NGRAM_ROWS:
            raise YearbertError(
                f"A study holds at most {MAX_NGRAM_ROWS:,} yearly counts of ngrams. Give only the "
                "files, or the lines, with the words that you study."
            )
        order = min(MAX_NGRAM_ORDER, len(document.text.split()))
        self._match_counts.append(document.match_count)
        self._orders.append(order)
        self._summed_counts[document.year, order] += document.match_count


def detect_corpus_kind(
    documents: Iterable[Document], skip_report: SkipReport
) -> tuple[NgramCollector | None, Iterator[Document]]:
    """Decide by the first document whether the corpus consists of ngrams or of running text.

    Returns:
        A collector if it consists of ngrams, and the documents of the detected kind.
    """
    remaining_documents = iter(documents)
    first_document = next(remaining_documents, None)
    if first_document is None:
        return None, remaining_documents
    all_documents = itertools.chain([first_document], remaining_documents)
    if first_document.match_count:
        collector = NgramCollector()
        return collector, collector.collect_counts(all_documents)
    return None, _skip_ngrams(all_documents, skip_report)


def _skip_ngrams(documents: Iterable[Document], skip_report: SkipReport) -> Iterator[Document]:
    for document in documents:
        if document.match_count:
            reason = "a count of ngrams, which needs a study of its own"
            skip_report.add(reason, document.source_location)
        else:
            yield document

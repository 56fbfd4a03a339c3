"""`info`: the size of a corpus, its coverage of years and sources, and the state of its model."""

import json
import logging
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.provenance import ModelSummary
from yearbert.corpus.view import CorpusView
from yearbert.errors import YearbertError
from yearbert.storage.cache import Arrays, Artifact
from yearbert.storage.records import CorpusManifest
lazy from yearbert.corpus.excerpts import read_labels

logger = logging.getLogger(__name__)

THIN_YEAR_FRACTION = 0.1  # Of the median year's word count.
MAIN_SOURCE_COUNT = 5  # In each decade, and in the whole text.
# A word is in the vocabulary if it has both of these. OCR errors seldom do.
MIN_VOCABULARY_COUNT = 2
MIN_VOCABULARY_FREQUENCY = 1e-6

_IN_VOCABULARY_COUNTS = Artifact("in-vocabulary-counts", version=1)
_SOURCE_WORD_COUNTS = Artifact("source-word-counts", version=1)


@dataclass(frozen=True, kw_only=True)
class StudyInfo:
    """A description of a view of a study.

    Attributes:
        manifest: The record of the whole corpus, with what `prepare` skipped and cleaned.
        in_vocabulary_rates: By year, the fraction of words that recur in the corpus.
        source_word_counts: For each main source, its word count by year.
        has_checkpoint: Whether a training run is unfinished.
        has_stale_model: Whether the model was trained before text was added.
    """

    manifest: CorpusManifest
    document_count: int
    excerpt_count: int
    word_counts_by_year: dict[int, int]
    in_vocabulary_rates: dict[int, float]
    source_word_counts: dict[str, dict[int, int]]
    model: ModelSummary | None
    has_checkpoint: bool
    has_stale_model: bool

    @property
    def word_count(self) -> int:
        return sum(self.word_counts_by_year.values())

    @property
    def missing_years(self) -> list[int]:
        """The years without text, between the first and the last year with text."""
        years = self.word_counts_by_year
        return [year for year in range(min(years), max(years)) if year not in years]

    @property
    def thin_years(self) -> list[int]:
        """The years with far less text than the median year."""
        min_count = THIN_YEAR_FRACTION * statistics.median(self.word_counts_by_year.values())
        return [year for year, count in self.word_counts_by_year.items() if count < min_count]

    def to_json(self) -> dict[str, Any]:
        """Return the document of `info --json` and `Study.info`."""
        return {
            "name": self.manifest.name,
            "documents": self.document_count,
            "excerpts": self.excerpt_count,
            "words": self.word_count,
            "years": _stringify_years(self.word_counts_by_year),
            "skipped": dict(self.manifest.skip_counts),
            "first_skipped": dict(self.manifest.first_skip_locations),
            "ngrams": self.manifest.has_ngrams,
            "cleaned": dict(self.manifest.cleaning_counts),
            "missing_years": self.missing_years,
            "thin_years": self.thin_years,
            "legible": _stringify_years(self.in_vocabulary_rates),
            "sources": {
                source: _stringify_years(counts)
                for source, counts in self.source_word_counts.items()
            },
            "model": self.model.to_json() if self.model else None,
            "interrupted": self.has_checkpoint,
            "outgrown_model": self.has_stale_model,
        }


def compute_info(context: AnalysisContext) -> StudyInfo:
    """Describe the text in the context's view, and its model if that is readable."""
    view = context.view
    document_ids = view.corpus.excerpt_documents[view.excerpt_indexes]
    try:
        view.store.verify_directory(view.store.model_directory)
        model = context.find_model_summary()
        has_stale_model = view.store.find_stale_model() is not None
    except YearbertError as error:
        logger.warning("%s", error)
        model = None
        has_stale_model = False
    return StudyInfo(
        manifest=view.store.corpus_manifest,
        document_count=int(np.count_nonzero(np.bincount(document_ids))),
        excerpt_count=len(view.excerpt_indexes),
        word_counts_by_year=view.word_counts_by_year,
        in_vocabulary_rates=compute_in_vocabulary_rates(view),
        source_word_counts=count_words_by_main_source(view),
        model=model,
        has_checkpoint=view.store.find_checkpoint() is not None,
        has_stale_model=has_stale_model,
    )


def compute_in_vocabulary_rates(view: CorpusView) -> dict[int, float]:
    """Return each year's fraction of words that recur in the corpus: a measure of OCR quality."""
    corpus = view.corpus
    if corpus.ngrams:
        return {}

    def count_in_vocabulary_words() -> Arrays:
        min_count = max(MIN_VOCABULARY_COUNT, MIN_VOCABULARY_FREQUENCY * corpus.word_counts.sum())
        vocabulary_size = int((corpus.word_counts >= min_count).sum())
        token_mask = (corpus.word_ids >= 0) & (corpus.word_ids < vocabulary_size)
        return {"counts": view.sum_by_year(corpus.sum_by_excerpt(token_mask))}

    key = (MIN_VOCABULARY_COUNT, MIN_VOCABULARY_FREQUENCY)
    counts = view.get_cached_arrays(_IN_VOCABULARY_COUNTS, key, count_in_vocabulary_words)["counts"]
    return {
        year: round(float(counts[year]) / word_count, 4)
        for year, word_count in view.word_counts_by_year.items()
    }


def count_words_by_main_source(view: CorpusView) -> dict[str, dict[int, int]]:
    """Return the word counts by year of the largest sources, overall and in each decade."""
    if view.corpus.ngrams:
        return {}
    rows = _count_words_by_source(view)
    overall_totals: Counter[str] = Counter()
    decade_totals: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for source, year, word_count in rows:
        overall_totals[source] += word_count
        decade_totals[year // 10][source] += word_count

    main_sources: dict[str, dict[int, int]] = {
        source: {}
        for totals in (overall_totals, *decade_totals.values())
        for source, _ in totals.most_common(MAIN_SOURCE_COUNT)
    }
    for source, year, word_count in rows:
        if source in main_sources:
            main_sources[source][year] = word_count
    return main_sources


def _count_words_by_source(view: CorpusView) -> list[tuple[str, int, int]]:
    """Return (source, year, word count) for the named sources, in order of year."""

    def count_words() -> Arrays:
        labels = read_labels(view.store, "source")
        indexes = view.excerpt_indexes
        years = view.corpus.excerpt_years[indexes].astype(np.int64)
        keys, inverse = np.unique(
            years * len(labels.names) + labels.codes[indexes], return_inverse=True
        )
        word_counts = np.bincount(inverse, view.corpus.excerpt_word_counts[indexes])
        key_years, key_codes = np.divmod(keys, len(labels.names))
        rows = [
            (labels.names[code], int(year), int(word_count))
            for code, year, word_count in zip(key_codes, key_years, word_counts, strict=True)
            if labels.names[code] and word_count
        ]
        return {"json": np.frombuffer(json.dumps(rows).encode(), np.uint8)}

    return json.loads(
        view.get_cached_arrays(_SOURCE_WORD_COUNTS, None, count_words)["json"].tobytes()
    )


def _stringify_years[T](values_by_year: dict[int, T]) -> dict[str, T]:
    return {str(year): value for year, value in values_by_year.items()}

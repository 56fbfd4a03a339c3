"""`export`: write the vectors of the most frequent words for other tools."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from yearbert.analysis.context import MAX_ROWS, AnalysisContext, PathLike
from yearbert.analysis.vocabulary import (
    count_words_by_period,
    embed_vocabulary,
    select_vocabulary_periods,
    to_terms,
)
from yearbert.analysis.vocabulary_method import VocabularyMethod
from yearbert.embeddings.base import MIN_OCCURRENCES, Embedder, TermEmbeddings
from yearbert.embeddings.export import LabelledVector, VectorWriter
from yearbert.errors import YearbertError, check_range, format_option
from yearbert.stats.linalg import compute_weighted_mean
from yearbert.text.periods import Period

logger = logging.getLogger(__name__)

# The period counts for a method that resolves single years.
DATED_PERIOD_COUNT = 5
UNDATED_PERIOD_COUNT = 2


def export_vectors(
    context: AnalysisContext,
    path: PathLike,
    *,
    method: str,
    format: str | None,
    words: int | None,
    by_period: bool,
) -> list[Path]:
    """Embed the most frequent words, and write their vectors.

    Args:
        context: The text to embed.
        path: The output file, or an existing directory to create it in.
        method: The embedding method.
        format: "text", "binary" or "tsv". None selects it by the suffix of `path`.
        words: The number of words. None selects the method's default.
        by_period: Write a vector for each word and period, instead of their mean.

    Returns:
        The files that were written.

    Raises:
        YearbertError: An argument is invalid, `path` is some other file, or no word is frequent
            enough.
    """
    vocabulary_method = VocabularyMethod.parse(method)
    word_count = vocabulary_method.default_word_count if words is None else words
    check_range(format_option("words"), word_count, 1, MAX_ROWS)
    writer = VectorWriter(Path(path).expanduser(), format)
    embedder = context.get_embedder(vocabulary_method.name).get_subsampled_embedder()
    rows = list(_iterate_labelled_vectors(embedder, word_count, by_period))
    if not rows:
        raise YearbertError(f"No word has {MIN_OCCURRENCES} uses in a period. Add text.")
    writer.write_vectors(rows)
    for note in vocabulary_method.notes:
        logger.info(note)
    return writer.paths


def _iterate_labelled_vectors(
    embedder: Embedder, word_count: int, by_period: bool
) -> Iterator[LabelledVector]:
    period_count = DATED_PERIOD_COUNT if by_period else UNDATED_PERIOD_COUNT
    periods = select_vocabulary_periods(embedder, period_count)
    counts = count_words_by_period(embedder.view, periods)  # (periods, words)
    ranked_ids = np.argsort(-counts.sum(axis=0), kind="stable")
    embeddable_ids = ranked_ids[counts.max(axis=0)[ranked_ids] >= MIN_OCCURRENCES]
    terms = to_terms(embedder.view.corpus, embeddable_ids[:word_count])
    for term, embeddings in zip(terms, embed_vocabulary(embedder, terms, periods), strict=True):
        if by_period:
            yield from _label_period_vectors(term.text, embeddings, periods)
        elif embeddings.valid_mask.any():
            yield _label_mean_vector(term.text, embeddings, periods)


def _label_period_vectors(
    word: str, embeddings: TermEmbeddings, periods: list[Period]
) -> Iterator[LabelledVector]:
    for index in np.flatnonzero(embeddings.valid_mask).tolist():
        yield LabelledVector(
            key=f"{word}_{periods[index].middle_year}",
            word=word,
            period=periods[index],
            occurrence_count=embeddings.occurrence_counts[index],
            vector=embeddings.by_period[index],
        )


def _label_mean_vector(
    word: str, embeddings: TermEmbeddings, periods: list[Period]
) -> LabelledVector:
    # Imported vectors can cover a period in which the study has no occurrence of the word.
    weights = embeddings.occurrence_counts.clip(1)
    return LabelledVector(
        key=word,
        word=word,
        period=Period(periods[0].first, periods[-1].last),
        occurrence_count=embeddings.occurrence_counts.sum(),
        vector=compute_weighted_mean(embeddings.by_period, weights),
    )

"""Count the words of a view by period, and select words and periods to analyse a vocabulary in."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import Embedder, TermEmbeddings
from yearbert.stats.sampling import sample_systematic
from yearbert.storage.cache import Arrays, Artifact
from yearbert.text.periods import Period, split_into_periods
from yearbert.text.terms import Term
lazy from yearbert.corpus.excerpts import read_excerpts

MAX_VOCABULARY_PERIODS = 20
MAX_COUNTED_WORDS = 60_000
EXCERPT_BATCH_SIZE = 50_000

CAPITALIZATION_SAMPLE_SIZE = 20_000  # Excerpts per period.
MAX_CAPITALIZED_FRACTION = 0.6  # A word that is capitalized more often is a proper noun.
# If this fraction of all words is mostly capitalized, as German nouns are, case is uninformative.
MAX_PROPER_NOUN_FRACTION = 0.2

_ALPHABETIC_WORD = regex.compile(r"[\p{L}\p{M}]{2,}|\p{Lo}")
# A word after a lower-case letter, a comma, or an abbreviation such as "Mr."
_MID_SENTENCE_WORD = regex.compile(r"(?<=[\p{Ll},] |\b\p{Lu}\p{Ll}{0,3}\. )\p{L}+")

_WORD_COUNTS = Artifact("word-counts-by-period", version=1)


def to_terms(corpus: Corpus, word_ids: np.ndarray) -> list[Term]:
    """Return the one-word term of each of `word_ids`."""
    return [Term.from_word(corpus.vocabulary[word_id]) for word_id in word_ids.tolist()]


def select_vocabulary_periods(embedder: Embedder, period_count: int) -> list[Period]:
    """Return the periods in which to embed thousands of words.

    These are the embedder's finest periods, unless there are more than `MAX_VOCABULARY_PERIODS`.
    Then the text is split into `period_count` periods of about equal size.
    """
    finest_periods = embedder.get_finest_periods()
    if len(finest_periods) <= MAX_VOCABULARY_PERIODS:
        return finest_periods
    return split_into_periods(embedder.view.word_counts_by_year, period_count)


def embed_vocabulary(
    embedder: Embedder, terms: Sequence[Term], periods: Sequence[Period]
) -> Iterator[TermEmbeddings]:
    """Embed `terms` in `periods` from `select_vocabulary_periods`. The finest give curves."""
    if list(periods) == embedder.get_finest_periods():
        return embedder.embed_curves(terms)
    return embedder.embed_by_period(terms, periods)


def count_words_by_period(view: CorpusView, periods: Sequence[Period]) -> np.ndarray:
    """Count the occurrences of each word in each of `periods`. The result is cached.

    Args:
        view: The text to count. Pass `view.permute_dates(periods)` for the counts of a null model.
        periods: The rows of the result.

    Returns:
        (periods, words), indexed by word id. In running text, only the corpus's
        `MAX_COUNTED_WORDS` most frequent words are counted.
    """

    def count_words() -> Arrays:
        counts = np.array([_count_words_in_period(view, period) for period in periods])
        return {"counts": counts.astype(np.min_scalar_type(counts.max()))}

    arrays = view.get_cached_arrays(_WORD_COUNTS, list(periods), count_words)
    return arrays["counts"].astype(np.int64)


def select_frequent_words(
    corpus: Corpus, occurrence_counts: np.ndarray, min_occurrences: int, max_count: int
) -> np.ndarray:
    """Return the ids of the most frequent alphabetic words, in order of frequency.

    Args:
        corpus: The corpus whose vocabulary the ids index.
        occurrence_counts: (words,), indexed by word id.
        min_occurrences: The lowest count that qualifies.
        max_count: The maximum number of words.
    """
    ranked_ids = np.argsort(-occurrence_counts, kind="stable")
    frequent_ids = ranked_ids[occurrence_counts[ranked_ids] >= min_occurrences]
    alphabetic_ids = (
        word_id
        for word_id in frequent_ids.tolist()
        if _ALPHABETIC_WORD.fullmatch(corpus.vocabulary[word_id])
    )
    return np.fromiter(itertools.islice(alphabetic_ids, max_count), np.int64)


def filter_proper_nouns(
    view: CorpusView, word_ids: np.ndarray, periods: Sequence[Period]
) -> np.ndarray:
    """Return `word_ids` without the words that are mostly capitalized mid-sentence in any period.

    The contexts of a proper noun change with its referent, which is not a change of meaning.
    """
    words = [view.corpus.vocabulary[word_id] for word_id in word_ids.tolist()]
    is_proper_noun = np.zeros(len(words), bool)
    for period in periods:
        form_counts = _count_mid_sentence_forms(view, period)
        capitalized_counts = np.array(
            [form_counts[word.title()] + form_counts[word.upper()] for word in words]
        )
        lower_case_counts = np.array([form_counts[word] for word in words])
        if np.mean(capitalized_counts > lower_case_counts) < MAX_PROPER_NOUN_FRACTION:
            smoothed_totals = capitalized_counts + lower_case_counts + 1
            is_proper_noun |= capitalized_counts > MAX_CAPITALIZED_FRACTION * smoothed_totals
    return word_ids[~is_proper_noun]


def _count_words_in_period(view: CorpusView, period: Period) -> np.ndarray:
    corpus = view.corpus
    excerpt_indexes = view.find_excerpts(period)
    if corpus.ngrams:
        # Ngram counts are a maximum over the orders, which is not additive across batches.
        vocabulary_size = len(corpus.vocabulary)
        batch_count = 1
    else:
        vocabulary_size = min(len(corpus.vocabulary), MAX_COUNTED_WORDS)
        batch_count = 1 + len(excerpt_indexes) // EXCERPT_BATCH_SIZE

    counts = np.zeros(vocabulary_size, np.int64)
    for batch in np.array_split(excerpt_indexes, batch_count):
        positions = corpus.find_word_starts(batch)
        word_ids = corpus.word_ids[positions]
        counts += corpus.count_occurrences(positions, word_ids, vocabulary_size)[:vocabulary_size]
    return counts


def _count_mid_sentence_forms(view: CorpusView, period: Period) -> Counter[str]:
    """Count the case-sensitive word forms that do not start a sentence, in a sample of `period`."""
    excerpt_indexes = sample_systematic(view.find_excerpts(period), CAPITALIZATION_SAMPLE_SIZE)
    text = "\n".join(excerpt.text for excerpt in read_excerpts(view.store, excerpt_indexes))
    return Counter(_MID_SENTENCE_WORD.findall(text))

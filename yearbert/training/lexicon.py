"""The lexicon: the frequent words and collocations whose occurrences training encodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.search import search_phrase
from yearbert.corpus.spans import Spans
from yearbert.stats.association import compute_pmi
from yearbert.text.terms import Term
from yearbert.training.config import EncodingConfig

# The occurrence space is fitted to at least this many words, however rare they are.
MIN_WORD_COUNT = 200
MAX_PHRASE_WORDS = 3
MAX_COUNTED_EXCERPTS = 60_000
MIN_SAMPLED_PHRASE_COUNT = 5
# Thresholds on the normalized PMI of a phrase's first and last word. A phrase with a very frequent
# word needs more: "united states" is a term, and "we have" is not.
MIN_NPMI = 0.35
MIN_FREQUENT_WORD_NPMI = 0.55
FREQUENT_WORD_PROBABILITY = 0.001
# A phrase's key packs (word id + 1) into this many bits for each word, first word lowest.
_WORD_ID_BITS = 20
_WORD_ID_LIMIT = (1 << _WORD_ID_BITS) - 1


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A term's id is its index: the most frequent words in order, and then the phrases.

    Attributes:
        word_count: The number of single words. Their term ids equal their word ids.
        phrase_keys: (phrases,), sorted.
    """

    corpus: Corpus
    word_count: int
    phrase_keys: np.ndarray

    @classmethod
    def select_terms(
        cls, corpus: Corpus, max_size: int, config: EncodingConfig, rng: np.random.Generator
    ) -> Self:
        """Select up to `max_size` terms. `rng` samples the excerpts for counting phrases."""
        collocation_keys = _find_collocations(corpus, config.min_term_occurrences, rng)
        phrase_keys = collocation_keys[: int(max_size * config.phrase_fraction)]
        frequent_word_count = int((corpus.word_counts >= config.min_term_occurrences).sum())
        word_count = min(
            max_size - len(phrase_keys),
            max(MIN_WORD_COUNT, frequent_word_count),
            len(corpus.vocabulary),
        )
        return cls(corpus, word_count, np.sort(phrase_keys))

    def __len__(self) -> int:
        return self.word_count + len(self.phrase_keys)

    @cached_property
    def terms(self) -> list[Term]:
        vocabulary = self.corpus.vocabulary
        terms = [Term.from_word(word) for word in vocabulary[: self.word_count]]
        for word_ids in _unpack_word_ids(self.phrase_keys).tolist():
            words = tuple(vocabulary[word_id] for word_id in word_ids if word_id >= 0)
            terms.append(Term(words, " ".join(words)))
        return terms

    @cached_property
    def counts_by_year(self) -> np.ndarray:
        """(terms, timeline years), the occurrences of each term in the whole corpus."""
        corpus = self.corpus
        occurrences = (search_phrase(corpus, term.words) for term in self.terms)
        return np.array([corpus.count_by_year(spans) for spans in occurrences])

    def find_occurrences(self, excerpt_indexes: np.ndarray) -> tuple[np.ndarray, Spans]:
        """Return the term id and the span of every occurrence of a term in these excerpts."""
        corpus = self.corpus
        word_starts = corpus.find_word_starts(excerpt_indexes)
        term_starts = word_starts[corpus.word_ids[word_starts] < self.word_count]
        term_ids = [corpus.word_ids[term_starts]]
        spans = [corpus.get_word_spans(term_starts)]
        for keys, phrase_spans in _iterate_phrases(corpus, word_starts):
            in_lexicon = np.isin(keys, self.phrase_keys)
            term_ids.append(self.word_count + np.searchsorted(self.phrase_keys, keys[in_lexicon]))
            spans.append(phrase_spans.take(in_lexicon))
        return np.concatenate(term_ids), Spans(*np.concatenate(spans, axis=1))


def _iterate_phrases(corpus: Corpus, word_starts: np.ndarray) -> Iterator[tuple[np.ndarray, Spans]]:
    """Yield the keys and spans of all bigrams that begin at `word_starts`, and then trigrams."""
    spans = corpus.get_word_spans(word_starts[corpus.word_ids[word_starts] < _WORD_ID_LIMIT])
    keys = corpus.word_ids[spans.starts].astype(np.int64) + 1
    for word_index in range(1, MAX_PHRASE_WORDS):
        next_ids, spans = corpus.extend_by_word(spans)
        keys = keys + ((next_ids.astype(np.int64) + 1) << (word_index * _WORD_ID_BITS))
        is_extended = (next_ids >= 0) & (next_ids < _WORD_ID_LIMIT)
        keys = keys[is_extended]
        spans = spans.take(is_extended)
        yield keys, spans


def _unpack_word_ids(phrase_keys: np.ndarray) -> np.ndarray:
    """Return (phrases, 3) word ids. The last is -1 for a bigram."""
    shifts = np.arange(MAX_PHRASE_WORDS) * _WORD_ID_BITS
    return ((phrase_keys[:, None] >> shifts) & _WORD_ID_LIMIT) - 1


def _find_collocations(
    corpus: Corpus, min_occurrences: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the keys of frequent phrases with a high normalized PMI, most frequent first."""
    excerpt_indexes = np.sort(rng.permutation(corpus.excerpt_count)[:MAX_COUNTED_EXCERPTS])
    word_starts = corpus.find_word_starts(excerpt_indexes)
    sampled_keys = np.concatenate([keys for keys, _ in _iterate_phrases(corpus, word_starts)])
    keys, counts = np.unique(sampled_keys, return_counts=True)
    corpus_size = corpus.word_counts.sum()
    min_count = max(MIN_SAMPLED_PHRASE_COUNT, min_occurrences * len(word_starts) / corpus_size)
    is_frequent = counts >= min_count
    keys = keys[is_frequent]
    probabilities = counts[is_frequent] / len(word_starts)

    first_ids, second_ids, third_ids = _unpack_word_ids(keys).T
    last_ids = np.where(third_ids < 0, second_ids, third_ids)
    first_probabilities = corpus.word_counts[first_ids] / corpus_size
    last_probabilities = corpus.word_counts[last_ids] / corpus_size
    pmi = compute_pmi(probabilities, first_probabilities, last_probabilities, total_count=1)
    npmi = pmi / -np.log(probabilities)
    max_word_probabilities = np.maximum(first_probabilities, last_probabilities)
    has_frequent_word = max_word_probabilities > FREQUENT_WORD_PROBABILITY
    is_collocation = npmi > np.where(has_frequent_word, MIN_FREQUENT_WORD_NPMI, MIN_NPMI)
    order = np.argsort(-probabilities[is_collocation], kind="stable")
    return keys[is_collocation][order]

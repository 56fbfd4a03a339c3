"""Phrase search and spelling suggestions, on the inverted index of a whole corpus."""

import difflib
from collections.abc import Sequence

import numpy as np

from yearbert.corpus.corpus import COMMA, JOINER, Corpus
from yearbert.corpus.spans import Spans

# Rarer words are mostly OCR errors, which would displace the intended word.
SUGGESTION_VOCABULARY_SIZE = 30_000
MAX_SUGGESTIONS = 5
MIN_SPELLING_SIMILARITY = 0.7


def search_phrase(corpus: Corpus, words: Sequence[str]) -> Spans:
    """Return every occurrence of one or more consecutive `words`. There may be none."""
    if any(word not in corpus.word_to_id for word in words):
        return Spans(np.empty(0, np.int64), np.empty(0, np.int64))
    first_id, *later_ids = (corpus.word_to_id[word] for word in words)
    first_word_spans = corpus.get_word_spans(corpus.get_postings(first_id))
    # A comma ends a phrase, unless the phrase is only ever written with one.
    for max_boundary in (JOINER, COMMA):
        occurrences = first_word_spans
        for word_id in later_ids:
            next_ids, extended_spans = corpus.extend_by_word(occurrences, max_boundary)
            occurrences = extended_spans.take(next_ids == word_id)
        if occurrences.size:
            break
    return occurrences


def suggest_spellings(corpus: Corpus, words: Sequence[str]) -> list[str]:
    """Return phrases of the corpus that are spelled nearly like `words`, by beam search."""
    frequent_words = corpus.vocabulary[:SUGGESTION_VOCABULARY_SIZE]
    phrases: list[tuple[str, ...]] = [()]
    for word in words:
        spellings = [word]
        if word not in corpus.word_to_id:
            spellings = difflib.get_close_matches(
                word, frequent_words, MAX_SUGGESTIONS, MIN_SPELLING_SIMILARITY
            )
        candidates = [(*phrase, spelling) for phrase in phrases for spelling in spellings]
        attested = [phrase for phrase in candidates if search_phrase(corpus, phrase).size]
        phrases = attested[:MAX_SUGGESTIONS]
    return [" ".join(phrase) for phrase in phrases]

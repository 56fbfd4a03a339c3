"""Filter a pattern's matches by part of speech, from stored tags or from spaCy."""

import hashlib
import logging
from typing import NamedTuple

import numpy as np
lazy import spacy

from yearbert.corpus.corpus import CLAUSE_BREAK, COMMA, PREFIX_LENGTH, Corpus
from yearbert.corpus.patterns import Pattern, PatternMatches
from yearbert.corpus.view import CorpusView
from yearbert.errors import YearbertError
from yearbert.stats.sampling import sample_systematic
from yearbert.storage.cache import Arrays, Artifact
lazy from yearbert.corpus.excerpts import read_excerpts, read_tagged_mask

logger = logging.getLogger(__name__)

MIN_PRETAGGED_FRACTION = 0.99  # Stored tags are used if they cover this many matches.
MAX_TAGGED_MATCHES = 20_000
PILOT_SAMPLE_SIZE = 5000
MIN_PILOT_OCCURRENCES = 4  # A word is excluded if this many pilot occurrences all lack the tag.
CONTEXT_WINDOW = 7  # The tokens on each side of a match that the tagger sees.

_PUNCTUATION = {COMMA: ",", CLAUSE_BREAK: "."}
_TAGGED_MATCHES = Artifact("tagged-matches", version=1)


class TaggedMatches(NamedTuple):
    """The matches that have a pattern's tags, and the fraction of candidates that was tagged."""

    matches: PatternMatches
    tagged_fraction: float = 1.0


def filter_by_tags(
    view: CorpusView, pattern: Pattern, matches: PatternMatches, tagger_name: str
) -> TaggedMatches:
    """Keep the `matches` whose words have the parts of speech that `pattern` names.

    Args:
        view: The text that was searched.
        pattern: If it names no tag, all matches are returned.
        matches: The matches of the pattern's words.
        tagger_name: The spaCy model to use if the corpus has no tags.

    Raises:
        YearbertError: The tagger is needed and is not installed.
    """
    if not pattern.tags or not len(matches.slot_starts):
        return TaggedMatches(matches)

    excerpt_indexes = view.corpus.find_excerpt_indexes(matches.slot_starts)
    if read_tagged_mask(view.store)[excerpt_indexes].mean() >= MIN_PRETAGGED_FRACTION:
        tags = _read_stored_tags(view, matches.tagged_word_starts.ravel())
        return TaggedMatches(matches.take(_compare_tags(tags, pattern).all(axis=1)))

    def tag_sample() -> Arrays:
        logger.info("Tagging the matches with %s. This is done once.", tagger_name)
        tagger = _SpacyTagger(view.corpus, tagger_name)
        candidates = _select_candidates(tagger, pattern, matches)
        sample = sample_systematic(candidates, MAX_TAGGED_MATCHES)
        keep_mask = _compare_tags(tagger.tag_matches(matches.take(sample)), pattern).all(axis=1)
        tagged_fraction = len(sample) / max(1, len(candidates))
        return {"indexes": sample[keep_mask], "tagged_fraction": np.array([tagged_fraction])}

    # The first and last words set the tagger's context, so every position is part of the key.
    positions_digest = hashlib.sha256(np.column_stack(matches).tobytes()).hexdigest()
    key = (tagger_name, pattern.tags, positions_digest)
    arrays = view.get_cached_arrays(_TAGGED_MATCHES, key, tag_sample)
    return TaggedMatches(matches.take(arrays["indexes"]), float(arrays["tagged_fraction"][0]))


def _compare_tags(tags: np.ndarray, pattern: Pattern) -> np.ndarray:
    """Return a mask, (matches, tagged elements), of the `tags` that `pattern` accepts."""
    expected_tags = np.array(pattern.tags)
    tags = tags.reshape(-1, len(expected_tags))
    # Taggers disagree on whether "be" and "have" are verbs or auxiliaries.
    return (tags == expected_tags) | ((tags == "AUX") & (expected_tags == "VERB"))


def _read_stored_tags(view: CorpusView, word_starts: np.ndarray) -> np.ndarray:
    """Return the stored tag of the word at each position, or "" if its excerpt has none."""
    corpus = view.corpus
    excerpt_indexes, excerpt_rows = np.unique(
        corpus.find_excerpt_indexes(word_starts), return_inverse=True
    )
    excerpt_tags = [excerpt.tags.split() for excerpt in read_excerpts(view.store, excerpt_indexes)]

    # Convert each token position to a word offset within its excerpt.
    all_word_starts = corpus.find_word_starts(excerpt_indexes)
    first_word_indexes = all_word_starts.searchsorted(corpus.excerpt_starts[excerpt_indexes])
    word_offsets = all_word_starts.searchsorted(word_starts) - first_word_indexes[excerpt_rows]
    return np.array(
        [
            excerpt_tags[row][offset] if offset < len(excerpt_tags[row]) else ""
            for row, offset in zip(excerpt_rows, word_offsets, strict=True)
        ]
    )


def _select_candidates(
    tagger: _SpacyTagger, pattern: Pattern, matches: PatternMatches
) -> np.ndarray:
    """Return the indexes of the matches that are worth tagging.

    If there are too many to tag, a pilot sample rules out the words that never have the tag.
    """
    candidates = np.arange(len(matches.slot_starts))
    if len(candidates) <= MAX_TAGGED_MATCHES:
        return candidates
    pilot = sample_systematic(candidates, PILOT_SAMPLE_SIZE)
    pilot_masks = _compare_tags(tagger.tag_matches(matches.take(pilot)), pattern)
    tagged_word_ids = tagger.corpus.word_ids[matches.tagged_word_starts]
    for word_ids, accepted_mask in zip(tagged_word_ids.T, pilot_masks.T, strict=True):
        vocabulary_size = word_ids.max() + 1
        pilot_counts = np.bincount(word_ids[pilot], minlength=vocabulary_size)
        accepted_counts = np.bincount(word_ids[pilot], accepted_mask, vocabulary_size)
        is_plausible = (pilot_counts < MIN_PILOT_OCCURRENCES) | (accepted_counts > 0)
        candidates = candidates[is_plausible[word_ids[candidates]]]
    return candidates


class _SpacyTagger:
    """Tags a window around each match, keeping the corpus's word boundaries."""

    def __init__(self, corpus: Corpus, model_name: str) -> None:
        self.corpus = corpus
        try:
            self._pipeline = spacy.load(model_name, exclude=["parser", "ner", "lemmatizer"])
        except ImportError, OSError:
            raise YearbertError(
                "Not all of this corpus has tags, so parts of speech need spaCy and its model. In "
                f'the yearbert directory, run: pip install ".[tags]" && spacy download {model_name}'
            ) from None

    def tag_matches(self, matches: PatternMatches) -> np.ndarray:
        """Return the universal POS tag at each of `matches.tagged_word_starts`."""
        corpus = self.corpus
        excerpts = corpus.get_excerpt_spans(corpus.find_excerpt_indexes(matches.first_word_starts))
        text_starts = excerpts.starts + PREFIX_LENGTH
        text_ends = excerpts.ends - 1  # Before [SEP].
        window_starts = np.maximum(matches.first_word_starts - CONTEXT_WINDOW, text_starts)
        window_ends = np.minimum(matches.last_word_starts + CONTEXT_WINDOW, text_ends)
        windows = list(map(self._read_window, window_starts, window_ends, strict=True))

        vocabulary = self._pipeline.vocab
        documents = [spacy.tokens.Doc(vocabulary, list(window.values())) for window in windows]
        tags = []
        for window, document, word_starts in zip(
            windows, self._pipeline.pipe(documents), matches.tagged_word_starts, strict=True
        ):
            positions = list(window)
            tags.append([document[positions.index(start)].pos_ for start in word_starts])
        return np.array(tags, str)

    def _read_window(self, start: int, end: int) -> dict[int, str]:
        """Return the words and punctuation marks from `start` to `end`, by position."""
        tokens = {}
        for position, code in enumerate(self.corpus.word_ids[start:end].tolist(), start):
            if code >= 0:
                tokens[position] = self.corpus.vocabulary[code]
            elif code in _PUNCTUATION:
                tokens[position] = _PUNCTUATION[code]
        return tokens

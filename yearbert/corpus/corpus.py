"""The token arrays of a whole corpus, and its inverted index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from yearbert.corpus.spans import Spans
from yearbert.text.periods import Period
from yearbert.text.timeline import Timeline

# Token ids: these five, then one for each year of the timeline, then the subwords.
SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
PAD_ID, UNK_ID, CLS_ID, SEP_ID, MASK_ID = range(len(SPECIAL_TOKENS))
FIRST_YEAR_ID = len(SPECIAL_TOKENS)
YEAR_OFFSET = 1  # The position of the year token in an excerpt, after [CLS].
PREFIX_LENGTH = 2  # The tokens before an excerpt's text: [CLS] and the year.

# The codes in `Corpus.word_ids` where no word starts, from the weakest boundary to the strongest.
CONTINUATION = -1  # A later subword of a word.
JOINER = -2  # A hyphen, an apostrophe, or the full stop of an abbreviation.
COMMA = -3
CLAUSE_BREAK = -4  # Any other punctuation, and the special tokens.

_COUNTING_BATCH_SIZE = 1 << 22
_TOKEN_PSEUDOCOUNT = 0.5
_MAX_SKIPPED_PUNCTUATION = 2


class Ngrams(NamedTuple):
    """In a corpus of ngrams, each excerpt is one ngram in one year.

    Attributes:
        match_counts: (excerpts,), the ngram's count in that year.
        orders: (excerpts,), its n.
    """

    match_counts: np.ndarray
    orders: np.ndarray


@dataclass(frozen=True, eq=False)
class Corpus:
    """All excerpts as `[CLS] year text [SEP]`, concatenated. A position indexes `token_ids`.

    A corpus knows of no filter. Analyses search and count through a `CorpusView`.

    Attributes:
        vocabulary: The words, most frequent first. A word's id is its index here.
        token_ids: (tokens,).
        word_ids: (tokens,), the word that starts at each position, or a negative boundary code.
        excerpt_starts: (excerpts + 1,), the first position of each excerpt, and then the end.
        excerpt_years: (excerpts,).
        excerpt_documents: (excerpts,), the id of each excerpt's document.
        held_out_mask: (excerpts,), true for excerpts that training does not see.
        subword_counts: (words,), the number of tokens in each word.
        postings: The positions of all words, grouped by word id.
        posting_starts: (words + 1,), each word's offset in `postings`, and then the end.
    """

    tokenizer: Tokenizer
    vocabulary: list[str]
    token_ids: np.ndarray
    word_ids: np.ndarray
    excerpt_starts: np.ndarray
    excerpt_years: np.ndarray
    excerpt_documents: np.ndarray
    held_out_mask: np.ndarray
    subword_counts: np.ndarray
    postings: np.ndarray
    posting_starts: np.ndarray
    ngrams: Ngrams | None = None

    @property
    def excerpt_count(self) -> int:
        return len(self.excerpt_years)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.excerpt_years)

    @property
    def year_token_ids(self) -> slice:
        """The ids of the year tokens. The subwords start at its `stop`."""
        return slice(FIRST_YEAR_ID, FIRST_YEAR_ID + len(self.timeline.years))

    @cached_property
    def word_to_id(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.vocabulary)}

    @cached_property
    def word_counts(self) -> np.ndarray:
        """(words,), the number of occurrences of each word."""
        return np.diff(self.posting_starts)

    @cached_property
    def cumulative_frequency(self) -> np.ndarray:
        """(words,), the fraction of the text made of each word and all more frequent ones."""
        return self.word_counts.cumsum() / self.word_counts.sum()

    @cached_property
    def excerpt_word_counts(self) -> np.ndarray:
        """(excerpts,), the number of words in each excerpt."""
        return self.sum_by_excerpt(self.word_ids >= 0)

    @cached_property
    def unigram_probabilities(self) -> np.ndarray:
        """The smoothed frequency of each token id in the training split's text."""
        vocabulary_size = self.tokenizer.get_vocab_size()
        counts = np.full(vocabulary_size, _TOKEN_PSEUDOCOUNT)
        for start in range(0, len(self.token_ids), _COUNTING_BATCH_SIZE):
            batch = self.token_ids[start : start + _COUNTING_BATCH_SIZE]
            counts += np.bincount(batch, minlength=vocabulary_size)
        held_out_spans = self.get_excerpt_spans(np.flatnonzero(self.held_out_mask))
        held_out_ids = self.token_ids[held_out_spans.list_positions()]
        counts -= np.bincount(held_out_ids, minlength=vocabulary_size)
        counts[: self.year_token_ids.stop] = _TOKEN_PSEUDOCOUNT
        return counts / counts.sum()

    def sum_by_excerpt(self, token_mask: np.ndarray) -> np.ndarray:
        """Count the true values of `token_mask`, (tokens,), in each excerpt."""
        return np.add.reduceat(token_mask, self.excerpt_starts[:-1], dtype=np.int32)

    def get_excerpt_spans(self, excerpt_indexes: np.ndarray) -> Spans:
        """Return the token span of each excerpt, special tokens included."""
        return Spans(self.excerpt_starts[excerpt_indexes], self.excerpt_starts[excerpt_indexes + 1])

    def find_excerpt_indexes(self, positions: np.ndarray) -> np.ndarray:
        """Return the excerpt that contains each position."""
        return np.searchsorted(self.excerpt_starts, positions, side="right") - 1

    def find_years(self, positions: np.ndarray) -> np.ndarray:
        """Return the year of each position."""
        return self.excerpt_years[self.find_excerpt_indexes(positions)]

    def find_documents(self, positions: np.ndarray) -> np.ndarray:
        """Return the id of the document that contains each position."""
        return self.excerpt_documents[self.find_excerpt_indexes(positions)]

    def count_top_words(self, token_fraction: float) -> int:
        """Return the number of most frequent words that make up `token_fraction` of the text."""
        return int(self.cumulative_frequency.searchsorted(token_fraction))

    def get_postings(self, word_id: int) -> np.ndarray:
        """Return the positions at which a word starts, in order."""
        start, end = self.posting_starts[word_id : word_id + 2]
        return self.postings[start:end].astype(np.int64)

    def get_word_spans(self, word_starts: np.ndarray) -> Spans:
        """Return the token span of the word that starts at each position."""
        return Spans(word_starts, word_starts + self.subword_counts[self.word_ids[word_starts]])

    def find_word_starts(self, excerpt_indexes: np.ndarray) -> np.ndarray:
        """Return the position of every word in these excerpts."""
        positions = self.get_excerpt_spans(excerpt_indexes).list_positions()
        return positions[self.word_ids[positions] >= 0]

    def get_context_ids(self, occurrences: Spans, window_size: int) -> np.ndarray:
        """Return `word_ids` at the `window_size` tokens before and after each occurrence.

        Returns:
            (occurrences, 2 * window_size). Positions outside the excerpt hold `CLAUSE_BREAK`.
        """
        excerpts = self.get_excerpt_spans(self.find_excerpt_indexes(occurrences.starts))
        offsets = np.arange(window_size)
        left_positions = occurrences.starts[:, None] - window_size + offsets
        right_positions = occurrences.ends[:, None] + offsets
        positions = np.hstack([left_positions, right_positions])
        return self.word_ids[positions.clip(excerpts.starts[:, None], excerpts.ends[:, None] - 1)]

    def extend_by_word(self, spans: Spans, max_boundary: int = JOINER) -> tuple[np.ndarray, Spans]:
        """Extend each span by the next word, skipping punctuation as strong as `max_boundary`.

        Returns:
            The id of each next word, which is negative at a stronger boundary, and the spans.
        """
        next_starts = spans.ends
        for _ in range(_MAX_SKIPPED_PUNCTUATION):
            codes = self.word_ids[next_starts]
            next_starts = next_starts + ((codes < 0) & (codes >= max_boundary))
        next_ids = self.word_ids[next_starts]
        next_lengths = np.where(next_ids >= 0, self.subword_counts[np.maximum(next_ids, 0)], 0)
        return next_ids, Spans(spans.starts, next_starts + next_lengths)

    def find_next_word(self, word_starts: np.ndarray) -> np.ndarray:
        """Return the position of the word after each word, or -1 at a comma or clause break."""
        next_ids, spans = self.extend_by_word(self.get_word_spans(word_starts))
        next_starts = spans.ends - self.subword_counts[np.maximum(next_ids, 0)]
        return np.where(next_ids >= 0, next_starts, -1)

    def find_previous_word(self, word_starts: np.ndarray) -> np.ndarray:
        """Return the position of the word before each word, or -1 at a comma or clause break."""
        positions = word_starts - 1
        pending = np.arange(len(word_starts))
        while len(pending):
            codes = self.word_ids[positions[pending]]
            pending = pending[np.isin(codes, (CONTINUATION, JOINER))]
            positions[pending] -= 1
        return np.where(self.word_ids[positions] >= 0, positions, -1)

    def count_by_year(self, occurrences: Spans) -> np.ndarray:
        """Count `occurrences` in each of `timeline.years`."""
        years = self.timeline.years
        year_indexes = self.find_years(occurrences.starts) - years[0]
        return self.count_occurrences(occurrences.starts, year_indexes, len(years))

    def count_by_period(self, occurrences: Spans, periods: Sequence[Period]) -> np.ndarray:
        """Count `occurrences` in each of `periods`."""
        # (periods, years)
        membership = np.array([period.contains_years(self.timeline.years) for period in periods])
        return membership @ self.count_by_year(occurrences)

    def count_occurrences(
        self, positions: np.ndarray, bin_indexes: np.ndarray, bin_count: int
    ) -> np.ndarray:
        """Count the occurrences at `positions` by bin, with ngrams weighted by their counts."""
        if self.ngrams is None:
            return np.bincount(bin_indexes, minlength=bin_count)
        weights = self.get_occurrence_weights(positions)
        orders = self.ngrams.orders[self.find_excerpt_indexes(positions)]
        # The ngrams of each order count the same text, so take the order that misses least.
        counts_by_order = [
            np.bincount(bin_indexes, weights * (orders == order), bin_count)
            for order in {0, *np.unique(orders)}
        ]
        return np.max(counts_by_order, axis=0).astype(np.int64)

    def get_match_counts(self, positions: np.ndarray) -> np.ndarray:
        """Return the count of the ngram that contains each position. In running text it is 1."""
        if self.ngrams is None:
            return np.ones(len(positions), np.int64)
        return self.ngrams.match_counts[self.find_excerpt_indexes(positions)]

    def get_occurrence_weights(self, positions: np.ndarray) -> np.ndarray:
        """Return how many occurrences each position represents.

        Ngrams overlap, so a word is counted only in the ngram that it starts.
        """
        match_counts = self.get_match_counts(positions)
        if self.ngrams is None:
            return match_counts
        text_starts = self.excerpt_starts[self.find_excerpt_indexes(positions)] + PREFIX_LENGTH
        return match_counts * (positions == text_starts)

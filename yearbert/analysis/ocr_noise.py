"""Filter OCR noise out of a word list: word fragments, misrecognized words and garbled text.

Each word is judged by the contexts of a sample of its occurrences, so no dictionary is needed.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from yearbert.analysis.vocabulary import count_words_by_period
from yearbert.corpus.spans import Spans
from yearbert.corpus.view import CorpusView
from yearbert.stats.association import compute_pmi
from yearbert.stats.sampling import sample_systematic
from yearbert.storage.cache import Arrays, Artifact
from yearbert.text.periods import Period, find_period_indexes
from yearbert.text.terms import Term

SAMPLE_SIZE = 120  # Occurrences per word and period.
CONTEXT_WINDOW = 8

# The most frequent words that make up these fractions of the text are common words, and
# function words. All others are rare.
COMMON_WORD_TOKEN_FRACTION = 0.93
FUNCTION_WORD_TOKEN_FRACTION = 0.35

# The thresholds on `OcrNoiseFeatures`. The last two are relative to the median over all words.
MAX_FRAGMENT_RATE = 0.25
MAX_CONFUSION_SCORE = 0.47
MAX_EXCESS_RARE_WORD_RATE = 0.07
MIN_RELATIVE_FUNCTION_WORD_RATE = 0.55

MIN_JOINED_WORD_COUNT = 3

# A word may be a misrecognition of a far more frequent word at edit distance 1, or of one of the
# very most frequent at edit distance 2.
MAX_RANK_AT_ONE_EDIT = 200
MAX_RANK_AT_TWO_EDITS = 12
MIN_CORRECTION_FREQUENCY_RATIO = 5

PROFILE_SAMPLE_SIZE = 20_000
PROFILE_VOCABULARY_SIZE = 20_000
PROFILE_PSEUDOCOUNT = 2
MIN_PROFILE_SCALE = 0.1

_NO_WORD = -1
_ALPHABETIC_WORD = regex.compile(r"[\p{L}\p{M}]{3,}|[\p{Lo}\p{M}]+")
_CLEAN_WORDS = Artifact("clean-words", version=1)


class OcrNoiseFeatures(NamedTuple):
    """The evidence that a word is noise, from its occurrences in one period.

    Attributes:
        fragment_rate: The fraction that form a word with an adjacent one, as "con" with "gress".
        confusion_score: How well the adjacent words fit a frequent word of similar spelling, as
            those of "tbe" fit "the". That word's occurrences score 1.
        rare_word_rate: The fraction of context words that are rare.
        function_word_rate: The fraction of context words that are function words.
    """

    fragment_rate: float
    confusion_score: float
    rare_word_rate: float
    function_word_rate: float


_MISSING_FEATURES = OcrNoiseFeatures(np.nan, np.nan, np.nan, np.nan)


def select_clean_words(
    view: CorpusView, periods: Sequence[Period], min_occurrences: int, max_count: int
) -> np.ndarray:
    """Apply `filter_ocr_noise` to the words with `min_occurrences` in every period. Cached."""

    def select_words() -> Arrays:
        min_counts = count_words_by_period(view, periods).min(axis=0)
        frequent_ids = np.flatnonzero(min_counts >= min_occurrences)
        return {"word_ids": filter_ocr_noise(view, frequent_ids, periods, max_count)}

    key = (list(periods), min_occurrences, max_count)
    return view.get_cached_arrays(_CLEAN_WORDS, key, select_words)["word_ids"]


def filter_ocr_noise(
    view: CorpusView, word_ids: np.ndarray, periods: Sequence[Period], max_count: int
) -> np.ndarray:
    """Return those of the first `max_count` alphabetic `word_ids` that are noise in no period.

    Words from tables and from text in another language count as noise too.
    """
    vocabulary = view.corpus.vocabulary
    alphabetic_ids = [
        word_id for word_id in word_ids.tolist() if _ALPHABETIC_WORD.fullmatch(vocabulary[word_id])
    ]
    candidate_ids = alphabetic_ids[:max_count]
    if not candidate_ids:
        return word_ids[:0]

    extractor = _FeatureExtractor(view, periods)
    # (words, periods, features), masked where a word does not occur in a period
    features = np.ma.masked_invalid(
        [extractor.extract_features(word_id) for word_id in candidate_ids]
    )
    fragment_rates, confusion_scores, rare_rates, function_rates = features.transpose(2, 0, 1)
    is_noise = (
        (fragment_rates > MAX_FRAGMENT_RATE)
        | (confusion_scores > MAX_CONFUSION_SCORE)
        | (rare_rates > np.ma.median(rare_rates, axis=0) + MAX_EXCESS_RARE_WORD_RATE)
        | (function_rates < MIN_RELATIVE_FUNCTION_WORD_RATE * np.ma.median(function_rates, axis=0))
    )
    return np.array(candidate_ids)[~is_noise.filled(False).any(axis=1)]


class _FeatureExtractor:
    """Computes `OcrNoiseFeatures`.

    Contexts are sampled from the view. Word frequencies are those of the whole corpus, which
    serves as the lexicon.
    """

    def __init__(self, view: CorpusView, periods: Sequence[Period]) -> None:
        self._view = view
        self._corpus = view.corpus
        self._periods = periods
        self._common_word_cutoff = view.corpus.count_top_words(COMMON_WORD_TOKEN_FRACTION)
        self._function_word_cutoff = view.corpus.count_top_words(FUNCTION_WORD_TOKEN_FRACTION)
        self._fuzzy_patterns = [
            _compile_fuzzy_pattern(word, max_edits=2 if rank < MAX_RANK_AT_TWO_EDITS else 1)
            for rank, word in enumerate(view.corpus.vocabulary[:MAX_RANK_AT_ONE_EDIT])
        ]
        self._get_context_profile = cache(self._build_context_profile)

    def extract_features(self, word_id: int) -> list[OcrNoiseFeatures]:
        """Return the word's features in each period. They are NaN where it does not occur."""
        occurrences = self._search_word(word_id)
        correction_ids = self._find_corrections(word_id)
        years = self._corpus.find_years(occurrences.starts)
        period_indexes = find_period_indexes(self._periods, years)
        features = [_MISSING_FEATURES] * len(self._periods)
        for period_index in np.unique(period_indexes[period_indexes >= 0]):
            sampled = sample_systematic(np.flatnonzero(period_indexes == period_index), SAMPLE_SIZE)
            sample = occurrences.take(sampled)
            features[period_index] = self._extract_from_sample(word_id, sample, correction_ids)
        return features

    def _extract_from_sample(
        self, word_id: int, sample: Spans, correction_ids: Sequence[int]
    ) -> OcrNoiseFeatures:
        adjacent_ids = self._find_adjacent_words(sample)
        scores = [
            self._score_context_fit(correction_id, adjacent_ids) for correction_id in correction_ids
        ]
        context_ids = self._corpus.get_context_ids(sample, CONTEXT_WINDOW)
        context_ids = context_ids[context_ids >= 0]
        context_size = max(1, len(context_ids))
        return OcrNoiseFeatures(
            fragment_rate=self._compute_fragment_rate(word_id, adjacent_ids),
            confusion_score=max(scores, default=0),
            rare_word_rate=(context_ids > self._common_word_cutoff).sum() / context_size,
            function_word_rate=(context_ids <= self._function_word_cutoff).sum() / context_size,
        )

    def _search_word(self, word_id: int) -> Spans:
        return self._view.search_term(Term.from_word(self._corpus.vocabulary[word_id]))

    def _find_adjacent_words(self, occurrences: Spans) -> np.ndarray:
        """Return the previous and the next word, skipping one punctuation mark or subword.

        Returns:
            (2, occurrences), with `_NO_WORD` where there is none.
        """
        second_left, left, right, second_right = self._corpus.get_context_ids(occurrences, 2).T
        previous_ids = np.where(left >= 0, left, second_left)
        next_ids = np.where(right >= 0, right, second_right)
        return np.maximum([previous_ids, next_ids], _NO_WORD)

    def _compute_fragment_rate(self, word_id: int, adjacent_ids: np.ndarray) -> float:
        """Return the fraction of occurrences in a bigram that is more frequent as one word."""
        corpus = self._corpus
        word = corpus.vocabulary[word_id]
        sample_size = adjacent_ids.shape[1]
        sampling_weight = corpus.word_counts[word_id] / sample_size
        templates = ("{adjacent}{word}", "{word}{adjacent}")
        fragment_count = 0
        for template, side_ids in zip(templates, adjacent_ids, strict=True):
            for adjacent_id, bigram_count in Counter(side_ids[side_ids >= 0].tolist()).items():
                joined_word = template.format(word=word, adjacent=corpus.vocabulary[adjacent_id])
                joined_id = corpus.word_to_id.get(joined_word)
                if joined_id is None:
                    continue
                min_joined_count = max(MIN_JOINED_WORD_COUNT, bigram_count * sampling_weight)
                if corpus.word_counts[joined_id] >= min_joined_count:
                    fragment_count += bigram_count
        return fragment_count / sample_size

    def _find_corrections(self, word_id: int) -> list[int]:
        """Return the frequent words of which this word could be a misrecognition."""
        corpus = self._corpus
        word = corpus.vocabulary[word_id]
        min_count = MIN_CORRECTION_FREQUENCY_RATIO * corpus.word_counts[word_id]
        candidate_count = int((corpus.word_counts[:MAX_RANK_AT_ONE_EDIT] >= min_count).sum())
        return [
            candidate_id
            for candidate_id, candidate in enumerate(corpus.vocabulary[:candidate_count])
            if abs(len(word) - len(candidate)) <= 1
            and not word.startswith(candidate)  # An inflection, such as a plural, is no error.
            and self._fuzzy_patterns[candidate_id].fullmatch(word)
        ]

    def _build_context_profile(self, word_id: int) -> np.ndarray:
        """Return the smoothed PMI of a word with each previous and next word.

        Returns:
            (2, context words + 1), scaled so that the word's occurrences score 1 on average.
            The last column is 0, and `_NO_WORD` indexes it.
        """
        occurrences = self._search_word(word_id)
        sampled = sample_systematic(np.arange(occurrences.size), PROFILE_SAMPLE_SIZE)
        adjacent_ids = self._find_adjacent_words(occurrences.take(sampled))
        sample_size = adjacent_ids.shape[1]
        context_counts = self._corpus.word_counts[:PROFILE_VOCABULARY_SIZE]
        width = len(context_counts)
        observed_counts = np.array(
            [np.bincount(ids[ids >= 0], minlength=width)[:width] for ids in adjacent_ids]
        )
        pmi = compute_pmi(
            observed_counts,
            word_counts=np.array(sample_size),
            context_counts=context_counts,
            total_count=self._corpus.word_counts.sum(),
            pseudocount=PROFILE_PSEUDOCOUNT,
        )
        self_score = (pmi * observed_counts).sum() / max(1, sample_size)
        return np.pad(pmi / max(self_score, MIN_PROFILE_SCALE), ((0, 0), (0, 1)))

    def _score_context_fit(self, word_id: int, adjacent_ids: np.ndarray) -> float:
        """Return the mean score of `adjacent_ids` under the context profile of `word_id`."""
        profile = self._get_context_profile(word_id)
        columns = np.where(adjacent_ids < profile.shape[1], adjacent_ids, _NO_WORD)
        return float(np.take_along_axis(profile, columns, axis=1).sum(axis=0).mean())


def _compile_fuzzy_pattern(word: str, max_edits: int) -> regex.Pattern[str]:
    return regex.compile(f"(?:{regex.escape(word)}){{e<={max_edits}}}")

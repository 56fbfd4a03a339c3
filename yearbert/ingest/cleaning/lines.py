"""Correct the lines of OCR text: rejoin split words, and drop lines of noise."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

import regex

from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.cleaning.dehyphenation import LETTER_RUN, Dehyphenator
from yearbert.ingest.cleaning.word_statistics import PooledStatistics

DROPPED_LINES_KEY = "lines of debris dropped"  # In the stored cleaning counts.

_TWO_LOWER_CASE_WORDS = re.compile(r" [a-z]{3,} [a-z]{2,}")
# Three or more letters in a regular case, a word of a script without case, or a number.
_PLAUSIBLE_WORD = regex.compile(r"\p{Lu}?[\p{Ll}\p{M}]{3,}|\p{Lu}{3,}|[\p{Lo}\p{M}]+|\d{2,}")


class LineCorrector:
    """Applies dehyphenation and the noise filter.

    Args:
        read_sample: Returns the texts that word statistics are estimated from.
        config: The cleaning parameters.
        counts: Receives the number of corrections of each kind.
    """

    def __init__(
        self, read_sample: Callable[[], Iterable[str]], config: CleaningConfig, counts: Counter[str]
    ) -> None:
        self._config = config
        self._counts = counts
        self._statistics = PooledStatistics(read_sample, config.min_statistics_size)
        self._dehyphenator = Dehyphenator(self._statistics, config, counts)

    def correct_lines(self, text: str) -> str:
        """Return `text` dehyphenated and without noise lines. A single line is never dropped."""
        text = self._dehyphenator.rejoin_inline_splits(text)
        if "\n" not in text.strip():
            return text
        lines = self._dehyphenator.rejoin_lines(text)
        legible_lines = list(filter(self._is_legible, lines))
        self._counts[DROPPED_LINES_KEY] += len(lines) - len(legible_lines)
        return "\n".join(legible_lines)

    def _is_legible(self, line: str) -> bool:
        """Whether enough of `line` consists of plausible words and numbers."""
        if _TWO_LOWER_CASE_WORDS.search(line):
            return True
        min_length = self._config.min_legible_fraction * (len(line) - line.count(" "))
        legible_length = sum(map(len, _PLAUSIBLE_WORD.findall(line)))
        # Some text has a single word on each line.
        if legible_length >= min_length or line.isalnum():
            return True
        short_words = filter(self._is_frequent_short_word, LETTER_RUN.findall(line.lower()))
        return legible_length + sum(map(len, short_words)) >= min_length

    def _is_frequent_short_word(self, word: str) -> bool:
        if len(word) != 2:
            return False
        return self._statistics.get_frequency(word) > self._config.min_short_word_frequency

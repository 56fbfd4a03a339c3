"""Dehyphenation: rejoin words that were split at a line end, even if OCR lost the hyphen."""

import re
from collections import Counter
from functools import lru_cache

from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.cleaning.word_statistics import PooledStatistics

REJOINED_WORDS_KEY = "words rejoined"  # In the stored cleaning counts.
HYPHENS = "-\u2010\u00ac\u2e17~="  # With the characters that OCR substitutes for a hyphen.

# Without a hyphen, the joined word must outnumber the bigram's counts with these weights.
OBSERVED_BIGRAM_WEIGHT = 2
EXPECTED_BIGRAM_WEIGHT = 3

_MAX_FRAGMENT_LENGTH = 30
LETTER_RUN = re.compile(rf"[^\W\d_]{{1,{_MAX_FRAGMENT_LENGTH}}}")
_INLINE_SPLIT = re.compile(rf"- (?<=[^\W\d_]- )(?P<suffix>[a-z]{{1,{_MAX_FRAGMENT_LENGTH}}})")
_DECISION_CACHE_SIZE = 1 << 18


class Dehyphenator:
    """Decides from word statistics whether the fragments around a line break are one word.

    Args:
        statistics: The counts of words and bigrams in the corpus.
        config: The cleaning parameters.
        counts: Its `REJOINED_WORDS_KEY` is incremented for each rejoined word.
    """

    def __init__(
        self, statistics: PooledStatistics, config: CleaningConfig, counts: Counter[str]
    ) -> None:
        self._statistics = statistics
        self._config = config
        self._counts = counts
        self._get_separator = lru_cache(_DECISION_CACHE_SIZE)(self._select_separator)

    def rejoin_inline_splits(self, text: str) -> str:
        """Rejoin words whose line break was replaced by a space, as in "con- gress"."""
        if "- " not in text:
            return text

        def rejoin_match(match: re.Match[str]) -> str:
            prefix = _find_trailing_letters(text, match.start())
            if prefix and self._get_separator(prefix, match["suffix"], False) == "":
                self._counts[REJOINED_WORDS_KEY] += 1
                return match["suffix"]
            return match[0]

        return _INLINE_SPLIT.sub(rejoin_match, text)

    def rejoin_lines(self, text: str) -> list[str]:
        """Return the non-blank lines of `text`, with each split word whole on its first line."""
        lines: list[str] = []
        follows_blank_line = False
        for line in map(str.strip, text.split("\n")):
            if line and lines:
                lines[-1], line = self._rejoin_line_pair(lines[-1], line, follows_blank_line)
            follows_blank_line = not line
            if line:
                lines.append(line)
        return lines

    def _rejoin_line_pair(
        self, first_line: str, second_line: str, is_across_blank_line: bool
    ) -> tuple[str, str]:
        """Move the start of `second_line` to the end of `first_line`, if it continues a word."""
        suffix_match = LETTER_RUN.match(second_line)
        has_hyphen = first_line[-1] in HYPHENS
        if not suffix_match or (is_across_blank_line and not has_hyphen):
            return first_line, second_line
        unhyphenated_line = first_line[:-1].rstrip() if has_hyphen else first_line
        prefix = _find_trailing_letters(unhyphenated_line, len(unhyphenated_line))
        separator = self._get_separator(prefix, suffix_match[0], has_hyphen) if prefix else None
        if separator is None:
            return first_line, second_line
        self._counts[REJOINED_WORDS_KEY] += int(separator == "")
        continuation, _, remainder = second_line.partition(" ")
        return unhyphenated_line + separator + continuation, remainder

    def _select_separator(self, prefix: str, suffix: str, has_hyphen: bool) -> str | None:
        """Return "" for one word, "-" for a hyphenated compound, or None for separate words."""
        is_all_caps = prefix.isupper() and suffix.isupper()
        if suffix[0].isupper() and not is_all_caps:
            return "-" if has_hyphen else None
        if has_hyphen:
            return "-" if self._is_compound(prefix.lower(), suffix.lower()) else ""
        return "" if self._is_split_word(prefix.lower(), suffix.lower()) else None

    def _is_compound(self, prefix: str, suffix: str) -> bool:
        """Whether the hyphen between two fragments is part of the spelling, as in "well-known"."""
        statistics = self._statistics
        joined_count = statistics.get_count(prefix + suffix)
        if not joined_count:
            min_frequency = min(statistics.get_frequency(prefix), statistics.get_frequency(suffix))
            return min_frequency > self._config.min_compound_word_frequency
        bigram_count = statistics.count_bigram(prefix, suffix)
        return bigram_count > joined_count and min(len(prefix), len(suffix)) > 1

    def _is_split_word(self, prefix: str, suffix: str) -> bool:
        """Whether two fragments without a hyphen are one word: "har bor", but not "may be"."""
        statistics = self._statistics
        joined_count = statistics.get_count(prefix + suffix)
        if not joined_count or len(prefix) == 1:
            return False
        observed_count = statistics.count_bigram(prefix, suffix)
        expected_count = statistics.compute_expected_bigram_count(prefix, suffix)
        threshold = (
            OBSERVED_BIGRAM_WEIGHT * observed_count + EXPECTED_BIGRAM_WEIGHT * expected_count
        )
        return joined_count > threshold


def _find_trailing_letters(text: str, end: int) -> str:
    """Return the run of letters that ends at `end`. It may be empty."""
    reversed_tail = text[max(0, end - _MAX_FRAGMENT_LENGTH) : end][::-1]
    match = LETTER_RUN.match(reversed_tail)
    return match[0][::-1] if match else ""

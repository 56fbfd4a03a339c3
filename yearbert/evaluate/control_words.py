"""Select control words for an annotated dataset, from the contexts of its target words.

The targets cannot estimate the background drift, because many of them were chosen for having
changed.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from yearbert.analysis.significance import (
    SignificanceConfig,
    match_control_words,
    select_control_words,
)
from yearbert.evaluate.datasets import TextOccurrence, strip_lemma_suffixes
from yearbert.stats.sampling import sample_systematic
from yearbert.text.terms import Term
from yearbert.text.words import split_words

PERIOD_COUNT = 2


class ControlSample(NamedTuple):
    """The control words of all targets.

    Attributes:
        occurrences: Those of every control word. The lemma is the lower-case word.
        text_indexes: For each of them, the target occurrence whose text contains it.
        matched_words: For each target lemma, its frequency-matched control words.
    """

    occurrences: list[TextOccurrence]
    text_indexes: list[int]
    matched_words: dict[str, list[str]]


def sample_control_words(
    targets: Sequence[TextOccurrence], config: SignificanceConfig
) -> ControlSample:
    """Match each target with non-target words of the same texts, as `changes` does in a study.

    Args:
        targets: The occurrences of all target words, each of which occurs in both periods.
        config: The number of control words, and the count that they need.
    """
    words_by_text = [_list_locatable_words(target.text) for target in targets]
    candidates, candidate_counts = _count_candidates(targets, words_by_text)
    pool_indexes = select_control_words(candidate_counts, config)

    lemma_counts = Counter((target.lemma, target.period_index) for target in targets)
    matched_words = {}
    for lemma in dict.fromkeys(target.lemma for target in targets):
        counts = np.array([lemma_counts[lemma, period] for period in range(PERIOD_COUNT)])
        matches = match_control_words(candidate_counts[:, pool_indexes], counts, config)
        matched_words[lemma] = [candidates[index] for index in pool_indexes[matches]]

    # No control word has a larger sample than the targets have.
    max_count = max(lemma_counts.values())
    sample = ControlSample([], [], matched_words)
    for word in sorted({word for words in matched_words.values() for word in words}):
        for period_index in range(PERIOD_COUNT):
            located = list(_locate_word(word, period_index, targets, words_by_text))
            for index in sample_systematic(np.arange(len(located)), max_count):
                text_index, occurrence = located[index]
                sample.occurrences.append(occurrence)
                sample.text_indexes.append(text_index)
    return sample


def _list_locatable_words(text: str) -> list[str]:
    """Return the words of `text`, except those that Unicode normalization has respelled."""
    lower_case_text = text.lower()
    return [word for word in split_words(text) if word in lower_case_text]


def _count_candidates(
    targets: Sequence[TextOccurrence], words_by_text: Sequence[list[str]]
) -> tuple[list[str], np.ndarray]:
    """Return the non-target words by descending frequency, and their counts, (periods, words)."""
    target_forms = set()
    period_counts: list[Counter[str]] = [Counter() for _ in range(PERIOD_COUNT)]
    for target, words in zip(targets, words_by_text, strict=True):
        target_forms.update(split_words(target.text[target.start : target.end]))
        target_forms.update(split_words(strip_lemma_suffixes(target.lemma)))
        period_counts[target.period_index].update(words)
    total_counts = sum(period_counts, Counter())
    candidates = [word for word, _ in total_counts.most_common() if word not in target_forms]
    counts = [[counter[word] for word in candidates] for counter in period_counts]
    return candidates, np.array(counts, np.int64)


def _locate_word(
    word: str,
    period_index: int,
    targets: Sequence[TextOccurrence],
    words_by_text: Sequence[list[str]],
) -> Iterator[tuple[int, TextOccurrence]]:
    """Yield each occurrence of `word` in the texts of one period, with the index of its text."""
    pattern = Term.from_word(word).compile_regex()
    for text_index, target in enumerate(targets):
        if target.period_index == period_index and word in words_by_text[text_index]:
            for match in pattern.finditer(target.text):
                yield text_index, TextOccurrence(word, period_index, target.text, *match.span())

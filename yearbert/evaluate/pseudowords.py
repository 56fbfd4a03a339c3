"""Inject pseudowords, whose change of meaning is known, into real text."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from yearbert.corpus.documents import Document
from yearbert.embeddings.base import MIN_OCCURRENCES
from yearbert.errors import YearbertError, format_option
from yearbert.text.periods import Period, split_into_periods

MIN_PSEUDOWORDS = 3
# A source word needs this multiple of a pseudoword's occurrences, so that it survives in the text.
SOURCE_COUNT_RATIO = 1.5
MIN_NOUN_CONTEXT_FRACTION = 0.1  # A word with this fraction of noun contexts is taken as a noun.

_CONSONANTS = "bdfgklmnprstvz"
_VOWELS = "aeiou"
_SYLLABLE_COUNT = 4
_WORD = regex.compile(r"(?<![\w'\u2019-])\p{L}{4,}(?![\w'\u2019-])")
# A heuristic for English nouns that needs no tagger: after a determiner, at the end of a phrase.
_NOUN_CONTEXT = regex.compile(
    r"\b(?:the|a|an|our|their|its|his|her|this|these) (\p{L}{4,})"
    r"(?=[.,;]| (?:of|in|to|is|was|are|were|has|have|which|for)\b)"
)
_EARLIER = 0  # The indexes of the two periods.
_LATER = 1

# By source word and period index: the pseudoword that replaces each selected occurrence index.
type _Substitutions = dict[tuple[str, int], dict[int, str]]


@dataclass(frozen=True)
class SyntheticChangeDataset:
    """A corpus with pseudowords.

    Attributes:
        strengths: For each pseudoword, the fraction of its later occurrences with the new sense.
        before: The earlier half of the text.
        after: The later half.
    """

    documents: list[Document]
    strengths: dict[str, float]
    before: Period
    after: Period


def inject_pseudowords(
    documents: Sequence[Document], word_count: int, occurrence_count: int, seed: int
) -> SyntheticChangeDataset:
    """Replace occurrences of real nouns by pseudowords with changes of graded strength.

    In the earlier period a pseudoword replaces one source word. In the later period a fraction of
    its occurrences replaces a second one instead, so its meaning changes and its frequency does
    not.

    Args:
        documents: The text, which is not modified.
        word_count: The number of pseudowords. Their strengths are evenly spaced from 0 to 1.
        occurrence_count: The occurrences of each in each period.
        seed: Selects the source words, their occurrences and the pseudowords' spellings.

    Raises:
        YearbertError: A count is too low, or the text has too few frequent words.
    """
    if word_count < MIN_PSEUDOWORDS or occurrence_count < MIN_OCCURRENCES:
        raise YearbertError(
            f"Plant at least {MIN_PSEUDOWORDS} words, with at least {MIN_OCCURRENCES} uses each, "
            f"not {word_count} with {occurrence_count}."
        )
    rng = np.random.default_rng(seed)
    before, after = split_into_halves(documents)
    period_counts, noun_context_counts = _count_words(documents, after)
    source_words = _select_source_words(
        period_counts, noun_context_counts, 2 * word_count, occurrence_count, rng
    )
    pseudowords = _generate_pseudowords(period_counts[_EARLIER] + period_counts[_LATER], rng)

    strengths = {}
    substitutions: _Substitutions = {}
    for index, strength in enumerate(np.linspace(0, 1, word_count)):
        old_sense, new_sense = source_words[2 * index : 2 * index + 2]
        pseudoword = next(pseudowords)
        changed_count = round(strength * occurrence_count)
        strengths[pseudoword] = changed_count / occurrence_count
        replaced_counts = {
            (old_sense, _EARLIER): occurrence_count,
            (old_sense, _LATER): occurrence_count - changed_count,
            (new_sense, _LATER): changed_count,
        }
        for (source_word, period_index), replaced_count in replaced_counts.items():
            available_count = period_counts[period_index][source_word]
            indexes = rng.choice(available_count, replaced_count, replace=False)
            substitutions[source_word, period_index] = dict.fromkeys(indexes.tolist(), pseudoword)

    modified_documents = _apply_substitutions(documents, substitutions, after)
    return SyntheticChangeDataset(modified_documents, strengths, before, after)


def split_into_halves(documents: Sequence[Document]) -> list[Period]:
    """Return an earlier and a later period with about equal numbers of characters."""
    character_counts: Counter[int] = Counter()
    for document in documents:
        character_counts[document.year] += len(document.text)
    return split_into_periods(character_counts, 2)


def _get_period_index(document: Document, later_period: Period) -> int:
    return _LATER if document.year >= later_period.first else _EARLIER


def _count_words(
    documents: Sequence[Document], later_period: Period
) -> tuple[list[Counter[str]], Counter[str]]:
    """Return the word counts of each period, and each word's count in noun contexts."""
    period_counts: list[Counter[str]] = [Counter(), Counter()]
    noun_context_counts: Counter[str] = Counter()
    for document in documents:
        text = document.text.lower()
        period_counts[_get_period_index(document, later_period)].update(_WORD.findall(text))
        noun_context_counts.update(_NOUN_CONTEXT.findall(" ".join(text.split())))
    return period_counts, noun_context_counts


def _select_source_words(
    period_counts: Sequence[Counter[str]],
    noun_context_counts: Mapping[str, int],
    source_count: int,
    occurrence_count: int,
    rng: np.random.Generator,
) -> list[str]:
    """Sample nouns that are frequent in both periods, or else the least frequent such words."""
    total_counts = period_counts[_EARLIER] + period_counts[_LATER]
    min_count = SOURCE_COUNT_RATIO * occurrence_count
    frequent_words = [
        word
        for word, _ in total_counts.most_common()
        if all(counts[word] >= min_count for counts in period_counts)
    ]
    if len(frequent_words) < source_count:
        raise YearbertError(
            f"This corpus is too small to plant in: {source_count} words must each occur "
            f"{min_count:.0f} times in both halves, and {len(frequent_words)} do. "
            f"Lower {format_option('words')} or {format_option('uses')}, or add text."
        )
    nouns = [
        word
        for word in frequent_words
        if noun_context_counts[word] >= MIN_NOUN_CONTEXT_FRACTION * total_counts[word]
    ]
    candidates = nouns if len(nouns) >= source_count else frequent_words[-2 * source_count :]
    return [candidates[index] for index in rng.permutation(len(candidates))[:source_count]]


def _generate_pseudowords(vocabulary: Container[str], rng: np.random.Generator) -> Iterator[str]:
    """Yield distinct pronounceable strings that are not in `vocabulary`."""
    alphabets = [_CONSONANTS, _VOWELS] * _SYLLABLE_COUNT
    generated = set()
    while True:
        pseudoword = "".join(alphabet[rng.integers(len(alphabet))] for alphabet in alphabets)
        if pseudoword not in vocabulary and pseudoword not in generated:
            generated.add(pseudoword)
            yield pseudoword


def _apply_substitutions(
    documents: Sequence[Document], substitutions: _Substitutions, later_period: Period
) -> list[Document]:
    seen_counts: Counter[tuple[str, int]] = Counter()

    def rewrite_document(document: Document) -> Document:
        period_index = _get_period_index(document, later_period)

        def replace_word(match: regex.Match[str]) -> str:
            key = (match[0].lower(), period_index)
            if key not in substitutions:
                return match[0]
            occurrence_index = seen_counts[key]
            seen_counts[key] += 1
            return substitutions[key].get(occurrence_index, match[0])

        return document._replace(text=_WORD.sub(replace_word, document.text))

    return [rewrite_document(document) for document in documents]
